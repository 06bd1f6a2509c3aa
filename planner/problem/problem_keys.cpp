#include "planner/problem/problem_keys.hpp"

#include <fmt/ranges.h>

#include <concepts>

#include "planner/base/match.hpp"
#include "planner/problem/given.hpp"
#include "planner/problem/json_values.hpp"

namespace wefft::json_values {
namespace {

Keys<Box> box_keys();
Keys<Block> block_keys();

// Each row names the function that reads its member from JSON.

Extents shape(const Json& value) {
  return list_or_text<number<Index>, parse_shape>(value, R"([64, 48, 32] or "64x48x32")");
}
Kinds kinds(const Json& value) {
  return list_or_text<word<Kind>, parse_kinds>(
      value, "one of " + Json(vocabulary_of(Kind{}).words).dump() + ", or a list with one for each axis");
}
Decomposition decomposition(const Json& value) {
  return list_or_text<number<int>, parse_decomposition>(
      value, R"("auto", "slab", "pencil", or a grid such as [2, 4] or "2x4")");
}
AxisOrder order(const Json& value) {
  return list_or_text<number<int>, parse_order>(value, R"("c", "fortran", or the axes from slowest to fastest)");
}
Extents layers(const Json& value) { return per_axis<number<Index>, parse_layers>(value); }
std::optional<int> axis_or_null(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(number<int>(value));
}
// JSON has no strings of several lines, so source code may be a list of lines.
std::string source(const Json& value) {
  return value.is_array() ? fmt::to_string(fmt::join(list<text>(value), "\n")) : text(value);
}

Box box(const Json& value) { return with_members(value, box_keys()); }
Block block(const Json& value) { return with_members(value, block_keys()); }
Storage input(const Json& value) { return with_members(value, problem_keys(), {}, "input.").input; }
Storage output(const Json& value) { return with_members(value, problem_keys(), {}, "output.").output; }
std::optional<Sphere> sphere(const Json& value) {
  if (value.is_null()) return std::nullopt;
  return with_members(value, problem_keys(), {}, "sphere.").sphere.value_or(Sphere());
}
std::optional<Halo> halo(const Json& value) {
  if (value.is_null() || value == false) return std::nullopt;
  return value == true ? Halo() : with_members(value, problem_keys(), {}, "halo.").halo.value_or(Halo());
}
Port port(const Json& value) { return value.is_string() ? Port{text(value)} : with_members(value, port_keys()); }
Json json_of(const PipelineStage& given);
PipelineStage stage(const Json& value) {
  if (!value.is_string()) return with_members(value, operator_keys());
  for (const PipelineStage& named :
       std::array<PipelineStage, 4>{Direction::forward, Direction::backward, Ghosts::add, Ghosts::fill}) {
    if (value == json_of(named)) return named;
  }
  refuse(value, R"(an operator, or one of "forward", "backward", "add_ghosts" and "fill_ghosts")");
}

// A member's type decides how it is written to JSON.

template <class Value>
Json json_of(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return name_of(value);
  } else {
    return value;
  }
}
Json json_of(const Decomposition& split) {
  return split.scheme == Scheme::grid ? Json(split.grid) : Json(kSchemeWords.at(static_cast<int>(split.scheme)));
}
Json json_of(const AxisOrder& given) { return given.axes.empty() ? json_of(given.named) : Json(given.axes); }
Json json_of(const PadFactors& factors) { return factors.list; }
Json json_of(const Box& given) { return members_of(given, box_keys()); }
Json json_of(const Block& given) { return members_of(given, block_keys()); }
Json json_of(const Port& given) { return members_of(given, port_keys()); }
Json json_of(const PipelineStage& given) {
  return match(
      given, [](const Operator& user) { return members_of(user, operator_keys()); },
      [](OneOf<Direction, Ghosts> auto named) { return json_of(named); });
}
// A part starts empty, and the rows with its prefix fill it.
Json json_of(const Storage& /*part*/) { return Json::object(); }
Json json_of(const Sphere& /*part*/) { return Json::object(); }
Json json_of(const Halo& /*part*/) { return Json::object(); }
// Null keeps the place of a sphere's lists, which `to_json` writes.
Json json_of(const std::vector<std::vector<WaveVector>>& lists) { return lists.empty() ? Json::array() : Json(); }
template <class Value>
Json json_of(const std::optional<Value>& value) {
  return value ? json_of(*value) : Json();
}
template <class Item>
Json json_of(const std::vector<Item>& items) {
  Json json = Json::array();
  for (const Item& item : items) json.push_back(json_of(item));
  return json;
}
Json json_of(const Kinds& given) { return json_of(given.list); }

// A member's type also decides what it takes from C. A type without an `assign` has no C key.

template <class Value>
void assign(Value& member, const Given& value) requires std::is_enum_v<Value> {
  member = value.word<Value>();
}
void assign(bool& member, const Given& value) { member = value.flag(); }
void assign(int& member, const Given& value) { member = value.integer<int>(); }
void assign(Index& member, const Given& value) { member = value.integer(); }
void assign(double& member, const Given& value) { member = value.real(); }
void assign(std::optional<int>& member, const Given& value) { member = value.integer<int>(); }
void assign(std::optional<double>& member, const Given& value) { member = value.real(); }
void assign(std::string& member, const Given& value) { member = value.text(); }
void assign(Extents& member, const Given& value) { member = value.integers(); }
void assign(std::vector<bool>& member, const Given& value) { member = value.flags(); }
void assign(Kinds& member, const Given& value) { member = parse_kinds(value.text()); }
void assign(PadFactors& member, const Given& value) { member = value.reals(); }
void assign(Decomposition& member, const Given& value) {
  member = value.is_text() ? parse_decomposition(value.text()) : value.integers<int>();
}
void assign(AxisOrder& member, const Given& value) {
  member = value.is_text() ? parse_order(value.text()) : value.integers<int>();
}
void assign(std::array<double, 3>& member, const Given& value) { std::ranges::copy(value.reals(3), member.begin()); }
void assign(std::array<std::array<double, 3>, 3>& member, const Given& value) {
  const std::vector<double> entries = value.reals(9);
  for (int entry = 0; entry < 9; ++entry) member[entry / 3][entry % 3] = entries[entry];
}
void assign(std::optional<Halo>& member, const Given& value) {
  member = value.flag() ? std::optional(member.value_or(Halo())) : std::nullopt;
}

// An optional part that is absent reads as its defaults, and is made when one of its members is set.
template <class Part>
Part& part_in(Part& part) {
  return part;
}
template <class Part>
Part& part_in(std::optional<Part>& part) {
  return part ? *part : part.emplace();
}
template <class Part>
const Part& part_in(const std::optional<Part>& part) {
  static const Part* const defaults = new Part();  // It is never destroyed, since a thread may plan during exit.
  return part ? *part : *defaults;
}

// Follows pointers to members from the object inwards.
template <auto kFirst, auto... kRest, class Object>
auto& member_at(Object& object) {
  if constexpr (sizeof...(kRest) == 0) {
    return object.*kFirst;
  } else {
    return member_at<kRest...>(part_in(object.*kFirst));
  }
}

template <class Object, class Value>
Object owner_of(Value Object::* /*member*/) {
  return {};
}

// Makes a row, for the member that the pointers lead to.
template <auto read, auto kFirst, auto... kRest>
constexpr auto key(std::string_view name, Flag flag = {}, bool is_always_written = false) {
  using Object = decltype(owner_of(kFirst));
  using Value = std::remove_reference_t<decltype(member_at<kFirst, kRest...>(std::declval<Object&>()))>;
  Key<Object> row{name, flag, is_always_written};
  row.read = [](const Json& value, Object& object) { member_at<kFirst, kRest...>(object) = read(value); };
  row.write = [](const Object& object) { return json_of(member_at<kFirst, kRest...>(object)); };
  row.parse = [](const std::string& typed, [[maybe_unused]] const Flag& own, Object& object) {
    if constexpr (std::same_as<Value, Index>) {
      member_at<kFirst, kRest...>(object) = parse_number<Index>(typed, own.name);
    } else if constexpr (std::same_as<Value, int> || std::same_as<Value, std::optional<int>>) {
      member_at<kFirst, kRest...>(object) = parse_number<int>(typed, own.name);
    } else {
      member_at<kFirst, kRest...>(object) = read(Json(typed));
    }
  };
  if constexpr (requires(Value member, Given value) { assign(member, value); }) {
    row.set = [](const Given& value, Object& object) {
      Value member = member_at<kFirst, kRest...>(std::as_const(object));
      assign(member, value);
      member_at<kFirst, kRest...>(object) = std::move(member);
    };
  }
  return row;
}

// Plan and tuning files are found by a problem's JSON, so a new key must not be always written.
constexpr bool kAlways = true;

constexpr std::array kProblemKeys{
    key<shape, &Problem::shape>(
        "shape", {"--shape", "64x48x32", "The real-space shape, without the batch and before padding"}, kAlways),
    key<kinds, &Problem::kind>(
        "kind",
        {"--kind", "KIND",
         "c2c (default), r2c, dct1-4, dst1-4, halfcomplex, none; or one per axis, as in c2c,r2c,dct2"},
        kAlways),
    key<word<Precision>, &Problem::precision>("precision",
                                              {"--precision", "f32|f64", "Default: f64, or the input file's"}, kAlways),
    key<number<Index>, &Problem::batch>("batch", {"--batch", "N", "Independent arrays; a leading axis in files"},
                                        kAlways),
    key<word<Norm>, &Problem::norm>("norm", {"--norm", "NORM", "backward (default), ortho, forward or none"}, kAlways),
    key<decomposition, &Problem::decomposition>(
        "decomposition", {"--decomposition", "HOW", "auto (default), slab, pencil, or a grid such as 2x4"}, kAlways),
    key<word<OutputDistribution>, &Problem::output_distribution>(
        "output_distribution", {"--output-distribution", "HOW", "transposed (default), or input"}, kAlways),
    key<axis_or_null, &Problem::whole_axis>(
        "whole_axis", {"--whole-axis", "A", "An axis that every rank holds whole in the output"}, kAlways),
    key<word<Wire>, &Problem::wire>(
        "wire", {"--wire", "FORMAT", "What travels between ranks: full (default), f32, bf16 or scaled16"}, kAlways),
    key<truth, &Problem::in_place>("in_place", {"--in-place", nullptr, "Input and output are one array"}, kAlways),
    key<truth, &Problem::overwrite_source>(
        "overwrite_source", {"--overwrite-source", nullptr, "The transform may destroy the array that it reads"},
        kAlways),
    key<word<Numbers>, &Problem::numbers>(
        "numbers", {"--numbers", "real|complex", "What the input holds, where the kinds leave that open"}),
    key<number<int>, &Problem::element_bytes>(
        "element_bytes", {"--element-bytes", "2|4|8|16", "With --kind none: elements of any type, moved bit for bit"}),

    key<input, &Problem::input>("input"),
    key<output, &Problem::output>("output"),
    key<list<block>, &Problem::input, &Storage::blocks>("input.blocks"),
    key<list<block>, &Problem::output, &Storage::blocks>("output.blocks"),
    key<order, &Problem::input, &Storage::order>(
        "input.order", {"--order", "ORDER", "The input in memory: c (default), fortran, or slowest axis first: 2,0,1"}),
    key<order, &Problem::output, &Storage::order>("output.order",
                                                  {"--output-order", "ORDER", "The same for the output"}),
    key<layers, &Problem::input, &Storage::ghosts>(
        "input.ghosts", {"--ghosts", "LAYERS", "Ghost cells around each input block: 2, or per axis: 2,2,0"}),
    key<layers, &Problem::output, &Storage::ghosts>("output.ghosts",
                                                    {"--output-ghosts", "LAYERS", "The same for the output"}),
    key<layers, &Problem::input, &Storage::upper_ghosts>(
        "input.upper_ghosts",
        {"--upper-ghosts", "LAYERS", "Those behind each input block, if they differ from --ghosts"}),
    key<layers, &Problem::output, &Storage::upper_ghosts>("output.upper_ghosts"),
    key<truth, &Problem::input, &Storage::interleaved>(
        "input.interleaved", {"--interleaved", nullptr, "The batch is fastest in memory, on both sides"}),
    key<truth, &Problem::output, &Storage::interleaved>("output.interleaved"),

    key<per_axis<real_number, parse_factors>, &Problem::pad>(
        "pad", {"--pad", "FACTOR", "Grows each transformed axis: 1.5, or per axis: 1.5,1.5,1"}),
    key<shape, &Problem::padded_shape>("padded_shape",
                                       {"--padded-shape", "96x72x48", "The lengths after padding, in place of --pad"}),
    key<word<PadIn>, &Problem::pad_in>("pad_in",
                                       {"--pad-in", "PLACE", "Where the zeros go: spectrum (default) or real_space"}),
    key<word<Nyquist>, &Problem::nyquist>(
        "nyquist", {"--nyquist", "zero|split|keep", "What becomes of the Nyquist modes of a padded spectrum"}),

    key<sphere, &Problem::sphere>("sphere"),
    key<list<list<triple<signed_number<int>>>>, &Problem::sphere, &Sphere::wave_vectors>("sphere.wave_vectors"),
    key<triple<triple<real_number>>, &Problem::sphere, &Sphere::lattice>("sphere.lattice"),
    key<real_number, &Problem::sphere, &Sphere::cutoff>("sphere.cutoff"),
    key<triple<real_number>, &Problem::sphere, &Sphere::k_point>("sphere.k_point"),

    key<halo, &Problem::halo>("halo", {"--halo", nullptr, "Fill the input's ghost cells, and transform nothing"}),
    key<per_axis<truth, parse_truths>, &Problem::halo, &Halo::periodic>(
        "halo.periodic", {"--periodic", "true|false", "With --halo: true (default), or per axis: true,true,false"}),
    key<truth, &Problem::halo, &Halo::corners>(
        "halo.corners", {"--faces-only", nullptr, "With --halo: leave out edges and corners", /*negates=*/true}),
    key<layers, &Problem::halo, &Halo::widths>("halo.widths"),

    key<list<stage>, &Problem::pipeline>("pipeline"),
    key<truth, &Problem::adjoint>(
        "adjoint", {"--adjoint", nullptr, "Each direction is the adjoint of the other's plain transform"}),
    key<word<Format>, &Problem::input_format>("input_format"),
};

constexpr std::array kBlockKeys{
    key<box, &Block::box>("box"),
    key<list<signed_number<Index>>, &Block::strides>("strides"),
    key<signed_number<Index>, &Block::batch_stride>("batch_stride"),
};

constexpr std::array kBoxKeys{
    key<list<signed_number<Index>>, &Box::lower>("lower", {}, kAlways),
    key<list<signed_number<Index>>, &Box::extent>("extent", {}, kAlways),
};

constexpr std::array kOperatorKeys{
    key<text, &Operator::name>("name", {}, kAlways),      key<source, &Operator::body>("body", {}, kAlways),
    key<source, &Operator::declarations>("declarations"), key<number<int>, &Operator::inputs>("inputs"),
    key<number<int>, &Operator::outputs>("outputs"),      key<list<port>, &Operator::ports>("ports"),
    key<word<Space>, &Operator::space>("space"),          key<axis_or_null, &Operator::line_axis>("line_axis"),
};

constexpr std::array kPortKeys{
    key<text, &Port::name>("name", {}, kAlways), key<word<Role>, &Port::role>("role"),
    key<word<PortType>, &Port::type>("type"),    key<number<int>, &Port::count>("count"),
    key<number<int>, &Port::axis>("axis"),       key<real_number, &Port::value>("value"),
    key<text, &Port::type_name>("type_name"),    key<number<int>, &Port::bytes>("bytes"),
    key<number<Index>, &Port::length>("length"),
};

Keys<Box> box_keys() { return kBoxKeys; }
Keys<Block> block_keys() { return kBlockKeys; }

}  // namespace
}  // namespace wefft::json_values

namespace wefft {

Keys<Problem> problem_keys() { return json_values::kProblemKeys; }
Keys<Operator> operator_keys() { return json_values::kOperatorKeys; }
Keys<Port> port_keys() { return json_values::kPortKeys; }

}  // namespace wefft
