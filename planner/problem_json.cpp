#include "planner/problem_json.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "planner/json_text.hpp"
#include "planner/names.hpp"

namespace wefft {
namespace {

using Json = nlohmann::json;

// In the order of `Scheme`.
constexpr std::array kSchemeWords{"auto", "slab", "pencil"};

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// The numbers of "2x4", or none if the text has another form.
template <class Number>
std::vector<Number> uncrossed(std::string_view text, std::string_view what) {
  std::vector<Number> numbers;
  for (std::string_view part : split(text, 'x')) {
    if (!is_digits(part)) return {};
    numbers.push_back(parse_number<Number>(part, what));
  }
  return numbers;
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

template <class Enum>
Enum word(const Json& value) {
  if (!value.is_string()) refuse(value, "one of " + Json(Names<Enum>::words).dump());
  return parse_name<Enum>(value.get<std::string>());
}

template <class Item>
std::vector<Item> list(const Json& value, Item (*read)(const Json&), std::string_view expected) {
  if (!value.is_array() || value.empty()) refuse(value, expected);
  std::vector<Item> items;
  for (const Json& item : value) items.push_back(read(item));
  return items;
}

Extents shape(const Json& value) {
  if (value.is_string()) return parse_shape(value.get<std::string>());
  return list(value, number<Index>, R"([64, 48, 32] or "64x48x32")");
}

Kinds kinds(const Json& value) {
  if (value.is_string()) return parse_kinds(value.get<std::string>());
  return list(value, word<Kind>, "one of " + Json(Names<Kind>::words).dump() + ", or a list with one for each axis");
}

Decomposition decomposition(const Json& value) {
  if (value.is_string()) return parse_decomposition(value.get<std::string>());
  return list(value, number<int>, R"("auto", "slab", "pencil", or a grid such as [2, 4] or "2x4")");
}

std::optional<int> axis_or_null(const Json& value) {
  if (value.is_null()) return std::nullopt;
  return number<int>(value);
}

struct Key {
  std::string_view name;
  void (*read)(const Json& value, Problem& problem);
};

template <auto member, auto read>
void read_into(const Json& value, Problem& problem) {
  problem.*member = read(value);
}

constexpr std::array<Key, 11> kKeys{{
    {"shape", read_into<&Problem::shape, shape>},
    {"kind", read_into<&Problem::kind, kinds>},
    {"precision", read_into<&Problem::precision, word<Precision>>},
    {"batch", read_into<&Problem::batch, number<Index>>},
    {"norm", read_into<&Problem::norm, word<Norm>>},
    {"decomposition", read_into<&Problem::decomposition, decomposition>},
    {"output_distribution", read_into<&Problem::output_distribution, word<OutputDistribution>>},
    {"whole_axis", read_into<&Problem::whole_axis, axis_or_null>},
    {"in_place", read_into<&Problem::in_place, truth>},
    {"overwrite_source", read_into<&Problem::overwrite_source, truth>},
    {"wire", read_into<&Problem::wire, word<Wire>>},
}};

const Key& find_key(const std::string& typed, std::string_view what) {
  std::string name = typed;
  std::replace(name.begin(), name.end(), '-', '_');  // as the flags are spelled
  std::string valid;
  for (const Key& key : kKeys) {
    if (key.name == name) return key;
    valid += (valid.empty() ? "" : ", ") + std::string(key.name);
  }
  fail<BadRequest>("{} has the unknown key '{:.60}'; the keys are {}", what, typed, valid);
}

}  // namespace

template <class Number>
Number parse_number(std::string_view text, std::string_view what) {
  if (!is_digits(text)) fail<BadRequest>("{} is '{}'; it must be a whole number, and not negative", what, text);
  Number value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
    fail<BadRequest>("{} is {}, which is too large; numbers here end at {}", what, text,
                     std::numeric_limits<Number>::max());
  }
  return value;
}
template int parse_number(std::string_view, std::string_view);
template Index parse_number(std::string_view, std::string_view);

Extents parse_shape(std::string_view text) {
  Extents lengths = uncrossed<Index>(text, "an axis's length");
  if (lengths.empty()) fail<BadRequest>("'{}' is not a shape; join positive lengths with 'x', as in 64x48x32", text);
  return lengths;
}

Kinds parse_kinds(std::string_view text) {
  std::vector<Kind> per_axis;
  for (std::string_view part : split(text, ',')) per_axis.push_back(parse_name<Kind>(part));
  return per_axis;
}

Decomposition parse_decomposition(std::string_view text) {
  for (int scheme = 0; scheme < count(kSchemeWords); ++scheme) {
    if (text == kSchemeWords[scheme]) return static_cast<Scheme>(scheme);
  }
  std::vector<int> grid = uncrossed<int>(text, "a side of the process grid");
  if (grid.empty()) {
    fail<BadRequest>("unknown decomposition '{}'; choose one of auto, slab, pencil, or a grid such as 2x4", text);
  }
  return grid;
}

Problem parse_problem(std::string_view text, std::string_view what, Problem defaults) {
  const Json object = parse_json(text, what);
  if (!object.is_object()) {
    fail<BadRequest>(R"({} holds a JSON {}; a problem is an object, such as {{"shape": [64, 48, 32]}})", what,
                     object.type_name());
  }
  for (const auto& item : object.items()) {
    const Key& key = find_key(item.key(), what);
    try {
      key.read(item.value(), defaults);
    } catch (const BadRequest& error) {
      fail<BadRequest>("{}, key '{}': {}", what, item.key(), error.what());
    }
  }
  return defaults;
}

std::string to_json(const Problem& problem) {
  std::vector<std::string_view> kind_words(problem.kind.list.size());
  std::transform(problem.kind.list.begin(), problem.kind.list.end(), kind_words.begin(), name_of<Kind>);
  const Decomposition& split_as = problem.decomposition;
  return Json{
      {"shape", problem.shape},
      {"kind", kind_words},
      {"precision", name_of(problem.precision)},
      {"batch", problem.batch},
      {"norm", name_of(problem.norm)},
      {"decomposition", split_as.scheme == Scheme::grid
                            ? Json(split_as.grid)
                            : Json(kSchemeWords.at(static_cast<std::size_t>(split_as.scheme)))},
      {"output_distribution", name_of(problem.output_distribution)},
      {"whole_axis", problem.whole_axis ? Json(*problem.whole_axis) : Json()},
      {"in_place", problem.in_place},
      {"overwrite_source", problem.overwrite_source},
      {"wire", name_of(problem.wire)},
  }
      .dump();
}

}  // namespace wefft
