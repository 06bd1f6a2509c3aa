// The header of NumPy's .npy format, versions 1 to 3.
#pragma once

#include <optional>
#include <string>

#include "planner/base/element.hpp"
#include "runtime/files/file.hpp"
#include "wefft/layout.hpp"

namespace wefft {

struct NpyType {
  /// NumPy's letter: 'f' for real, 'c' for complex, 'i' or 'u' for an integer, 'b' for bool, 'V' for plain bytes.
  char kind = 'f';
  int bytes = 8;
  /// Whether the byte order is not this machine's.
  bool is_swapped = false;

  static NpyType of(Element element) { return {element.is_complex ? 'c' : 'f', static_cast<int>(element.bytes())}; }
  bool is_complex() const { return kind == 'c'; }
  /// Integers count as f64.
  Precision precision() const;
  /// NumPy's name, such as "complex128".
  std::string name() const;
  bool operator==(const NpyType&) const = default;
};

struct NpyHeader {
  NpyType type;
  bool fortran_order = false;
  Extents shape;
  /// One word in a Python comment after the dictionary. NumPy ignores it, and drops it when it saves the array again.
  std::string comment = {};
  Index data_offset = 0;

  Index offset_of(Index element) const { return data_offset + element * type.bytes; }
  Index file_bytes() const { return offset_of(product(shape)); }
};

/// Throws `BadRequest` for a folder, a pipe or a device, since blocks are read at any offset.
File open_npy(const std::string& path);

/// Throws `BadRequest` unless the file holds a whole array of a type that wefft reads. The `wanted` type counts as
/// one, and the message for any other names it.
NpyHeader read_npy_header(const File& file, const std::optional<NpyType>& wanted = {});

/// The header of a new file.
NpyHeader make_npy_header(NpyType type, const Extents& shape, const std::string& comment = {},
                          bool is_fortran_order = false);
/// Encodes a header in version 1.0 of the format, padded as NumPy pads it.
std::string to_bytes(const NpyHeader& header);

/// The shape of a layout's whole array in a file. A batch of one has an axis only if `has_batch_axis`.
Extents shape_in_file(const Layout& layout, bool has_batch_axis = false);

/// Writes a shape as NumPy does: "(64, 48, 32)".
std::string as_tuple(const Extents& shape);

}  // namespace wefft
