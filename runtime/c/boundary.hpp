// What every C function does at its edge: it checks raw arguments, and turns exceptions into status codes.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>

#include "planner/base/fail.hpp"
#include "wefft/problem.hpp"
#include "wefft/wefft.h"

namespace wefft::c {

struct Stopped : std::runtime_error {
  Stopped() : std::runtime_error("the progress function stopped the call") {}
};

/// Turns the exception that is being handled into a status, and into the thread's last error, after `function`.
wefft_status status_of_exception(const char* function) noexcept;

template <class Work>
wefft_status guarded(const char* function, const Work& work) noexcept {
  try {
    work();
    return WEFFT_OK;
  } catch (...) {
    return status_of_exception(function);
  }
}

template <class T>
T& required(T* pointer, std::string_view what) {
  if (pointer == nullptr) fail<BadRequest>("the {} is null", what);
  return *pointer;
}

inline std::string_view text_of(const char* text, std::string_view what) { return &required(text, what); }

template <class T>
std::span<T> list_of(std::int64_t count, T* items, std::string_view what) {
  if (count < 0) fail<BadRequest>("the count of the {} is {}; it must be at least 0", what, count);
  if (count > 0 && items == nullptr) fail<BadRequest>("the pointer to the {} is null, and the count {}", what, count);
  return {items, static_cast<std::size_t>(count)};
}

template <class T>
auto vector_of(std::int64_t count, T* items, std::string_view what) {
  const std::span<T> list = list_of(count, items, what);
  return std::vector(list.begin(), list.end());
}

/// `memory` may be null only if `bytes` is 0.
template <class Void>
auto bytes_of(Void* memory, std::size_t bytes, std::string_view what) {
  if (bytes > 0) required(static_cast<const char*>(memory), what);
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  return std::span(static_cast<Byte*>(memory), bytes);
}

Direction direction_of(wefft_direction direction);

/// Stores what `compute` returns. `result` is checked first, so that no work is done for a value that would be lost.
template <class T, class Compute>
wefft_status give(const char* function, T* result, const Compute& compute) noexcept {
  return guarded(function, [&] {
    T& place = required(result, "pointer for the result");
    place = compute();
  });
}

/// Makes a handle that holds what `make` returns. A failure leaves `*handle` null.
template <class Handle, class Make>
wefft_status create(const char* function, Handle** handle, const Make& make) {
  if (handle != nullptr) *handle = nullptr;
  return give(function, handle, [&] { return new Handle{make()}; });
}

}  // namespace wefft::c
