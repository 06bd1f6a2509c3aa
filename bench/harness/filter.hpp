// Which of a suite's cases `--filter` keeps.
#pragma once

#include <string_view>

namespace wefft::bench {

/// Whether `name` contains `filter`, or one of its alternatives, as in "small|lines".
inline bool passes_filter(std::string_view name, std::string_view filter) {
  const std::size_t bar = filter.find('|');
  if (name.find(filter.substr(0, bar)) != std::string_view::npos) return true;
  return bar != std::string_view::npos && passes_filter(name, filter.substr(bar + 1));
}

}  // namespace wefft::bench
