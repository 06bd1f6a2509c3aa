#include "codegen/extract/wrapper.hpp"

#include <fmt/ranges.h>

#include "codegen/extract/operator_text.hpp"
#include "codegen/extract/spelling.hpp"

namespace wefft::extract {
namespace {

// Returns the template argument by which `operator_of` looks up this operator's definition.
std::string key_of(const Signature& signature) {
  std::string name = "::" + spelling(signature.marked());
  if (signature.object != nullptr) return name;
  // The cast picks among overloads.
  const clang::ASTContext& context = signature.function->getASTContext();
  return fmt::format("::wefft::detail::OperatorFunction<static_cast<{}>(&{})>",
                     spelling(context.getPointerType(signature.function->getType()), context), name);
}

// The members come in order and without their names, which the user's macros could replace.
std::string port_initialiser(const Port& port) {
  return fmt::format("{{{}, ::wefft::Role({}), ::wefft::PortType({}), {}, {}, {{{}}}, {}, {}, {}}},\n",
                     string_literal(port.name), static_cast<int>(port.role), static_cast<int>(port.type), port.count,
                     port.axis, port.value ? fmt::format("{:.17e}", *port.value) : "", string_literal(port.type_name),
                     port.bytes, port.length);
}

}  // namespace

HostDefinition host_definition(const Operator& made, const Signature& signature, const Tokens& tokens) {
  std::string ports;
  for (const Port& port : made.ports) ports += port_initialiser(port);
  std::string result = fmt::format(
      "template <>\nstruct WefftExtracted<{}> {{\nstatic ::wefft::Operator wefft_make() {{\n"
      "return {{{},\n{},\n{},\n{}, {},\n{{{}}},\n::wefft::Space({}), {{{}}}}};\n}}\n}};\n",
      key_of(signature), string_literal(made.name), string_literal(made.body), string_literal(made.declarations),
      made.inputs, made.outputs, ports, static_cast<int>(made.space),
      made.line_axis ? std::to_string(*made.line_axis) : "");
  return {std::move(result), parameter_types(signature, tokens, Side::host)};
}

std::string wrapper_source(const std::vector<std::string>& files, const std::vector<HostDefinition>& definitions) {
  std::string results;
  std::string checks;
  for (const HostDefinition& definition : definitions) {
    results += definition.result;
    checks +=
        fmt::format("struct WefftLayouts{} {{\n{}}};\n", &definition - definitions.data(), definition.layout_checks);
  }
  return fmt::format(R"(// Written by wefft-extract.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"  // the source is no header
#endif
#include "{}"

// The user's warnings are for the user's code.
#pragma GCC diagnostic ignored "-Woverlength-strings"
#pragma GCC diagnostic ignored "-Wunused-function"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuseless-cast"
#endif
#define WEFFT_OFFSET_OF __builtin_offsetof

namespace {{
template <class>
struct WefftExtracted {{
  static_assert(sizeof(WefftExtracted*) == 0,
                "wefft-extract did not see this call of operator_of; do not make it depend on the compiler");
}};
{}}}

template <class WefftMarked>
::wefft::Operator wefft::detail::add_this_source_to_wefft_add_operators() {{
  return WefftExtracted<WefftMarked>::wefft_make();
}}

namespace {{
{}}}
)",
                     fmt::join(files, "\"\n#include \""), results, checks);
}

}  // namespace wefft::extract
