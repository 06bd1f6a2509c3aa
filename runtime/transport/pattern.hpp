// Data for trying a link.
#pragma once

#include <cstdint>
#include <vector>

namespace wefft {

/// No word is zero or repeats, within a pattern or between those of one size.
inline std::vector<std::uint64_t> pattern_words(std::size_t bytes, int number) {
  constexpr std::uint64_t kOddScrambler = 0x9e3779b97f4a7c15;
  std::vector<std::uint64_t> words(bytes / sizeof(std::uint64_t));
  std::uint64_t serial = number * words.size();
  for (std::uint64_t& word : words) word = ++serial * kOddScrambler;
  return words;
}

}  // namespace wefft
