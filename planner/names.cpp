#include "planner/names.hpp"

namespace wefft {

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
  std::string text = fmt::format("{} {} {}", crossed(problem.shape), kinds, name_of(problem.precision));
  if (problem.batch != 1) text += fmt::format(", batch {}", problem.batch);
  if (problem.in_place) text += ", in place";
  if (problem.wire != Wire::full) text += fmt::format(", {} wire", name_of(problem.wire));
  return text;
}

}  // namespace wefft
