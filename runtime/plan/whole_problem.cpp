#include "runtime/plan/whole_problem.hpp"

#include <fmt/core.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "planner/problem/problem_json.hpp"

namespace wefft {
namespace {

using Json = nlohmann::json;

std::string text_of(const Block& block) {
  return Json::array({block.box.lower, block.box.extent, block.strides, block.batch_stride}).dump();
}

void read(const std::string& text, Block& block) {
  std::tie(block.box.lower, block.box.extent, block.strides, block.batch_stride) =
      Json::parse(text).get<std::tuple<Extents, Extents, Extents, Index>>();
}

// Lists are too long for JSON.
std::string_view text_of(const std::vector<WaveVector>& list) {
  return {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(WaveVector)};
}

void read(const std::string& text, std::vector<WaveVector>& list) {
  list.resize(text.size() / sizeof(WaveVector));
  if (!list.empty()) std::memcpy(list.data(), text.data(), text.size());
}

template <class Part>
void gather(Team& team, std::vector<Part>& parts, std::string_view what) {
  team.require_same(fmt::format("gives {} {}", parts.size(), what), "let each give its own, or all ranks'");
  if (parts.size() != 1) return;
  const std::vector<std::string> texts = team.gather_texts(std::string(text_of(parts.front())));
  parts.resize(texts.size());
  for (std::size_t rank = 0; rank < texts.size(); ++rank) read(texts[rank], parts[rank]);
}

}  // namespace

std::optional<Problem> whole_problem(Team& team, const Problem& own) {
  const bool has_own_part = own.input.blocks.size() == 1 || own.output.blocks.size() == 1 ||
                            (own.sphere && own.sphere->wave_vectors.size() == 1);
  if (team.size() == 1 || !team.any(has_own_part)) return {};
  Problem problem = own;
  gather(team, problem.input.blocks, "input block(s)");
  gather(team, problem.output.blocks, "output block(s)");
  std::vector<std::vector<WaveVector>> none;
  gather(team, problem.sphere ? problem.sphere->wave_vectors : none, "list(s) of wave vectors");
  return problem;
}

void require_same_problem(Team& team, const Problem& problem) {
  std::string text = "has " + json_without_lists(problem).dump();
  if (problem.sphere && !problem.sphere->wave_vectors.empty()) {
    std::string hashes;
    for (const auto& list : problem.sphere->wave_vectors)
      hashes += fmt::format("{:x} ", std::hash<std::string_view>()(text_of(list)));
    text += fmt::format(" with wave vectors whose hash is {:x}", std::hash<std::string>()(hashes));
  }
  team.require_same(text, "give all the same problem and options");
}

}  // namespace wefft
