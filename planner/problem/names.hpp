// The words that flags, files and messages use for wefft's enumerations.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "planner/base/element.hpp"
#include "planner/base/fail.hpp"
#include "planner/base/geometry.hpp"
#include "wefft/problem.hpp"

namespace wefft {

/// `what` names the enumeration; `words` are in the order of its values.
template <class Enum>
struct Names;

template <>
struct Names<Kind> {
  static constexpr std::string_view what = "kind";
  static constexpr std::array words{"none", "c2c",  "r2c",  "dct1", "dct2", "dct3",
                                    "dct4", "dst1", "dst2", "dst3", "dst4", "halfcomplex"};
};
template <>
struct Names<Numbers> {
  static constexpr std::string_view what = "kind of numbers";
  static constexpr std::array words{"auto", "real", "complex"};
};
template <>
struct Names<MemoryOrder> {
  static constexpr std::string_view what = "memory order";
  static constexpr std::array words{"c", "fortran"};
};
template <>
struct Names<PadIn> {
  static constexpr std::string_view what = "place for padding";
  static constexpr std::array words{"spectrum", "real_space"};
};
template <>
struct Names<Nyquist> {
  static constexpr std::string_view what = "treatment of Nyquist modes";
  static constexpr std::array words{"zero", "split"};
};
template <>
struct Names<Precision> {
  static constexpr std::string_view what = "precision";
  static constexpr std::array words{"f32", "f64"};
};
template <>
struct Names<Norm> {
  static constexpr std::string_view what = "norm";
  static constexpr std::array words{"backward", "ortho", "forward", "none"};
};
template <>
struct Names<Direction> {
  static constexpr std::string_view what = "direction";
  static constexpr std::array words{"forward", "backward"};
};
template <>
struct Names<OutputDistribution> {
  static constexpr std::string_view what = "output distribution";
  static constexpr std::array words{"transposed", "input"};
};
template <>
struct Names<Engine> {
  static constexpr std::string_view what = "engine";
  static constexpr std::array words{"auto", "cufft", "generated"};
};
template <>
struct Names<Transport> {
  static constexpr std::string_view what = "transport";
  static constexpr std::array words{"auto", "nccl", "peer", "mpi", "copy", "peer+nccl", "peer+mpi", "peer+copy"};
};
template <>
struct Names<Wire> {
  static constexpr std::string_view what = "wire format";
  static constexpr std::array words{"full", "f32", "bf16", "scaled16"};
};

template <>
struct Names<Space> {
  static constexpr std::string_view what = "space";
  static constexpr std::array words{"auto", "real", "spectral"};
};
template <>
struct Names<Role> {
  static constexpr std::string_view what = "role";
  static constexpr std::array words{"parameter", "table",    "field",     "batch_field",
                                    "sum",       "rank_sum", "batch_sum", "scratch"};
};
template <>
struct Names<PortType> {
  static constexpr std::string_view what = "type of port";
  static constexpr std::array words{"real", "complex", "integer", "structure"};
};

template <class Enum>
std::string_view name_of(Enum value) {
  const auto index = static_cast<std::size_t>(value);
  if (index >= Names<Enum>::words.size()) fail<BadRequest>("{} is not a valid {}", index, Names<Enum>::what);
  return Names<Enum>::words[index];
}

/// Throws `BadRequest` with the valid words.
template <class Enum>
Enum parse_name(std::string_view word) {
  std::string valid;
  for (std::size_t index = 0; index < Names<Enum>::words.size(); ++index) {
    if (word == Names<Enum>::words[index]) return static_cast<Enum>(index);
    valid += (index == 0 ? "" : ", ") + std::string(Names<Enum>::words[index]);
  }
  fail<BadRequest>("unknown {} '{}'; choose one of {}", Names<Enum>::what, word, valid);
}

/// "64x48x32".
template <class Number>
std::string shape_text(const std::vector<Number>& numbers) {
  std::string text;
  for (Number number : numbers) text += (text.empty() ? "" : "x") + std::to_string(number);
  return text;
}

/// Such as "complex f64".
std::string element_text(const Element& element);

/// "1.50 GiB".
std::string readable_bytes(Index bytes);

/// Such as "64x48x32 r2c f64, batch 3".
std::string summary(const Problem& problem);

}  // namespace wefft
