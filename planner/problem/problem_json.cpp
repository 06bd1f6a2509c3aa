#include "planner/problem/problem_json.hpp"

#include <fmt/compile.h>

#include "planner/base/json_text.hpp"
#include "planner/problem/json_values.hpp"
#include "wefft/json.hpp"

namespace wefft {
namespace {

// The lists are written straight into text, since a JSON tree of a million numbers takes ten times as long.
std::string text_of(const std::vector<std::vector<WaveVector>>& lists) {
  fmt::memory_buffer text;
  for (const std::vector<WaveVector>& list : lists) {
    text.append(std::string_view(text.size() == 0 ? "[" : ",["));
    for (const WaveVector& mode : list) {
      if (&mode != list.data()) text.push_back(',');
      fmt::format_to(fmt::appender(text), FMT_COMPILE("[{},{},{}]"), mode[0], mode[1], mode[2]);
    }
    text.push_back(']');
  }
  return "[" + fmt::to_string(text) + "]";
}

}  // namespace

nlohmann::json json_without_lists(const Problem& problem) { return json_values::members_of(problem, problem_keys()); }

std::string to_json(const Problem& problem) {
  std::string text = json_without_lists(problem).dump();
  if (!problem.sphere || problem.sphere->wave_vectors.empty()) return text;
  const std::size_t place = text.find("null", text.rfind(R"("wave_vectors":)"));
  return text.replace(place, std::string_view("null").size(), text_of(problem.sphere->wave_vectors));
}

Problem parse_problem(std::string_view text, std::string_view what, Problem defaults) {
  const nlohmann::json root = parse_json(text, what);
  if (!root.is_object()) {
    fail<BadRequest>(R"({} holds a JSON {}; a problem is an object, such as {{"shape": [64, 48, 32]}})", what,
                     root.type_name());
  }
  try {
    return json_values::with_members(root, problem_keys(), std::move(defaults));
  } catch (const json_values::Mistake& mistake) {
    fail<BadRequest>("{}, key '{}': {}", what, mistake.path.substr(1), mistake.what());
  } catch (const BadRequest& error) {
    fail<BadRequest>("{} {}", what, error.what());
  }
}

Problem problem_from_json(std::string_view text) { return parse_problem(text, "the problem"); }

std::string problem_to_json(const Problem& problem) { return to_json(problem); }

}  // namespace wefft
