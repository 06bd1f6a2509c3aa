// What the type of an operator's argument says.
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

/// A number or a `Line` of them, or a `std::array` of either.
struct Values {
  Number number;
  std::optional<LineType> line = {};
  bool is_array = false;
  int count = 1;
};

struct Position {
  Space space = Space::real;
  int axes = 0;
};

/// An alias such as `op::Table`.
struct RoleAlias {
  Role role = Role::table;
  /// Only a table has an axis.
  int axis = 0;
};

// These look through references and `const`.
std::optional<Values> values_of(clang::QualType type);
std::optional<Position> position_of(clang::QualType type);
std::optional<RoleAlias> role_alias_of(clang::QualType type, const clang::ASTContext& context);

/// The first member, at any depth, whose bytes would mean nothing on a device; or null.
const clang::FieldDecl* find_address_member(const clang::CXXRecordDecl& record);

}  // namespace wefft::extract
