#include "runtime/whole_problem.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace wefft {
namespace {

using Json = nlohmann::json;

Json as_json(const Block& block) {
  return Json::array({block.box.lower, block.box.extent, block.strides, block.batch_stride});
}
Json as_json(const std::vector<WaveVector>& list) { return list; }

void read(const Json& json, Block& block) {
  json[0].get_to(block.box.lower);
  json[1].get_to(block.box.extent);
  json[2].get_to(block.strides);
  json[3].get_to(block.batch_stride);
}
void read(const Json& json, std::vector<WaveVector>& list) { json.get_to(list); }

template <class Part>
void gather(Team& team, std::vector<Part>& parts, std::string_view what) {
  team.require_same(fmt::format("gives {} {}", parts.size(), what), "let each give its own, or all ranks'");
  if (parts.size() != 1) return;
  const std::vector<std::string> texts = team.gather_texts(as_json(parts.front()).dump());
  parts.resize(texts.size());
  for (std::size_t rank = 0; rank < texts.size(); ++rank) read(Json::parse(texts[rank]), parts[rank]);
}

}  // namespace

std::optional<Problem> whole_problem(Team& team, const Problem& own) {
  const bool has_own_part = own.input.blocks.size() == 1 || own.output.blocks.size() == 1 ||
                            (own.sphere && own.sphere->wave_vectors.size() == 1);
  if (team.size() == 1 || team.minimum(has_own_part ? 0 : 1) == 1) return {};
  Problem problem = own;
  gather(team, problem.input.blocks, "input block(s)");
  gather(team, problem.output.blocks, "output block(s)");
  std::vector<std::vector<WaveVector>> none;
  gather(team, problem.sphere ? problem.sphere->wave_vectors : none, "list(s) of wave vectors");
  return problem;
}

}  // namespace wefft
