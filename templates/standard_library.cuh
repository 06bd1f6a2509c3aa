// The part of the standard library that operators may use, with standard_math.cuh and standard_complex.cuh. NVRTC has
// none, and the CPU back end must have no more.
//
// codegen/extract/ accepts the names that are here, and docs/operators.md lists them.
#pragma once

#include "templates/device.cuh"

#ifdef WEFFT_CPU_TWIN
using size_t = decltype(sizeof 0);
using ptrdiff_t = long;
#define WEFFT_OFFSET_OF __builtin_offsetof
#else
#define WEFFT_OFFSET_OF(Type, member) (size_t(__INTADDR__(&static_cast<Type*>(nullptr)->member)))
#endif
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;

namespace std {

using ::int16_t;
using ::int32_t;
using ::int64_t;
using ::int8_t;
using ::ptrdiff_t;
using ::size_t;
using ::uint16_t;
using ::uint32_t;
using ::uint64_t;
using ::uint8_t;

template <class A, class B>
inline constexpr bool is_same_v = false;
template <class A>
inline constexpr bool is_same_v<A, A> = true;

template <bool kCondition, class A, class B>
struct conditional {
  using type = B;
};
template <class A, class B>
struct conditional<true, A, B> {
  using type = A;
};
template <bool kCondition, class A, class B>
using conditional_t = typename conditional<kCondition, A, B>::type;

template <bool kCondition, class T = void>
struct enable_if {};
template <class T>
struct enable_if<true, T> {
  using type = T;
};
template <bool kCondition, class T = void>
using enable_if_t = typename enable_if<kCondition, T>::type;

template <class T>
struct remove_cvref {
  using type = T;
};
template <class T>
struct remove_cvref<const T> : remove_cvref<T> {};
template <class T>
struct remove_cvref<T&> : remove_cvref<T> {};
template <class T>
struct remove_cvref<T&&> : remove_cvref<T> {};
template <class T>
using remove_cvref_t = typename remove_cvref<T>::type;

}  // namespace std

namespace wefft::device {
template <class T, class... Candidates>
inline constexpr bool kIsOneOf = (std::is_same_v<const T, const Candidates> || ...);
}  // namespace wefft::device

namespace std {

template <class T>
inline constexpr bool is_floating_point_v = wefft::device::kIsOneOf<T, float, double, long double>;
template <class T>
inline constexpr bool is_integral_v =
    wefft::device::kIsOneOf<T, bool, char, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t,
                            long long, unsigned long long>;
template <class T>
inline constexpr bool is_arithmetic_v = is_floating_point_v<T> || is_integral_v<T>;
template <class T>
inline constexpr bool is_signed_v = false;
template <class T>
requires is_arithmetic_v<T>
inline constexpr bool is_signed_v<T> = T(-1) < T(0);

template <class A, class B>
concept same_as = is_same_v<A, B>;
template <class T>
concept floating_point = is_floating_point_v<T>;
template <class T>
concept integral = is_integral_v<T>;

#ifdef WEFFT_CPU_TWIN  // NVRTC has these three built in
template <class T>
constexpr T&& move(T& value) {
  return static_cast<T&&>(value);
}
template <class T>
constexpr T&& move(T&& value) {
  return static_cast<T&&>(value);
}
template <class T>
constexpr T&& forward(conditional_t<true, T, void>& value) {
  return static_cast<T&&>(value);
}

template <class T>
class initializer_list {
 public:
  constexpr initializer_list() = default;
  constexpr size_t size() const { return size_; }
  constexpr const T* begin() const { return first_; }
  constexpr const T* end() const { return first_ + size_; }

 private:
  const T* first_ = nullptr;
  size_t size_ = 0;
};
#endif

template <class T>
WEFFT_CONSTANT const T& min(const T& a, const T& b) {
  return b < a ? b : a;
}
template <class T>
WEFFT_CONSTANT const T& max(const T& a, const T& b) {
  return a < b ? b : a;
}
template <class T>
WEFFT_CONSTANT T min(initializer_list<T> values) {
  T least = *values.begin();
  for (const T& value : values) least = std::min(least, value);
  return least;
}
template <class T>
WEFFT_CONSTANT T max(initializer_list<T> values) {
  T most = *values.begin();
  for (const T& value : values) most = std::max(most, value);
  return most;
}
template <class T>
WEFFT_CONSTANT const T& clamp(const T& x, const T& lowest, const T& highest) {
  return std::min(std::max(x, lowest), highest);
}
template <class T>
WEFFT_CONSTANT void swap(T& a, T& b) {
  const T kept = a;
  a = b;
  b = kept;
}

template <class A, class B>
struct pair {
  A first = {};
  B second = {};

  pair() = default;
  WEFFT_CONSTANT pair(const A& a, const B& b) : first(a), second(b) {}
};
template <class A, class B>
WEFFT_CONSTANT pair<A, B> make_pair(A a, B b) {
  return {a, b};
}

template <class T, size_t kSize>
struct array {
  using value_type = T;
  using size_type = size_t;

  T items[kSize > 0 ? kSize : 1];

  WEFFT_CONSTANT T& operator[](size_t index) { return items[index]; }
  WEFFT_CONSTANT const T& operator[](size_t index) const { return items[index]; }
  WEFFT_CONSTANT size_t size() const { return kSize; }
  WEFFT_CONSTANT bool empty() const { return kSize == 0; }
  WEFFT_CONSTANT T* data() { return items; }
  WEFFT_CONSTANT const T* data() const { return items; }
  WEFFT_CONSTANT T* begin() { return items; }
  WEFFT_CONSTANT const T* begin() const { return items; }
  WEFFT_CONSTANT T* end() { return items + kSize; }
  WEFFT_CONSTANT const T* end() const { return items + kSize; }
  WEFFT_CONSTANT T& front() { return items[0]; }
  WEFFT_CONSTANT const T& front() const { return items[0]; }
  WEFFT_CONSTANT T& back() { return items[kSize - 1]; }
  WEFFT_CONSTANT const T& back() const { return items[kSize - 1]; }
  WEFFT_CONSTANT void fill(const T& value) {
    for (T& item : *this) item = value;
  }

  WEFFT_CONSTANT bool operator==(const array& other) const {
    for (size_t index = 0; index != kSize; ++index) {
      if (items[index] != other[index]) return false;
    }
    return true;
  }
};
template <class T, class... Others>
array(T, Others...) -> array<T, 1 + sizeof...(Others)>;

// Structured bindings need `get`, `tuple_size` and `tuple_element`.
template <size_t kIndex, class T, size_t kSize>
WEFFT_CONSTANT T& get(array<T, kSize>& items) {
  return items[kIndex];
}
template <size_t kIndex, class T, size_t kSize>
WEFFT_CONSTANT const T& get(const array<T, kSize>& items) {
  return items[kIndex];
}
template <size_t kIndex, class T, size_t kSize>
WEFFT_CONSTANT T&& get(array<T, kSize>&& items) {
  return std::move(items[kIndex]);
}

template <class>
struct tuple_size;
template <class T, size_t kSize>
struct tuple_size<array<T, kSize>> {
  static constexpr size_t value = kSize;
};
template <class T, size_t kSize>
struct tuple_size<const array<T, kSize>> : tuple_size<array<T, kSize>> {};

template <size_t, class>
struct tuple_element;
template <size_t kIndex, class T, size_t kSize>
struct tuple_element<kIndex, array<T, kSize>> {
  using type = T;
};
template <size_t kIndex, class T, size_t kSize>
struct tuple_element<kIndex, const array<T, kSize>> {
  using type = const T;
};

}  // namespace std
