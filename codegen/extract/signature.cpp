#include "codegen/extract/signature.hpp"

#include <clang/AST/DeclTemplate.h>
#include <fmt/format.h>

#include <cmath>
#include <set>

#include "codegen/extract/spelling.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/problem/validate.hpp"

namespace wefft::extract {
namespace {

constexpr int kMostAlignment = 8;

bool is_plain_identifier(std::string_view name) {
  return !name.empty() && llvm::all_of(name, [](char letter) { return llvm::isAlnum(letter) || letter == '_'; });
}

// The generated function has these names already.
bool is_reserved(const std::string& name) {
  static const std::set<std::string> kReserved = {"at", "in", "out", "lines", "Real", "Complex"};
  return kReserved.contains(name) || name.starts_with("wefft_");
}

bool can_be_written(clang::QualType type) {
  return type->isRValueReferenceType() || (type->isReferenceType() && !type.getNonReferenceType().isConstQualified());
}

std::string name_of(const clang::NamedDecl& declaration) {
  const auto* tag = llvm::dyn_cast<clang::TagDecl>(&declaration);
  const clang::NamedDecl* alias = tag != nullptr ? tag->getTypedefNameForAnonDecl() : nullptr;
  return (alias != nullptr ? *alias : declaration).getNameAsString();
}

// The role of a holder or a bin that has no alias around it.
Role usual_role_of(const Values& values) {
  if (values.is_bin) return Role::sum;
  return values.holder == Holder::max ? Role::max : values.holder == Holder::min ? Role::min : Role::table;
}

class SignatureReader {
 public:
  SignatureReader(const clang::NamedDecl& marked, Reporter& reporter)
      : marked_(marked), context_(marked.getASTContext()), reporter_(reporter) {}

  std::optional<Signature> read() && {
    const int errors_before = reporter_.errors();
    if (!find_function() || !read_position() || !read_fields()) return {};
    read_result();
    for (const clang::ParmVarDecl* parameter : signature_.function->parameters().drop_front(2)) {
      read_argument(*parameter);
    }
    if (signature_.has_object_port()) {
      Argument argument{{.name = signature_.name()}, clang::QualType(signature_.object->getTypeForDecl(), 0)};
      if (check_port_name(marked_, argument.port.name) && read_structure(marked_, argument)) {
        signature_.arguments.push_back(std::move(argument));
      }
    }
    if (reporter_.errors() > errors_before) return {};
    name_structures();
    return std::move(signature_);
  }

 private:
  template <class... Parts>
  bool refuse(const clang::Decl& place, fmt::format_string<Parts...> message, Parts&&... parts) {
    reporter_.error(place.getLocation(), fmt::format(message, std::forward<Parts>(parts)...));
    return false;
  }

  bool find_function() {
    if (!is_plain_identifier(name_of(marked_))) {
      return refuse(marked_, "an operator's name must be made of ASCII letters, digits and '_'; rename it");
    }
    signature_.object = llvm::dyn_cast<clang::CXXRecordDecl>(&marked_);
    if (signature_.object != nullptr && !find_call_operator()) return false;
    const clang::FunctionDecl& declared = signature_.object ? *signature_.function : *marked_.getAsFunction();
    signature_.function = declared.getDefinition();
    if (signature_.function == nullptr) {
      return refuse(declared, "the operator '{}' has no definition in this source; define it here or in a header",
                    name_of(marked_));
    }
    return signature_.function->getNumParams() >= 2 ||
           refuse(declared,
                  "an operator takes its position and then its fields, as in "
                  "(const wefft::op::Mode<3>& at, std::complex<double> u)");
  }

  bool find_call_operator() {
    const clang::CXXRecordDecl& object = *signature_.object;
    const auto calls = object.lookup(context_.DeclarationNames.getCXXOperatorName(clang::OO_Call));
    const auto* call =
        calls.isSingleResult() ? llvm::dyn_cast<clang::CXXMethodDecl>(calls.front()->getUnderlyingDecl()) : nullptr;
    if (call == nullptr) {
      return refuse(object,
                    "'{}' must have exactly one call operator of its own, which is no template; for several "
                    "types, make the struct a template",
                    name_of(object));
    }
    if (!call->isConst() || calls.front()->getAccess() != clang::AS_public) {
      return refuse(*call, "the call operator must be public and const, since all points share one object");
    }
    signature_.function = call;
    return !object.isEmpty() || object.hasDefaultConstructor() ||
           refuse(object, "'{}' has no data, so a kernel constructs it; give it a default constructor",
                  name_of(object));
  }

  bool read_position() {
    const clang::ParmVarDecl& first = *signature_.function->getParamDecl(0);
    const std::optional<Position> position = position_of(first.getType());
    if (!position || can_be_written(first.getType())) {
      return refuse(first,
                    "an operator's first argument is a const wefft::op::Point<axes>& in real space, or a const "
                    "wefft::op::Mode<axes>& in spectral space");
    }
    signature_.position = *position;
    return (position->axes >= kFewestAxes && position->axes <= kMostAxes) ||
           refuse(first, "the operator has {} axes; a problem has from {} to {}", position->axes, kFewestAxes,
                  kMostAxes);
  }

  bool read_fields() {
    const clang::ParmVarDecl& second = *signature_.function->getParamDecl(1);
    const std::optional<Values> fields = values_of(second.getType());
    if (!fields || (fields->line && (fields->line->is_constant || fields->count == 0))) {
      return refuse(second,
                    "an operator's second argument is its fields: a float, a double, a std::complex or a "
                    "wefft::op::Line of those that is not const, or a std::array of them, or wefft::op::NoFields");
    }
    if (can_be_written(second.getType())) {
      return refuse(second,
                    "the fields come by value or by const reference; return the new ones, or write through "
                    "the Line");
    }
    signature_.fields = *fields;
    return check_count(second, fields->count) && (!fields->line || check_axis(second, fields->line->axis));
  }

  bool check_count(const clang::Decl& place, int values) {
    return values <= kMostFields || refuse(place, "there are {} values here, and the limit is {}", values, kMostFields);
  }

  bool check_axis(const clang::Decl& place, int axis) {
    return (axis >= 0 && axis < signature_.position.axes) ||
           refuse(place, "there is no axis {}; this operator's are 0 to {}", axis, signature_.position.axes - 1);
  }

  bool read_result() {
    const clang::FunctionDecl& function = *signature_.function;
    if (function.getReturnType()->isVoidType()) return true;
    if (signature_.fields.line) return refuse(function, "a line operator changes its lines in place; return void");
    signature_.result = values_of(function.getReturnType());
    const Number& given = signature_.fields.number;
    const std::optional<Values>& result = signature_.result;
    if (result && !result->line && result->number.is_double == given.is_double &&
        (given.is_complex || !result->number.is_complex)) {
      return check_count(function, result->count);
    }
    return refuse(function,
                  "the operator returns '{}', but its fields are {}; return that, a std::array of it, or void",
                  spelling(function.getReturnType(), context_), given.spelling());
  }

  bool check_port_name(const clang::Decl& place, const std::string& name) {
    if (!is_plain_identifier(name)) {
      return refuse(place, "callers bind this argument by its name; give it one of ASCII letters, digits and '_'");
    }
    if (is_reserved(name)) {
      return refuse(place,
                    "a port cannot be called '{}', since generated code has at, in, out, lines, Real, Complex "
                    "and all that starts with wefft_; rename it",
                    name);
    }
    return llvm::none_of(signature_.arguments, [&](const Argument& other) { return other.port.name == name; }) ||
           refuse(place, "two ports are called '{}', and callers bind them by name; rename one", name);
  }

  void read_argument(const clang::ParmVarDecl& parameter) {
    Argument argument{{.name = parameter.getNameAsString()},
                      parameter.getType().getNonReferenceType().getUnqualifiedType()};
    if (!check_port_name(parameter, argument.port.name)) return;
    const std::optional<Values> values = port_values_of(argument.type);
    std::optional<RoleAlias> alias = role_alias_of(parameter.getType(), context_);
    if (!alias && values && (values->holder != Holder::none || values->is_bin))
      alias = RoleAlias{usual_role_of(*values)};
    if (!alias && values && values->line) alias = RoleAlias{Role::table, values->line->axis};
    if (alias ? read_array(parameter, *alias, argument) : read_parameter(parameter, argument)) {
      signature_.arguments.push_back(std::move(argument));
    }
  }

  bool read_parameter(const clang::ParmVarDecl& parameter, Argument& argument) {
    Port& port = argument.port;
    if (can_be_written(parameter.getType())) {
      return refuse(parameter,
                    "an operator cannot change '{}'; take it by value or by const reference, or make it a "
                    "wefft::op::Sum to add to it, or a wefft::op::State to keep it",
                    port.name);
    }
    const std::optional<Values> values = values_of(argument.type);
    if (values && !values->is_array) {
      port.type = values->number.is_complex ? PortType::complex : PortType::real;
    } else if (argument.type->isIntegralOrEnumerationType() && context_.getTypeSize(argument.type) <= 64) {
      port.type = PortType::integer;
    } else if (argument.type->isRecordType()) {
      if (!parameter.hasDefaultArg()) return read_structure(parameter, argument);
      return refuse(parameter, "a struct cannot have a default; leave it out, and bind '{}' in each call", port.name);
    } else {
      return refuse(parameter,
                    "a parameter is a float, a double, a std::complex, an integer or a struct, and '{}' is "
                    "a '{}'; for an array, use wefft::op::Table or wefft::op::Field",
                    port.name, spelling(argument.type, context_));
    }
    return read_default(parameter, port);
  }

  bool read_default(const clang::ParmVarDecl& parameter, Port& port) {
    if (!parameter.hasDefaultArg()) return true;
    const clang::Expr* given =
        parameter.hasUninstantiatedDefaultArg() ? parameter.getUninstantiatedDefaultArg() : parameter.getDefaultArg();
    // In a template the default is not yet converted, and a complex default has its real part inside a constructor
    // call.
    const clang::Expr* number = given->IgnoreImplicit();
    if (const auto* call = llvm::dyn_cast<clang::CXXConstructExpr>(number)) {
      number = call->IgnoreUnlessSpelledInSource();
    }
    clang::Expr::EvalResult result;
    if (!number->isValueDependent() && number->EvaluateAsRValue(result, context_)) {
      if (result.Val.isInt()) {
        const llvm::APSInt& whole = result.Val.getInt();
        port.value = whole.roundToDouble(whole.isSigned());
        if (port.type == PortType::integer && std::abs(*port.value) >= 0x1p53) {
          return refuse(
              parameter,
              "the default of '{}' has more digits than a port keeps, which is below 2^53; bind it in each call",
              port.name);
        }
      }
      if (result.Val.isFloat() && result.Val.getFloat().isFinite()) {
        llvm::APFloat real = result.Val.getFloat();
        bool is_rounded = false;
        real.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &is_rounded);
        port.value = port.type == PortType::integer ? std::trunc(real.convertToDouble()) : real.convertToDouble();
      }
    }
    return port.value.has_value() ||
           refuse(parameter,
                  "the default of '{}' must be a finite real constant that depends on no template "
                  "argument; or leave it out, and bind a value in each call",
                  port.name);
  }

  bool read_structure(const clang::Decl& place, Argument& argument) {
    const clang::CXXRecordDecl& record = *argument.type->getAsCXXRecordDecl();
    const std::string name = spelling(record);
    if (!record.hasDefinition() || !argument.type.isTriviallyCopyableType(context_)) {
      return refuse(place,
                    "'{}' goes to the device as bytes, so it must be complete and trivially copyable; keep "
                    "numbers and std::arrays in it, and pass larger arrays as wefft::op::Table",
                    name);
    }
    if (const clang::FieldDecl* address = find_address_member(record)) {
      refuse(place,
             "'{}' holds a pointer or a reference, which would mean nothing on the device; pass the data as a "
             "wefft::op::Table or a wefft::op::Field",
             name);
      reporter_.note(address->getLocation(), "in this member");
      return false;
    }
    if (!can_be_named(record)) {
      return refuse(place,
                    "the layout of '{}' is checked from outside, so it cannot be private or local; move it to a "
                    "namespace",
                    name);
    }
    if (const auto alignment = context_.getTypeAlignInChars(argument.type).getQuantity(); alignment > kMostAlignment) {
      return refuse(place,
                    "'{}' is aligned to {} bytes, and parameters to at most {}; remove its alignas or its long "
                    "double",
                    name, alignment, kMostAlignment);
    }
    const std::int64_t bytes = context_.getTypeSizeInChars(argument.type).getQuantity();
    if (bytes > kMostParameterBytes) {
      return refuse(place, "'{}' has {} bytes, and the limit is {}; pass its arrays as wefft::op::Table", name, bytes,
                    kMostParameterBytes);
    }
    argument.port.type = PortType::structure;
    argument.port.bytes = static_cast<int>(bytes);
    return true;
  }

  bool read_array(const clang::ParmVarDecl& parameter, RoleAlias alias, Argument& argument) {
    Port& port = argument.port;
    const std::optional<Values> values = port_values_of(argument.type);
    if (!values || values->count == 0) {
      return refuse(parameter, "'{}' must be made of floats, doubles or std::complex, or of a std::array of those",
                    port.name);
    }
    argument.values = *values;
    port.role = alias.role;
    port.axis = alias.axis;
    port.type = values->number.is_complex ? PortType::complex : PortType::real;
    port.count = values->count;
    // `operator_of` gives the length.
    if (values->holder == Holder::lookup || values->is_bin) port.length = -1;
    if (!check_holder(parameter, argument)) return false;
    if (port.role == Role::table && !check_axis(parameter, port.axis)) return false;
    if (is_row_of_doubles(port.role)) {
      if (!values->number.is_double) {
        return refuse(parameter,
                      "sums and device values are in double precision; make '{}' of double or std::complex<double>",
                      port.name);
      }
    } else if (values->number.is_double != signature_.fields.number.is_double) {
      return refuse(parameter, "'{}' must have the precision of the fields; make it of {}", port.name,
                    Number{values->number.is_complex, !values->number.is_double}.spelling());
    }
    return check_count(parameter, port.count) && check_lines(parameter, argument);
  }

  bool check_holder(const clang::ParmVarDecl& parameter, const Argument& argument) {
    const auto& [port, type, values] = argument;
    if (values.holder == Holder::none && !values.is_bin) return true;
    const bool is_variant = values.is_bin ? port.role == Role::rank_sum
                                          : values.holder == Holder::lookup && port.role == Role::device_value;
    if ((port.role != usual_role_of(values) && !is_variant) || (values.is_bin && values.holder != Holder::none)) {
      return refuse(
          parameter,
          "'{}' mixes two roles; write Max&, Min&, Lookup<T>, DeviceValue<Lookup<T>>, Sum<Bin<T>> or RankSum<Bin<T>>",
          port.name);
    }
    return !is_written(port.role) || can_be_written(parameter.getType()) ||
           refuse(parameter, "the operator would change only its own copy of '{}'; take it by reference", port.name);
  }

  bool check_lines(const clang::ParmVarDecl& parameter, const Argument& argument) {
    const Port& port = argument.port;
    const std::optional<LineType>& line = argument.values.line;
    if (!signature_.fields.line) {
      return !line || refuse(parameter,
                             "'{}' is a line, which only a line operator has; make the fields a "
                             "wefft::op::Line too, or use wefft::op::Table",
                             port.name);
    }
    if (port.role == Role::batch_sum) {
      return refuse(parameter, "a line operator cannot have a wefft::op::BatchSum; add it up in a pointwise operator");
    }
    const int axis = signature_.fields.line->axis;
    const bool is_scratch = port.role == Role::scratch;
    if (line && line->axis != axis) {
      return refuse(parameter,
                    "'{}' lies along axis {}, and the fields along {}; for one entry of another axis, use "
                    "wefft::op::Table",
                    port.name, line->axis, axis);
    }
    if (line && line->is_constant == (is_scratch || port.role == Role::state)) {
      return refuse(parameter,
                    "'{}' must be a Line of const numbers, or a wefft::op::Scratch or State of ones that are not; "
                    "several fields come as one std::array of Lines",
                    port.name);
    }
    const bool is_along_line = is_scratch || is_field(port.role) || (is_table_along_axis(port) && port.axis == axis);
    if (is_along_line == line.has_value()) return true;
    if (line) return refuse(parameter, "'{}' has one value for a whole line; make it of numbers", port.name);
    return refuse(parameter, "'{}' varies along the line; make it of wefft::op::Line<const {}, {}>", port.name,
                  argument.values.number.spelling(), axis);
  }

  // A structure keeps its own name, unless another type has that, or an earlier port would hide it.
  void name_structures() {
    std::set<std::string> taken = {"std", "wefft"};
    for (Argument& argument : signature_.arguments) {
      Port& port = argument.port;
      if (port.type == PortType::structure) {
        port.type_name = name_of(*argument.type->getAsCXXRecordDecl());
        if (!is_plain_identifier(port.type_name) || is_reserved(port.type_name)) port.type_name = "Parameters";
        while (!taken.insert(port.type_name).second) port.type_name += '_';
      }
      taken.insert(port.name);
    }
  }

  const clang::NamedDecl& marked_;
  clang::ASTContext& context_;
  Reporter& reporter_;
  Signature signature_;
};

}  // namespace

std::string Signature::name() const { return name_of(marked()); }

std::optional<Signature> read_signature(const clang::NamedDecl& marked, Reporter& reporter) {
  return SignatureReader(marked, reporter).read();
}

}  // namespace wefft::extract
