#include "runtime/plan/tuning_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "codegen/files.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/base/json_text.hpp"
#include "planner/model/variations.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/json_node.hpp"
#include "planner/problem/machine_json.hpp"
#include "planner/problem/problem_json.hpp"

namespace wefft {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int kTuningFormatVersion = 1;

// How much of the grid the lists fill, to within a factor of 8. Wave functions lie in the middle of one such range.
Index points_per_mode(const Problem& problem, const Sphere& sphere) {
  constexpr Index kStep = 8;
  Index modes = 0;
  for (const std::vector<WaveVector>& list : sphere.wave_vectors) modes += std::ssize(list);
  if (Dimensions(problem).real_dim) modes *= 2;
  Index least = 1;
  while (least * kStep * std::max<Index>(modes, 1) <= product(problem.shape)) least *= kStep;
  return least;
}

// It leaves out what differs between k-points, so that one tuning serves them all.
Json problem_key(const Problem& problem) {
  Json key = json_without_lists(problem);
  key["kind"] = Json::array();
  for (Kind kind : axis_kinds(problem)) key["kind"].push_back(name_of(kind));
  if (!problem.sphere) return key;
  key["sphere"].erase("k_point");
  if (!problem.sphere->wave_vectors.empty())
    key["sphere"] = {{"points_per_mode", points_per_mode(problem, *problem.sphere)}};
  if (key.contains("output")) {
    key["output"].erase("blocks");
    if (key["output"].empty()) key.erase("output");
  }
  return key;
}

// A key's sphere is not that of a problem.
Problem without_sphere(Json key, std::string_view what) {
  if (key.is_object()) key.erase("sphere");
  return parse_problem(key.dump(), what);
}

double milliseconds(const JsonNode& node) {
  node.expect(node.json.is_number() && node.json.get<double>() >= 0, "a time in milliseconds");
  return node.json.get<double>();
}

Tuning parse_tuning(const JsonNode& node) {
  for (const char* key : {"problem", "gpu", "topology", "choices", "ms"}) {
    node.expect(node.json.is_object() && node.json.contains(key), fmt::format("an object with the key '{}'", key));
  }
  Tuning tuning;
  for (const auto& [key, member] :
       node.members({"problem", "gpu", "topology", "fixed", "choices", "ms", "default_ms", "budget"})) {
    if (key == "ms") tuning.ms = milliseconds(member);
    if (key == "default_ms") tuning.default_ms = milliseconds(member);
    if (key == "budget" && !member.json.is_null()) {
      member.expect(member.json.is_number() && member.json.get<double>() >= 0, "a time in seconds, or null");
      tuning.budget = member.json.get<double>();
    }
    if (key == "fixed") tuning.fixed = parse_choices(member.json.dump());
    if (key == "choices") tuning.choices = parse_choices(member.json.dump());
    if (key == "gpu") {
      member.expect(member.json.is_string(), "a name");
      tuning.key.gpu = member.json.get<std::string>();
    }
    if (key == "topology") {
      member.expect(member.json.is_object(), "an object");
      tuning.key.topology = member.json.dump();
    }
    if (key == "problem") {
      // The key goes through `Problem`, so that a member which a later wefft adds takes its default.
      const Problem problem = without_sphere(member.json, member.path);
      member.expect(!problem.shape.empty(), "a problem with a shape");
      Json canonical = problem_key(problem);
      if (member.json.contains("sphere")) canonical["sphere"] = member.json["sphere"];
      tuning.key.problem = canonical.dump();
    }
  }
  // In a file without budgets, a default that won looks the same as one that had no rival.
  if (!node.json.contains("budget") && tuning.ms == tuning.default_ms) tuning.budget = 0;
  return tuning;
}

// Writes one line for each tile, and one for all the other members.
std::string choices_text(const Choices& choices) {
  Json json = Json::parse(to_json(choices));
  const Json tiles = json["tiles"];
  json.erase("tiles");
  std::vector<std::string> lines;
  for (const auto& tile : tiles.items())
    lines.push_back(fmt::format("\n        {}: {}", Json(tile.key()).dump(), tile.value().dump()));
  std::string others = json.dump();
  others.pop_back();
  return fmt::format(R"({},"tiles":{{{}}}}})", others, fmt::join(lines, ","));
}

}  // namespace

TuningKey tuning_key(const Problem& problem, const Machine& machine, const std::string& gpu) {
  Json topology = Json::parse(topology_of(machine));
  topology["context"] = machine.shares_graph() ? "local" : machine.messages_use_tcp ? "tcp" : "mpi";
  int gpus = 0;
  for (int rank = 0; rank < machine.ranks; ++rank) gpus += machine.gpus.leader(rank) == rank ? 1 : 0;
  topology["gpus"] = gpus;
  return {problem_key(problem).dump(), gpu, topology.dump()};
}

std::vector<Tuning> parse_tunings(std::string_view text, const std::string& what) {
  const Json json = parse_json(text, what);
  std::vector<Tuning> tunings;
  try {
    const JsonNode root{json, "the file"};
    root.expect(json.is_object() && json.contains("version") && json.contains("tunings"),
                "an object with the keys 'version' and 'tunings'");
    JsonNode{json["version"], "its version"}.expect(json["version"] == kTuningFormatVersion,
                                                    fmt::format("{}, for this release of wefft", kTuningFormatVersion));
    for (const JsonNode& item : JsonNode{json["tunings"], "tunings"}.items()) tunings.push_back(parse_tuning(item));
  } catch (const BadRequest& error) {
    fail<BadRequest>("{} is damaged: {}", what, error.what());
  }
  return tunings;
}

std::vector<Tuning> read_tunings(const fs::path& file) {
  const std::string what = fmt::format("the tuning file '{}'", file.string());
  // A pipe in the tuning folder would hold up every plan.
  std::error_code left_to_open;
  if (fs::is_other(file, left_to_open)) fail<BadRequest>("cannot read {}: it is no ordinary file", what);
  return parse_tunings(read_json_file(file), what);
}

std::string to_json(const std::vector<Tuning>& tunings) {
  std::vector<std::string> entries;
  entries.reserve(tunings.size());
  for (const Tuning& tuning : tunings) {
    entries.push_back(fmt::format(R"(
    {{
      "problem": {},
      "gpu": {},
      "topology": {},
      "fixed": {},
      "choices": {},
      "ms": {:.6g},
      "default_ms": {:.6g},
      "budget": {}
    }})",
                                  tuning.key.problem, Json(tuning.key.gpu).dump(), tuning.key.topology,
                                  choices_text(tuning.fixed), choices_text(tuning.choices), tuning.ms,
                                  tuning.default_ms,
                                  std::isinf(tuning.budget) ? "null" : fmt::format("{}", tuning.budget)));
  }
  return fmt::format("{{\n  \"version\": {},\n  \"tunings\": [{}\n  ]\n}}\n", kTuningFormatVersion,
                     fmt::join(entries, ","));
}

std::vector<Tuning> merged(std::vector<Tuning> tunings) {
  const auto place = [](const Tuning& tuning) { return std::tuple(tuning.key, to_json(tuning.fixed)); };
  std::sort(tunings.begin(), tunings.end(), [&](const Tuning& a, const Tuning& b) {
    return std::tuple(place(a), a.ms, -a.budget, to_json(a.choices)) <
           std::tuple(place(b), b.ms, -b.budget, to_json(b.choices));
  });
  const auto same_place = [&](const Tuning& a, const Tuning& b) { return place(a) == place(b); };
  tunings.erase(std::unique(tunings.begin(), tunings.end(), same_place), tunings.end());
  return tunings;
}

std::vector<const Tuning*> tunings_for(const std::vector<Tuning>& tunings, const TuningKey& key, const Choices& fixed) {
  std::vector<const Tuning*> found;
  for (const Tuning& tuning : tunings) {
    // The winner of a narrower search may be worse than this caller's default, or have a transport that it cannot use.
    const std::optional<Index>& limit = tuning.fixed.workspace_limit;
    if (limit && (!fixed.workspace_limit || fixed.workspace_limit > limit)) continue;
    if (tuning.key == key && respects(with_plain_forms(tuning.choices), fixed) && respects(fixed, tuning.fixed))
      found.push_back(&tuning);
  }
  std::stable_sort(found.begin(), found.end(), [](const Tuning* a, const Tuning* b) { return a->ms < b->ms; });
  return found;
}

fs::path TuningFolder::default_path() {
  return folder_from_environment(
      {{"WEFFT_TUNING_DIR", ""}, {"XDG_DATA_HOME", "wefft/tuning"}, {"HOME", ".local/share/wefft/tuning"}});
}

std::vector<Tuning> TuningFolder::read(const std::function<void(const std::string&)>& report) const {
  std::set<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(path_, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".json") files.insert(entry->path());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    report(fmt::format("cannot read the tuning folder '{}': {}; plans go without its tunings", path_.string(),
                       error.message()));
  }
  std::vector<Tuning> tunings;
  for (const fs::path& file : files) {
    try {
      for (Tuning& tuning : read_tunings(file)) tunings.emplace_back(std::move(tuning)).file = file;
    } catch (const BadRequest& damage) {
      report(fmt::format("{}. Plans go without its tunings; mend it or delete it", damage.what()));
    }
  }
  return tunings;
}

fs::path TuningFolder::file_for(const TuningKey& key, const Choices& fixed, std::string_view suffix) const {
  constexpr std::size_t kDigits = 16;
  const Problem problem = without_sphere(Json::parse(key.problem), "the problem");
  const std::string hash = digest(fmt::format("{}\n{}\n{}\n{}", key.problem, key.gpu, key.topology, to_json(fixed)));
  return path_ / fmt::format("{}-{}-{}{}", shape_text(problem.shape), name_of(problem.precision),
                             hash.substr(hash.size() - kDigits), suffix);
}

void TuningFolder::require_writable() const {
  if (path_.empty()) fail<DeviceError>("there is no home folder to save tunings in; set WEFFT_TUNING_DIR");
  try {
    const ScratchFolder probe(path_);
  } catch (const std::system_error& error) {
    fail<DeviceError>("cannot save tunings: {}; set WEFFT_TUNING_DIR to a folder that can be written", error.what());
  }
}

fs::path TuningFolder::save(const std::vector<Tuning>& tunings, const std::string& suffix) const {
  require_writable();
  fs::path file = file_for(tunings.front().key, tunings.front().fixed, suffix + ".json");
  try {
    replace_file(file, to_json(tunings));
  } catch (const std::system_error& error) {
    fail<DeviceError>("cannot save the tuning: {}", error.what());
  }
  return file;
}

}  // namespace wefft
