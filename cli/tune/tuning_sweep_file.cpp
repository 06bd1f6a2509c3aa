#include "cli/tune/tuning_sweep_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "planner/base/json_text.hpp"
#include "planner/problem/json_node.hpp"
#include "planner/problem/machine_json.hpp"
#include "planner/problem/problem_json.hpp"
#include "planner/problem/problem_keys.hpp"
#include "planner/problem/validate.hpp"

namespace wefft::cli {
namespace {

constexpr int kTuningSweepVersion = 1;

// Each of the file's lists gives values for one key of a problem. The first list varies slowest from case to case.
constexpr std::array<std::pair<const char*, const char*>, 3> kSweptKeys{
    {{"shapes", "shape"}, {"kinds", "kind"}, {"precisions", "precision"}}};

// All cases share the file's keys that belong to a problem.
Problem shared_problem(const JsonNode& root) {
  std::vector<std::string_view> keys{"shapes", "precisions", "kinds", "ranks", "budget", "version"};
  nlohmann::json shared = root.json;
  for (std::string_view own : keys) shared.erase(std::string(own));
  std::ranges::copy(names_of(problem_keys()), std::back_inserter(keys));
  for (const auto& member : shared.items()) {
    std::string name = member.key();
    std::ranges::replace(name, '-', '_');
    if (std::ranges::count(keys, name) == 0)
      fail<BadRequest>("sweep has the unknown key '{:.60}'; the keys are {}", member.key(), fmt::join(keys, ", "));
  }
  for (const auto& [list, key] : kSweptKeys) {
    if (root.json.contains(list) && shared.contains(key))
      fail<BadRequest>("the tuning sweep has both '{}' and '{}'; keep the list, or one value for all cases", list, key);
  }
  return parse_problem(shared.dump(), root.path);
}

std::vector<JsonNode> list_items(const JsonNode& list) {
  list.expect(list.json.is_array(), "a list in square brackets, even of one item");
  if (list.json.empty() || list.json.size() > kMostTuningSweepCases) {
    fail<BadRequest>("{} has {} items; it must have from 1 to {}", list.path, list.json.size(), kMostTuningSweepCases);
  }
  return list.items();
}

void refuse_repeat(std::map<std::string, std::string>& places, const std::string& value, const JsonNode& item) {
  const auto [first, is_new] = places.try_emplace(value, item.path);
  if (!is_new) fail<BadRequest>("{} repeats {}; keep one", item.path, first->second);
}

std::vector<int> rank_counts(const JsonNode& list) {
  std::vector<int> counts;
  std::map<std::string, std::string> places;
  for (const JsonNode& item : list_items(list)) {
    item.expect(item.integer() >= 1 && item.integer() <= kMostRanks, fmt::format("from 1 to {}", kMostRanks));
    refuse_repeat(places, item.json.dump(), item);
    counts.push_back(item.integer());
  }
  std::sort(counts.begin(), counts.end());
  return counts;
}

std::vector<Problem> for_each_item(const std::vector<Problem>& problems, const char* key, const JsonNode& list) {
  std::vector<Problem> varied;
  for (const Problem& problem : problems) {
    std::map<std::string, std::string> places;
    for (const JsonNode& item : list_items(list)) {
      varied.push_back(parse_problem(nlohmann::json{{key, item.json}}.dump(), item.path, problem));
      refuse_repeat(places, to_json(varied.back()), item);
    }
  }
  return varied;
}

// A problem that suits only some rank counts is no mistake. Its other cases are recorded as failures.
void require_some_rank_count(const Problem& problem, const std::vector<int>& counts) {
  for (int ranks : counts) {
    try {
      return validate(problem, ranks);
    } catch (const Error& error) {
      if (ranks == counts.back()) fail<BadRequest>("{} cannot be planned: {}", summary(problem), error.what());
    }
  }
}

}  // namespace

TuningSweepFile parse_tuning_sweep(std::string_view text, int ranks) {
  const nlohmann::json json = parse_json(text, "the tuning sweep");
  const JsonNode root{json, "sweep"};
  root.expect(json.is_object(), R"(an object, such as {"shapes": ["256x256x256"], "ranks": [1, 2, 4]})");
  TuningSweepFile sweep{.problems = {shared_problem(root)}, .ranks = {ranks}, .budget = {}};
  for (const auto& [key, member] : root.members()) {
    if (key == "version") {
      member.expect(member.json == kTuningSweepVersion,
                    fmt::format("{}, in this release of wefft", kTuningSweepVersion));
    } else if (key == "budget") {
      member.expect(member.json.is_number() && member.json.get<double>() > 0, "a number of seconds above 0");
      sweep.budget = member.json.get<double>();
    } else if (key == "ranks") {
      sweep.ranks = rank_counts(member);
    }
  }
  if (!json.contains("shapes") && !json.contains("shape"))
    throw BadRequest(R"(the tuning sweep has no shapes; list them, as in "shapes": ["64x48x32"])");

  Index cases = count(sweep.ranks);
  for (const auto& [list, key] : kSweptKeys) {
    if (json.contains(list)) cases *= count(list_items({json[list], root.path + "." + list}));
  }
  if (cases > kMostTuningSweepCases) {
    fail<BadRequest>(
        "the tuning sweep has {} cases, and the limit is {}; shorten its lists, or split it into several files", cases,
        kMostTuningSweepCases);
  }
  for (const auto& [list, key] : kSweptKeys) {
    if (json.contains(list)) sweep.problems = for_each_item(sweep.problems, key, {json[list], root.path + "." + list});
  }
  for (const Problem& problem : sweep.problems) require_some_rank_count(problem, sweep.ranks);
  return sweep;
}

std::string machine_of_first(const std::string& machine, int ranks) {
  const std::optional<int> described = parse_machine(machine).ranks;
  if (!described) return machine;
  if (*described < ranks) {
    fail<BadRequest>(
        "the machine has {} ranks, and the tuning sweep needs {}; give ranks_per_node alone to suit any number",
        *described, ranks);
  }
  nlohmann::json json = parse_json(machine, "machine");
  json["ranks"] = ranks;
  for (const auto& member : json.items()) {
    nlohmann::json& value = member.value();
    if (member.key().ends_with("_of_rank")) value.erase(value.begin() + ranks, value.end());
  }
  return json.dump();
}

}  // namespace wefft::cli
