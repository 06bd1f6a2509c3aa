// Generated source, written line by line and indented by its braces.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <utility>

namespace wefft {

class SourceText {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    const std::string words = fmt::format(format, std::forward<Args>(args)...);
    if (words.starts_with('}')) --depth_;
    text_.append(words.empty() ? 0 : 2 * depth_, ' ').append(words) += '\n';
    if (words.ends_with('{')) ++depth_;
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  int depth_ = 0;
};

}  // namespace wefft
