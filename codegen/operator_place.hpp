// The source that says where a kernel's point lies in the caller's array, of which the kernel may have a fold or a
// slice.
#pragma once

#include <string>

#include "codegen/source_text.hpp"
#include "planner/ir/program.hpp"

namespace wefft {

/// These expressions use the kernel's arguments `a` and its point `p`.
class OperatorPlace {
 public:
  explicit OperatorPlace(const Sweep& sweep) : sweep_(sweep), apply_(*find_node<Apply>(sweep.body)) {}

  /// Writes `place_of`, which gives the operators their argument `at`.
  void write_function(SourceText& out) const;

  /// The index along one of the kernel's dimensions, counted from the start of the whole array and not of a slice.
  std::string index(int dim) const;
  /// The index along the line of a fold, in real or in spectral space.
  std::string line_index(Space space) const;
  /// The entry of a table that belongs to `at`. A slice has only its own part of the table.
  std::string table_index(int axis) const;

 private:
  /// Where the slice starts along `dim`. The text is empty unless the array is sliced along it.
  std::string slice_start(int dim) const;

  const Sweep& sweep_;
  const Apply& apply_;
};

/// The type of `at`.
std::string point_type(const Apply& apply);

}  // namespace wefft
