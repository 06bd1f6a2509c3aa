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
  /// This is set only for a port whose role is not `Role::parameter`.
  Values values = {};
};

struct Signature {
  /// The marked function, or the call operator of the marked class.
  const clang::FunctionDecl* function = nullptr;
  /// The class of a function object, or null for a function.
  const clang::CXXRecordDecl* object = nullptr;
  Position position = {};
  Values fields = {};
  /// There is no result if the function returns `void`.
  std::optional<Values> result = {};
  /// These are the arguments after the fields. If the function object has data, it comes last as one more.
  std::vector<Argument> arguments = {};

  const clang::NamedDecl& marked() const {
    return object != nullptr ? *object : static_cast<const clang::NamedDecl&>(*function);
  }
  std::string name() const;
  bool has_object_port() const { return object != nullptr && !object->isEmpty(); }
};

/// `marked` is a function or a class. If it is no valid operator, this reports why and returns nothing.
std::optional<Signature> read_signature(const clang::NamedDecl& marked, Reporter& reporter);

}  // namespace wefft::extract
