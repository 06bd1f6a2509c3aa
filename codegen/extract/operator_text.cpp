#include "codegen/extract/operator_text.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "codegen/extract/copied_source.hpp"
#include "codegen/extract/spelling.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft::extract {
namespace {

std::string assertion(const std::string& condition, const std::string& message) {
  return fmt::format("static_assert({}, {});\n", condition, string_literal(message));
}

std::string element_type(const std::string& number, const std::optional<LineType>& line) {
  return line ? fmt::format("wefft::op::Line<{}{}, {}>", line->is_constant ? "const " : "", number, line->axis)
              : number;
}

// Returns the type of the body's argument `in` or `lines`.
std::string fields_type(const Values& fields) {
  const std::string number = fields.number.is_complex ? "Complex" : "Real";
  return fmt::format("const std::array<{}, {}>&", element_type(number, fields.line), fields.count);
}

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

std::string plan_assertions(const Signature& signature) {
  const std::string name = signature.name();
  const Values& fields = signature.fields;
  const int axes = signature.position.axes;
  const char* kinds[] = {"real", "complex"};
  return assertion(fmt::format("std::is_same_v<Real, {}>", fields.number.is_double ? "double" : "float"),
                   fmt::format("the operator '{}' takes {}, and the plan has the other precision; give the problem "
                               "precision {}, or change the operator's types",
                               name, fields.number.spelling(), fields.number.is_double ? "f64" : "f32")) +
         assertion(fmt::format("std::is_same_v<decltype({}), {}>", fields.line ? "lines" : "in", fields_type(fields)),
                   fmt::format("the operator '{}' takes {} fields, and the plan has {} ones at its stage; change the "
                               "operator's types, its space or the kind of transform",
                               name, kinds[fields.number.is_complex], kinds[!fields.number.is_complex])) +
         assertion(fmt::format("std::is_same_v<decltype(at.index), std::array<std::int64_t, {}>>", axes),
                   fmt::format("the operator '{}' is for {} axes, and the plan has another number; change its Point "
                               "or Mode",
                               name, axes));
}

std::string call_of(const Signature& signature) {
  const Values& fields = signature.fields;
  std::string before;
  std::string after;
  std::string call = fmt::format("{}::wefft_call(", kCopiedScope);
  if (signature.has_object_port()) call = signature.name() + "(";
  call += fmt::format("at, {}{}", fields.line ? "lines" : "in", fields.is_array ? "" : "[0]");
  for (std::size_t at = 0; at + 2 < signature.function->getNumParams(); ++at) {
    const Argument& argument = signature.arguments[at];
    const Port& port = argument.port;
    if (port.role == Role::parameter && port.type != PortType::structure) {
      call += fmt::format(", static_cast<{}::wefft_type_{}>({})", kCopiedScope, at, port.name);
    } else if (argument.values.is_array && port.count == 1 && argument.values.is_bin) {
      before += fmt::format("wefft::op::Bin<std::array<decltype({0}.share), 1>> wefft_bin_{1};\n", port.name, at);
      call += fmt::format(", wefft_bin_{}", at);
      after += fmt::format("{0} = {{wefft_bin_{1}.index, wefft_bin_{1}.share[0]}};\n", port.name, at);
    } else if (argument.values.is_array && port.count == 1) {  // A plan passes a single value without an array.
      before += fmt::format("std::array wefft_array_{}{{{}}};\n", at, port.name);
      call += fmt::format(", wefft_array_{}", at);
      if (is_written(port.role)) after += fmt::format("{} = wefft_array_{}[0];\n", port.name, at);
    } else {
      call += ", " + port.name;
    }
  }
  call += ");\n";
  if (!signature.result) return before + call + after;
  if (!signature.result->is_array) return before + "out[0] = " + call + after;
  for (int field = 0; field < signature.result->count; ++field) {
    after += fmt::format("out[{0}] = wefft_result[{0}];\n", field);
  }
  return before + "const auto wefft_result = " + call + after;
}

// Errors in these statements point to the operator's own line, which is the one to change if the plan does not suit it.
std::string body_of(const Signature& signature, const Tokens& tokens) {
  const std::string statements = plan_assertions(signature) + call_of(signature);
  std::string body;
  for (const llvm::StringRef line : llvm::split(llvm::StringRef(statements).rtrim(), '\n')) {
    body += tokens.line_directive(signature.marked().getLocation(), Side::device) + line.str() + '\n';
  }
  return body;
}

// Names are resolved inside the copied scope, where they mean what they did in the user's source.
std::string declarations_of(const Signature& signature, const std::string& copied, const Tokens& tokens) {
  const std::string scope = fmt::format("{}::", kCopiedScope);
  std::string text =
      fmt::format("namespace {} {{\n{}{}", kCopiedScope, copied, parameter_types(signature, tokens, Side::device));
  if (!signature.has_object_port()) {
    text += tokens.line_directive(signature.marked().getLocation(), Side::device);
    text += fmt::format(
        "template <class... WefftTypes> WEFFT_DEVICE auto wefft_call(WefftTypes&&... wefft_arguments) {{ "
        "return {}{}{}(wefft_arguments...); }}\n",
        scope, spelling(signature.marked()), signature.object != nullptr ? "()" : "");
  }
  text += "}\n";
  for (std::size_t at = 0; at < signature.arguments.size(); ++at) {
    const Port& port = signature.arguments[at].port;
    if (port.type != PortType::structure) continue;
    text += fmt::format("using {} = {}wefft_type_{};\n", port.type_name, scope, at);
  }
  return text;
}

std::string trial_type(const Argument& argument) {
  const Port& port = argument.port;
  if (port.type == PortType::structure) return fmt::format("const {}&", port.type_name);
  if (port.type == PortType::integer) return "std::int64_t";
  if (port.role == Role::parameter) return Number{port.type == PortType::complex}.spelling();
  std::string type = element_type(argument.values.number.spelling(), argument.values.line);
  if (argument.values.holder == Holder::lookup) type = fmt::format("wefft::op::Lookup<{}>", type);
  if (port.role == Role::max || port.role == Role::min)
    type = port.role == Role::max ? "wefft::op::Max" : "wefft::op::Min";
  if (port.count > 1) type = fmt::format("std::array<{}, {}>", type, port.count);
  if (argument.values.is_bin) type = fmt::format("wefft::op::Bin<{}>", type);
  return fmt::format("{}{}&", is_written(port.role) ? "" : "const ", type);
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
    text +=
        assertion(fmt::format("sizeof({0}) == {1} && alignof({0}) == {2}{3}", alias, port.bytes,
                              context.getTypeAlignInChars(type).getQuantity(), member_conditions(record, alias, "", 0)),
                  message);
  }
  return text;
}

Operator make_operator(const Signature& signature, const std::string& copied, const Tokens& tokens) {
  const Values& fields = signature.fields;
  Operator made{.name = signature.name(),
                .body = body_of(signature, tokens),
                .declarations = declarations_of(signature, copied, tokens),
                .inputs = fields.count,
                .outputs = signature.result ? signature.result->count : 0,
                .space = signature.position.space};
  if (fields.line) {
    made.outputs = fields.count;
    made.line_axis = fields.line->axis;
  }
  for (const Argument& argument : signature.arguments) made.ports.push_back(argument.port);
  return made;
}

std::string trial_kernel(const Operator& made, const Signature& signature) {
  const Values& fields = signature.fields;
  std::string parameters =
      fmt::format("const wefft::op::Mode<{}>& at, {}", signature.position.axes, fields_type(fields));
  parameters +=
      fields.line ? " lines" : fmt::format(" in, std::array<{}, {}>& out", fields.number.spelling(), made.outputs);
  for (const Argument& argument : signature.arguments) {
    parameters += fmt::format(", {} {}", trial_type(argument), argument.port.name);
  }
  return fmt::format(
      "namespace wefft_trial {{\nusing Real = {};\nusing Complex = std::complex<Real>;\nnamespace user {{\n{}"
      "WEFFT_DEVICE void wefft_body({}) {{\n{}}}\n}}\n}}\n",
      Number{false, fields.number.is_double}.spelling(), made.declarations, parameters, made.body);
}

}  // namespace wefft::extract
