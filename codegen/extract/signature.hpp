// An operator's fields and ports, read from its C++ signature.
#pragma once

#include <clang/AST/DeclCXX.h>

#include <optional>
#include <vector>

#include "codegen/extract/argument_types.hpp"
#include "codegen/extract/reporter.hpp"

namespace wefft::extract {

struct Argument {
  Port port;
  /// The type without its reference and `const`.
  clang::QualType type;
  /// The values of an argument that is no parameter.
  Values values = {};
};

struct Signature {
  /// The function, or the call operator.
  const clang::FunctionDecl* function = nullptr;
  /// The class of a function object, or null for a function.
  const clang::CXXRecordDecl* object = nullptr;
  Position position = {};
  Values fields = {};
  /// There is no result if the function returns `void`.
  std::optional<Values> result = {};
  /// The arguments after the fields, and last the function object if it has data.
  std::vector<Argument> arguments = {};

  const clang::NamedDecl& marked() const;
  std::string name() const;
  bool has_object_port() const { return object != nullptr && !object->isEmpty(); }
};

/// `marked` is a function or a class. Reports what is wrong with it, and then returns nothing.
std::optional<Signature> read_signature(const clang::NamedDecl& marked, Reporter& reporter);

}  // namespace wefft::extract
