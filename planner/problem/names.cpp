#include "planner/problem/names.hpp"
#include "planner/base/match.hpp"
#include "planner/problem/halo_problem.hpp"

#include <algorithm>

namespace wefft {

std::string element_text(const Element& element) {
  if (element.is_short) return "16 bits";
  return fmt::format("{} {}", element.is_complex ? "complex" : "real",
                     element.wire == Wire::full ? name_of(element.precision)
                     : element.is_f16           ? "f16"
                                                : name_of(element.wire));
}

std::string readable_bytes(Index bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; amount >= 1024; amount /= 1024) ++prefix;
  return fmt::format("{:.2f} {}iB", amount, *prefix);
}

std::string summary(const Problem& problem) {
  std::string kinds;
  for (Kind kind : problem.kind.list) kinds += (kinds.empty() ? "" : ",") + std::string(name_of(kind));
  if (is_halo(problem) || std::ranges::count(problem.kind.list, Kind::none) == count(problem.kind.list)) {
    kinds = is_halo(problem) ? "halo" : "reshape";
  }
  const std::string element = problem.element_bytes != 0 ? fmt::format("of {}-byte elements", problem.element_bytes)
                                                         : std::string(name_of(problem.precision));
  std::string text = fmt::format("{} {} {}", shape_text(problem.shape), kinds, element);
  if (problem.numbers != Numbers::automatic) text += fmt::format(", {}", name_of(problem.numbers));
  if (!problem.padded_shape.empty()) text += fmt::format(", padded to {}", shape_text(problem.padded_shape));
  for (int axis = 0; axis < count(problem.pad.list); ++axis) {
    text += fmt::format("{}{}", axis == 0 ? ", padded by " : ",", problem.pad.list[axis]);
  }
  const bool is_padded = !problem.padded_shape.empty() || !problem.pad.list.empty();
  if (is_padded && problem.pad_in == PadIn::real_space) text += " in real space";
  if (problem.sphere) text += ", sphere";
  for (const PipelineStage& stage : problem.pipeline) {
    text += &stage == problem.pipeline.data() ? ", pipeline " : " > ";
    text += match(
        stage, [](const Operator& user) -> std::string_view { return user.name; },
        [](OneOf<Direction, Ghosts> auto word) { return name_of(word); });
  }
  if (problem.batch != 1) text += fmt::format(", batch {}", problem.batch);
  if (problem.adjoint) text += ", adjoint";
  if (problem.input_format != Format::full) text += fmt::format(", {} input", name_of(problem.input_format));
  if (problem.in_place) text += ", in place";
  if (problem.wire != Wire::full) text += fmt::format(", {} wire", name_of(problem.wire));
  return text;
}

}  // namespace wefft
