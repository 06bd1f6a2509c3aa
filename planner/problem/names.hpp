// The words that flags, files and messages use for wefft's enumerations.
#pragma once

#include <fmt/ranges.h>

#include <string>
#include <string_view>
#include <vector>

#include "planner/base/element.hpp"
#include "planner/base/fail.hpp"

namespace wefft {

/// What an enumeration is called, and the words for its values, in their order.
struct Vocabulary {
  std::string_view what;
  std::vector<const char*> words;
};

inline Vocabulary vocabulary_of(Kind) {
  return {"kind",
          {"none", "c2c", "r2c", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4", "halfcomplex"}};
}
inline Vocabulary vocabulary_of(Numbers) { return {"kind of numbers", {"auto", "real", "complex"}}; }
inline Vocabulary vocabulary_of(MemoryOrder) { return {"memory order", {"c", "fortran"}}; }
inline Vocabulary vocabulary_of(PadIn) { return {"place for padding", {"spectrum", "real_space"}}; }
inline Vocabulary vocabulary_of(Nyquist) { return {"treatment of Nyquist modes", {"zero", "split", "keep"}}; }
inline Vocabulary vocabulary_of(Format) { return {"format", {"full", "f16", "bf16"}}; }
inline Vocabulary vocabulary_of(Precision) { return {"precision", {"f32", "f64"}}; }
inline Vocabulary vocabulary_of(Norm) { return {"norm", {"backward", "ortho", "forward", "none"}}; }
inline Vocabulary vocabulary_of(Direction) { return {"direction", {"forward", "backward"}}; }
inline Vocabulary vocabulary_of(OutputDistribution) { return {"output distribution", {"transposed", "input"}}; }
inline Vocabulary vocabulary_of(Engine) { return {"engine", {"auto", "cufft", "generated"}}; }
inline Vocabulary vocabulary_of(Transport) {
  return {"transport", {"auto", "nccl", "peer", "mpi", "copy", "peer+nccl", "peer+mpi", "peer+copy"}};
}
inline Vocabulary vocabulary_of(Wire) { return {"wire format", {"full", "f32", "bf16", "scaled16"}}; }
inline Vocabulary vocabulary_of(Space) { return {"space", {"auto", "real", "spectral"}}; }
inline Vocabulary vocabulary_of(Role) {
  return {"role",
          {"parameter", "table", "field", "batch_field", "sum", "rank_sum", "batch_sum", "scratch", "state", "max",
           "min", "device_value"}};
}
inline Vocabulary vocabulary_of(Ghosts) { return {"halo stage", {"add_ghosts", "fill_ghosts"}}; }
inline Vocabulary vocabulary_of(PortType) { return {"type of port", {"real", "complex", "integer", "structure"}}; }

template <class Enum>
std::string_view name_of(Enum value) {
  const auto [what, words] = vocabulary_of(value);
  const auto index = static_cast<std::size_t>(value);
  if (index >= words.size()) fail<BadRequest>("{} is not a valid {}", index, what);
  return words[index];
}

/// Throws `BadRequest` with the valid words.
template <class Enum>
Enum parse_name(std::string_view word) {
  const auto [what, words] = vocabulary_of(Enum{});
  const auto found = std::find(words.begin(), words.end(), word);
  if (found == words.end()) fail<BadRequest>("unknown {} '{}'; choose one of {}", what, word, fmt::join(words, ", "));
  return static_cast<Enum>(found - words.begin());
}

/// Gives text such as "64x48x32".
template <class Number>
std::string shape_text(const std::vector<Number>& numbers) {
  return fmt::format("{}", fmt::join(numbers, "x"));
}

/// Gives text such as "complex f64".
std::string element_text(const Element& element);

/// Gives text such as "1.50 GiB".
std::string readable_bytes(Index bytes);

/// Gives text such as "64x48x32 r2c f64, batch 3".
std::string summary(const Problem& problem);

}  // namespace wefft
