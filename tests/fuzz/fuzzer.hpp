// What the libFuzzer targets share. Each is a program of its own, which tests/fuzz/run builds.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "wefft/error.hpp"

namespace wefft::fuzz {

/// Each target defines it. A crash, a sanitizer's report or an exception that escapes is a find.
void try_input(std::string_view bytes);

inline void require(bool holds) {
  if (!holds) std::abort();
}

/// A refusal is a right answer to bad input.
template <class Parse>
void unless_refused(const Parse& parse) {
  try {
    parse();
  } catch (const BadRequest&) {
    return;
  } catch (const Unsupported&) {
    return;
  }
}

}  // namespace wefft::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  wefft::fuzz::try_input({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
