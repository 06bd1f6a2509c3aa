// Saving a plan's arrays to .npy files, loading them, and gathering them on one rank.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "wefft/plan.hpp"

namespace wefft {

/// Saves one of a plan's arrays to a .npy file, which `numpy.load` reads as the whole array. Collective.
///
/// `name` is "input", "output" or, for a pipeline's port such as the field mask, "port.mask". `array` is an `Array` or,
/// where the process has one rank, a raw pointer. The file has no ghost cells, and a batch above 1 is its first axis.
/// The call waits for all earlier work on this process's GPUs, and returns when the file is on the disk. If it fails,
/// any old file of that name stays as it was.
WEFFT_API void save_array(const Plan& plan, std::string_view name, const detail::Operand<const void>& array,
                          const std::filesystem::path& file);

/// Loads one of a plan's arrays from a .npy file that has the whole array, whichever ranks and layout saved it.
/// Collective.
///
/// `name` and `array` are as for `save_array`. Throws `BadRequest` if the file has another shape or type. The call
/// waits for all earlier work on this process's GPUs, and returns when the array is filled. It leaves ghost cells
/// alone.
WEFFT_API void load_array(const Plan& plan, std::string_view name, const detail::Operand<void>& array,
                          const std::filesystem::path& file);

namespace detail {

/// These two take NumPy's letter for the kind of number, for a plan whose problem gives only `element_bytes`.
WEFFT_API void save_array_of_kind(const Plan& plan, std::string_view name, const Operand<const void>& array,
                                  const std::filesystem::path& file, char kind);
WEFFT_API void load_array_of_kind(const Plan& plan, std::string_view name, const Operand<void>& array,
                                  const std::filesystem::path& file, char kind);

/// Only the process of `root` calls `allocate`, with a size in bytes. Returns the whole array's strides in elements,
/// of which the first is the batch's.
WEFFT_API std::vector<std::int64_t> gather_into(const Plan& plan, std::string_view name,
                                                const Operand<const void>& array, int root,
                                                const std::function<void*(std::size_t)>& allocate);

template <class T>
std::vector<T> gather_as(const Plan& plan, std::string_view name, const Operand<const void>& array, int root) {
  std::vector<T> whole;
  gather_into(plan, name, array, root, [&](std::size_t bytes) {
    whole.resize((bytes + sizeof(T) - 1) / sizeof(T));
    return whole.data();
  });
  return whole;
}

}  // namespace detail

/// Returns the whole of one of a plan's arrays in the host's memory on the process of the rank `root`, and an empty
/// vector on the others. Collective.
///
/// `name` is as for `save_array`. The result has no ghost cells or gaps. Its axes and its batch are in the order that
/// the problem's `Storage` gives them, which by default is C order with the batch slowest. The call waits for all
/// earlier work on this process's GPUs.
template <class T>
std::vector<T> gather_array(const Plan& plan, std::string_view name, const Array<T>& array, int root = 0) {
  return detail::gather_as<T>(plan, name, array, root);
}
/// Does the same for a raw pointer, where the process has one rank.
template <class T>
std::vector<T> gather_array(const Plan& plan, std::string_view name, const T* array, int root = 0) {
  return detail::gather_as<T>(plan, name, array, root);
}

}  // namespace wefft
