#include "codegen/extract/argument_types.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

#include <map>

#include "codegen/extract/spelling.hpp"

namespace wefft::extract {
namespace {

// Returns null unless the type is an instance of the class template `name`.
const clang::TemplateArgumentList* arguments_of(clang::QualType type, std::string_view name) {
  const auto* instance =
      llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type.getNonReferenceType()->getAsCXXRecordDecl());
  return instance != nullptr && plain_name(*instance) == name ? &instance->getTemplateArgs() : nullptr;
}

int whole_number(const clang::TemplateArgument& argument) {
  constexpr std::int64_t kLimit = std::numeric_limits<int>::max();
  return static_cast<int>(std::min(argument.getAsIntegral().getExtValue(), kLimit));
}

}  // namespace

std::string Number::spelling() const {
  const std::string real = is_double ? "double" : "float";
  return is_complex ? "std::complex<" + real + ">" : real;
}

std::optional<Values> values_of(clang::QualType type) {
  const std::optional<Values> values = port_values_of(type);
  return values && values->holder == Holder::none && !values->is_bin ? values : std::nullopt;
}

std::optional<Values> port_values_of(clang::QualType type) {
  Values values;
  type = type.getNonReferenceType();
  if (const clang::TemplateArgumentList* bin = arguments_of(type, "wefft::op::Bin")) {
    type = bin->get(0).getAsType();
    values.is_bin = true;
  }
  if (const clang::TemplateArgumentList* array = arguments_of(type, "std::array")) {
    type = array->get(0).getAsType();
    values.is_array = true;
    values.count = whole_number(array->get(1));
  }
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (const std::string name = record != nullptr ? plain_name(*record) : "";
      name == "wefft::op::Max" || name == "wefft::op::Min") {
    values.holder = name == "wefft::op::Max" ? Holder::max : Holder::min;
    return values;
  }
  if (const clang::TemplateArgumentList* lookup = arguments_of(type, "wefft::op::Lookup")) {
    type = lookup->get(0).getAsType();
    values.holder = Holder::lookup;
  } else if (const clang::TemplateArgumentList* line = arguments_of(type, "wefft::op::Line")) {
    type = line->get(0).getAsType();
    values.line = {whole_number(line->get(1)), type.isConstQualified()};
  }
  if (const clang::TemplateArgumentList* complex = arguments_of(type, "std::complex")) {
    type = complex->get(0).getAsType();
    values.number.is_complex = true;
  }
  values.number.is_double = type->isSpecificBuiltinType(clang::BuiltinType::Double);
  const bool is_number = values.number.is_double || type->isSpecificBuiltinType(clang::BuiltinType::Float);
  return is_number ? std::optional(values) : std::nullopt;
}

std::optional<Position> position_of(clang::QualType type) {
  if (const auto* point = arguments_of(type, "wefft::op::Point")) return {{Space::real, whole_number(point->get(0))}};
  if (const auto* mode = arguments_of(type, "wefft::op::Mode")) return {{Space::spectral, whole_number(mode->get(0))}};
  return {};
}

std::optional<RoleAlias> role_alias_of(clang::QualType type, const clang::ASTContext& context) {
  static const std::map<std::string, Role> kRoles = {{"wefft::op::Table", Role::table},
                                                     {"wefft::op::Field", Role::field},
                                                     {"wefft::op::BatchField", Role::batch_field},
                                                     {"wefft::op::Sum", Role::sum},
                                                     {"wefft::op::RankSum", Role::rank_sum},
                                                     {"wefft::op::BatchSum", Role::batch_sum},
                                                     {"wefft::op::Scratch", Role::scratch},
                                                     {"wefft::op::State", Role::state},
                                                     {"wefft::op::DeviceValue", Role::device_value}};
  // The aliases vanish from the canonical type, so the sugar is taken off one layer at a time.
  for (clang::QualType previous; type != previous;) {
    previous = type;
    if (const auto* reference = llvm::dyn_cast<clang::ReferenceType>(type.getTypePtr())) {
      type = reference->getPointeeTypeAsWritten();
      continue;
    }
    const auto* written = llvm::dyn_cast<clang::TemplateSpecializationType>(type.getTypePtr());
    if (const clang::TemplateDecl* pattern = written ? written->getTemplateName().getAsTemplateDecl() : nullptr) {
      const llvm::ArrayRef<clang::TemplateArgument> arguments = written->template_arguments();
      const std::string name = plain_name(*pattern);
      if (name == "std::array") return role_alias_of(arguments[0].getAsType(), context);
      if (const auto role = kRoles.find(name); role != kRoles.end()) {
        if (role->second != Role::table) return {{role->second}};
        if (arguments[1].getKind() == clang::TemplateArgument::Integral) {
          return {{Role::table, whole_number(arguments[1])}};
        }
        return {
            {Role::table, static_cast<int>(arguments[1].getAsExpr()->EvaluateKnownConstInt(context).getExtValue())}};
      }
    }
    type = type.getSingleStepDesugaredType(context);
  }
  return {};
}

const clang::FieldDecl* find_address_member(const clang::CXXRecordDecl& record) {
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    if (const clang::FieldDecl* found = find_address_member(*base.getType()->getAsCXXRecordDecl())) return found;
  }
  for (const clang::FieldDecl* field : record.fields()) {
    const clang::QualType type = record.getASTContext().getBaseElementType(field->getType());
    if (type->isPointerType() || type->isReferenceType() || type->isMemberPointerType()) return field;
    const clang::CXXRecordDecl* inner = type->getAsCXXRecordDecl();
    if (const clang::FieldDecl* found = inner != nullptr ? find_address_member(*inner) : nullptr) {
      return record.getASTContext().getSourceManager().isInSystemHeader(found->getLocation()) ? field : found;
    }
  }
  return nullptr;
}

}  // namespace wefft::extract
