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
  /// Without reference and `const`.
  clang::QualType type;
  /// Of what is no parameter.
  Values values = {};
};

struct Signature {
  /// The function, or the call operator.
  const clang::FunctionDecl* function = nullptr;
  /// Of a function object.
  const clang::CXXRecordDecl* object = nullptr;
  Position position = {};
  Values fields = {};
  /// None for `void`.
  std::optional<Values> result = {};
  /// Those after the fields, and last the function object if it has data.
  std::vector<Argument> arguments = {};

  const clang::NamedDecl& marked() const;
  std::string name() const;
  bool has_object_port() const { return object != nullptr && !object->isEmpty(); }
};

/// `marked` is a function or a class. Reports what is wrong with it, and then returns nothing.
std::optional<Signature> read_signature(const clang::NamedDecl& marked, Reporter& reporter);

}  // namespace wefft::extract
