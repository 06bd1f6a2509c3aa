// Reading a problem from JSON that people typed.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <utility>

#include "planner/base/json_text.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/problem_json.hpp"

namespace wefft {
namespace {

using Json = nlohmann::json;

// Its path grows on the way out, so that a long list without mistakes pays nothing for paths.
struct Mistake : BadRequest {
  Mistake(const std::string& message, std::string place) : BadRequest(message), path(std::move(place)) {}
  std::string path;
};

template <class Step, class Read>
void descend(fmt::format_string<const Step&> form, const Step& step, const Read& read) {
  try {
    read();
  } catch (const Mistake& deeper) {
    throw Mistake(deeper.what(), fmt::format(form, step) + deeper.path);
  } catch (const BadRequest& error) {
    throw Mistake(error.what(), fmt::format(form, step));
  }
}

[[noreturn]] void refuse(const Json& value, std::string_view expected) {
  constexpr std::size_t kLongestValue = 60;
  const std::string text = value.dump(-1, ' ', /*ensure_ascii=*/true);
  fail<BadRequest>("expected {}, but found {}{}", expected, text.substr(0, kLongestValue),
                   text.size() > kLongestValue ? "..." : "");
}

bool truth(const Json& value) {
  if (!value.is_boolean()) refuse(value, "true or false");
  return value.get<bool>();
}

template <class Number>
Number number(const Json& value) {
  if (!value.is_number_integer()) refuse(value, "a whole number");
  return parse_number<Number>(value.dump(), "the value");
}

template <class Number>
Number signed_number(const Json& value) {
  if (!value.is_number_integer()) refuse(value, "a whole number");
  if (value.is_number_unsigned() ? !std::in_range<Number>(value.get<std::uint64_t>())
                                 : !std::in_range<Number>(value.get<std::int64_t>())) {
    fail<BadRequest>("{} is too large; numbers here end at {}", value.dump(), std::numeric_limits<Number>::max());
  }
  return value.get<Number>();
}

double real_number(const Json& value) {
  if (!value.is_number()) refuse(value, "a number");
  return value.get<double>();
}

template <class Enum>
Enum word(const Json& value) {
  if (!value.is_string()) refuse(value, "one of " + Json(Names<Enum>::words).dump());
  return parse_name<Enum>(value.get<std::string>());
}

template <auto read>
auto list(const Json& value) {
  if (!value.is_array()) refuse(value, "a list");
  std::vector<decltype(read(value))> items(value.size());
  for (std::size_t i = 0; i < items.size(); ++i) descend("[{}]", i, [&] { items[i] = read(value[i]); });
  return items;
}

template <auto read>
auto triple(const Json& value) {
  std::array<decltype(read(value)), 3> items{};
  if (!value.is_array() || value.size() != items.size()) refuse(value, "a list of three");
  for (std::size_t i = 0; i < items.size(); ++i) descend("[{}]", i, [&] { items[i] = read(value[i]); });
  return items;
}

// A list, or the text that a flag would have.
template <auto read, auto parse>
auto list_or_text(const Json& value, std::string_view expected) -> decltype(parse("")) {
  if (value.is_string()) return parse(value.get<std::string>());
  if (!value.is_array() || value.empty()) refuse(value, expected);
  std::vector<decltype(read(value))> items;
  for (const Json& item : value) items.push_back(read(item));
  return items;
}

// One value for all axes, a list with one for each, or a flag's text.
template <auto read, auto parse>
auto per_axis(const Json& value) -> decltype(parse("")) {
  if (value.is_string()) return parse(value.get<std::string>());
  return value.is_array() ? list<read>(value) : std::vector{read(value)};
}

Extents shape(const Json& value) {
  return list_or_text<number<Index>, parse_shape>(value, R"([64, 48, 32] or "64x48x32")");
}

Kinds kinds(const Json& value) {
  return list_or_text<word<Kind>, parse_kinds>(
      value, "one of " + Json(Names<Kind>::words).dump() + ", or a list with one for each axis");
}

Decomposition decomposition(const Json& value) {
  return list_or_text<number<int>, parse_decomposition>(
      value, R"("auto", "slab", "pencil", or a grid such as [2, 4] or "2x4")");
}

AxisOrder order(const Json& value) {
  return list_or_text<number<int>, parse_order>(value, R"("c", "fortran", or the axes from slowest to fastest)");
}

std::optional<int> axis_or_null(const Json& value) {
  if (value.is_null()) return std::nullopt;
  return number<int>(value);
}

template <class Object>
struct Key {
  std::string_view name;
  void (*read)(const Json& value, Object& object);
};

template <auto member, auto read, class Object>
void into(const Json& value, Object& object) {
  object.*member = read(value);
}

template <class Object, std::size_t kCount>
Object with_members(const Json& value, const Key<Object> (&keys)[kCount], Object object = {}) {
  const auto names = [&] {
    std::string valid;
    for (const Key<Object>& key : keys) valid += (valid.empty() ? "" : ", ") + std::string(key.name);
    return valid;
  };
  if (!value.is_object()) refuse(value, "an object with any of the keys " + names());
  std::set<std::string> seen;
  for (const auto& item : value.items()) {
    std::string name = item.key();
    std::ranges::replace(name, '-', '_');  // as the flags are spelled
    const Key<Object>* key = std::ranges::find(keys, name, &Key<Object>::name);
    if (key == std::end(keys)) fail<BadRequest>("has the unknown key '{:.60}'; the keys are {}", item.key(), names());
    if (!seen.insert(name).second) fail<BadRequest>("has the key '{}' twice; keep one", name);
    descend(".{}", item.key(), [&] { key->read(item.value(), object); });
  }
  return object;
}

template <const auto& keys>
auto object(const Json& value) {
  return with_members(value, keys);
}

constexpr Key<Box> kBoxKeys[] = {
    {"lower", into<&Box::lower, list<signed_number<Index>>>},
    {"extent", into<&Box::extent, list<signed_number<Index>>>},
};

constexpr Key<Block> kBlockKeys[] = {
    {"box", into<&Block::box, object<kBoxKeys>>},
    {"strides", into<&Block::strides, list<signed_number<Index>>>},
    {"batch_stride", into<&Block::batch_stride, signed_number<Index>>},
};

constexpr Key<Storage> kStorageKeys[] = {
    {"blocks", into<&Storage::blocks, list<object<kBlockKeys>>>},
    {"order", into<&Storage::order, order>},
    {"interleaved", into<&Storage::interleaved, truth>},
    {"ghosts", into<&Storage::ghosts, per_axis<number<Index>, parse_layers>>},
};

constexpr Key<Sphere> kSphereKeys[] = {
    {"wave_vectors", into<&Sphere::wave_vectors, list<list<triple<signed_number<int>>>>>},
    {"lattice", into<&Sphere::lattice, triple<triple<real_number>>>},
    {"cutoff", into<&Sphere::cutoff, real_number>},
    {"k_point", into<&Sphere::k_point, triple<real_number>>},
};

constexpr Key<Halo> kHaloKeys[] = {
    {"periodic", into<&Halo::periodic, per_axis<truth, parse_truths>>},
    {"corners", into<&Halo::corners, truth>},
    {"widths", into<&Halo::widths, per_axis<number<Index>, parse_layers>>},
};

std::optional<Sphere> sphere_or_null(const Json& value) {
  if (value.is_null()) return std::nullopt;
  return with_members(value, kSphereKeys);
}

std::optional<Halo> halo_or_null(const Json& value) {
  if (value.is_null() || value == false) return std::nullopt;
  return value == true ? Halo() : with_members(value, kHaloKeys);
}

std::string text(const Json& value) {
  if (!value.is_string()) refuse(value, "a string");
  return value.get<std::string>();
}

// JSON has no strings of several lines.
std::string source(const Json& value) {
  return value.is_array() ? fmt::format("{}", fmt::join(list<text>(value), "\n")) : text(value);
}

constexpr Key<Port> kPortKeys[] = {
    {"name", into<&Port::name, text>},           {"role", into<&Port::role, word<Role>>},
    {"type", into<&Port::type, word<PortType>>}, {"count", into<&Port::count, number<int>>},
    {"axis", into<&Port::axis, number<int>>},    {"value", into<&Port::value, real_number>},
    {"type_name", into<&Port::type_name, text>}, {"bytes", into<&Port::bytes, number<int>>},
};

Port port(const Json& value) { return value.is_string() ? Port{text(value)} : with_members(value, kPortKeys); }

constexpr Key<Operator> kOperatorKeys[] = {
    {"name", into<&Operator::name, text>},
    {"body", into<&Operator::body, source>},
    {"declarations", into<&Operator::declarations, source>},
    {"inputs", into<&Operator::inputs, number<int>>},
    {"outputs", into<&Operator::outputs, number<int>>},
    {"ports", into<&Operator::ports, list<port>>},
    {"space", into<&Operator::space, word<Space>>},
    {"line_axis", into<&Operator::line_axis, axis_or_null>},
};

PipelineStage pipeline_stage(const Json& value) {
  if (value.is_string()) return word<Direction>(value);
  return with_members(value, kOperatorKeys);
}

constexpr Key<Problem> kProblemKeys[] = {
    {"shape", into<&Problem::shape, shape>},
    {"kind", into<&Problem::kind, kinds>},
    {"precision", into<&Problem::precision, word<Precision>>},
    {"batch", into<&Problem::batch, number<Index>>},
    {"norm", into<&Problem::norm, word<Norm>>},
    {"decomposition", into<&Problem::decomposition, decomposition>},
    {"output_distribution", into<&Problem::output_distribution, word<OutputDistribution>>},
    {"whole_axis", into<&Problem::whole_axis, axis_or_null>},
    {"in_place", into<&Problem::in_place, truth>},
    {"overwrite_source", into<&Problem::overwrite_source, truth>},
    {"wire", into<&Problem::wire, word<Wire>>},
    {"input", into<&Problem::input, object<kStorageKeys>>},
    {"output", into<&Problem::output, object<kStorageKeys>>},
    {"numbers", into<&Problem::numbers, word<Numbers>>},
    {"element_bytes", into<&Problem::element_bytes, number<int>>},
    {"pad", into<&Problem::pad, per_axis<real_number, parse_factors>>},
    {"padded_shape", into<&Problem::padded_shape, shape>},
    {"pad_in", into<&Problem::pad_in, word<PadIn>>},
    {"nyquist", into<&Problem::nyquist, word<Nyquist>>},
    {"sphere", into<&Problem::sphere, sphere_or_null>},
    {"halo", into<&Problem::halo, halo_or_null>},
    {"pipeline", into<&Problem::pipeline, list<pipeline_stage>>},
};

}  // namespace

std::vector<std::string_view> problem_keys() {
  std::vector<std::string_view> names;
  for (const Key<Problem>& key : kProblemKeys) names.push_back(key.name);
  return names;
}

Problem parse_problem(std::string_view text, std::string_view what, Problem defaults) {
  const Json root = parse_json(text, what);
  if (!root.is_object()) {
    fail<BadRequest>(R"({} holds a JSON {}; a problem is an object, such as {{"shape": [64, 48, 32]}})", what,
                     root.type_name());
  }
  try {
    return with_members(root, kProblemKeys, std::move(defaults));
  } catch (const Mistake& mistake) {
    fail<BadRequest>("{}, key '{}': {}", what, mistake.path.substr(1), mistake.what());
  } catch (const BadRequest& error) {
    fail<BadRequest>("{} {}", what, error.what());
  }
}

}  // namespace wefft
