#include "codegen/extract/parameter_types.hpp"

#include <fmt/format.h>

#include "codegen/extract/copied_source.hpp"
#include "codegen/extract/spelling.hpp"

namespace wefft::extract {
namespace {

// `offsetof` serves only public members of a class with standard layout. The size and alignment cover the rest.
std::string member_conditions(const clang::CXXRecordDecl& record, const std::string& alias, const std::string& path,
                              std::uint64_t start) {
  const clang::ASTContext& context = record.getASTContext();
  std::string text;
  if (!record.isStandardLayout() || record.isInStdNamespace()) return text;
  for (const clang::FieldDecl* field : record.fields()) {
    if (field->getAccess() != clang::AS_public || field->isBitField() || field->getIdentifier() == nullptr) continue;
    const std::string member = path + field->getNameAsString();
    const std::uint64_t offset = start + context.getFieldOffset(field) / context.getCharWidth();
    text += fmt::format(" && WEFFT_OFFSET_OF({0}, {1}) == {2} && sizeof({0}::{1}) == {3}", alias, member, offset,
                        context.getTypeSizeInChars(field->getType()).getQuantity());
    if (const clang::CXXRecordDecl* inner = field->getType()->getAsCXXRecordDecl()) {
      text += member_conditions(*inner, alias, member + ".", offset);
    }
  }
  return text;
}

}  // namespace

std::string parameter_types(const Signature& signature, const Tokens& tokens, Side side) {
  const clang::ASTContext& context = signature.function->getASTContext();
  const std::string scope = fmt::format("{}::", side == Side::device ? kCopiedScope : "");
  std::string text;
  for (std::size_t at = 0; at < signature.arguments.size(); ++at) {
    const auto& [port, type, values] = signature.arguments[at];
    if (port.role != Role::parameter) continue;
    const std::string alias = fmt::format("wefft_type_{}", at);
    const std::string name = spelling(type, context);
    text += fmt::format("using {} = {}{};\n", alias, type->isBuiltinType() ? "" : scope, name);
    if (port.type != PortType::structure) continue;
    const clang::CXXRecordDecl& record = *type->getAsCXXRecordDecl();
    const std::string message = fmt::format(
        "'{}' must have one layout on the host and on the device; remove what makes it depend on the compiler or its "
        "flags",
        name);
    text += tokens.line_directive(record.getLocation(), side);
    text += fmt::format("static_assert(sizeof({0}) == {1} && alignof({0}) == {2}{3}, {4});\n", alias, port.bytes,
                        context.getTypeAlignInChars(type).getQuantity(), member_conditions(record, alias, "", 0),
                        string_literal(message));
  }
  return text;
}

}  // namespace wefft::extract
