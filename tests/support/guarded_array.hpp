// Blocks of exactly the size that a layout asks for, between bytes that nothing may touch.
#pragma once

#include <cstddef>
#include <vector>

#include "tests/support/scatter.hpp"

namespace wefft::test {

using Bytes = std::vector<std::byte>;

/// It starts as NaN in either precision, guards included.
class GuardedArray {
 public:
  /// Each block starts `shift` bytes past an aligned address.
  GuardedArray(const Context& context, const std::vector<std::size_t>& bytes, std::size_t shift = 0);

  /// Null for an empty block.
  void* data(int local = 0);
  std::size_t bytes(int local = 0) const { return bytes_[local]; }

  /// Points outside the layouts' boxes become another NaN, so that a copy of them shows.
  void scatter(const Field& field, const Layouts& layouts);
  Field gather(const Layouts& layouts, std::int64_t batch, bool as_bits = false) const;
  void fill_with_nan();

  /// Each block, without its guards.
  std::vector<Bytes> contents() const;
  bool guards_are_intact() const;

 private:
  std::vector<std::size_t> bytes_;
  std::size_t start_;
  Array<std::byte> memory_;
};

}  // namespace wefft::test
