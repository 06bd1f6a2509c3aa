// Reads the types of an operator's arguments.
#pragma once

#include <clang/AST/ASTContext.h>

#include <optional>
#include <string>

#include "wefft/pipeline.hpp"

namespace wefft::extract {

struct Number {
  bool is_complex = false;
  bool is_double = true;

  bool operator==(const Number&) const = default;
  std::string spelling() const;
};

struct LineType {
  int axis = 0;
  bool is_constant = false;
};

/// What a port has in place of each of its numbers.
enum class Holder { none, lookup, max, min };

/// Describes a type that is a number, a `Line` of numbers, or a `std::array` of either. A port's may have a `Holder`
/// in place of the `Line`, or be a `Bin` of numbers.
struct Values {
  Number number;
  std::optional<LineType> line = {};
  bool is_array = false;
  int count = 1;
  Holder holder = Holder::none;
  bool is_bin = false;
};

struct Position {
  Space space = Space::real;
  int axes = 0;
};

/// The role that an alias such as `op::Table` gives to a port.
struct RoleAlias {
  Role role = Role::table;
  /// Only a table has an axis.
  int axis = 0;
};

// These look through references and `const`, and return nothing for a type of another form.
std::optional<Values> values_of(clang::QualType type);
std::optional<Values> port_values_of(clang::QualType type);
std::optional<Position> position_of(clang::QualType type);
std::optional<RoleAlias> role_alias_of(clang::QualType type, const clang::ASTContext& context);

/// Returns the first member, at any depth, that is a pointer or a reference, or null if there is none.
const clang::FieldDecl* find_address_member(const clang::CXXRecordDecl& record);

}  // namespace wefft::extract
