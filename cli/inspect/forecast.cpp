#include "cli/inspect/forecast.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "planner/model/time_model.hpp"
#include "planner/print/program_printer.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

std::string scaling_table(std::string_view title, const std::vector<ScalingRow>& rows) {
  if (rows.empty()) return {};
  std::string text = fmt::format("\n{}\n{:>6}  {:<20}{:<10}{:<11}{:>12}{:>13}{:>12}\n", title, "GPUs", "shape", "grid",
                                 "transport", "per GPU", "modelled ms", "efficiency");
  for (const ScalingRow& row : rows) {
    text += fmt::format("{:>6}  {:<19} ", row.gpus, shape_text(row.shape));
    text += row.obstacle.empty()
                ? fmt::format("{:<9} {:<11}{:>12}{:>13.3f}{:>11.0f}%\n", shape_text(row.grid), name_of(row.transport),
                              readable_bytes(row.bytes_per_gpu), row.ms, 100 * row.efficiency)
                : fmt::format("no plan: {}\n", row.obstacle);
  }
  return text;
}

nlohmann::ordered_json scaling_json(const std::vector<ScalingRow>& rows) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const ScalingRow& row : rows) {
    nlohmann::ordered_json json{{"gpus", row.gpus}, {"shape", row.shape}};
    if (row.obstacle.empty()) {
      json.update({{"grid", row.grid},
                   {"transport", name_of(row.transport)},
                   {"bytes_per_gpu", row.bytes_per_gpu},
                   {"ms", row.ms},
                   {"efficiency", row.efficiency}});
    } else {
      json["no_plan"] = row.obstacle;
    }
    list.push_back(std::move(json));
  }
  return list;
}

}  // namespace

std::string forecast_text(const Blueprint& blueprint, const Program& program, const Scaling& scaling) {
  const Machine& machine = blueprint.machine;
  // The name is quoted as JSON, so that it cannot hold a terminal's control characters.
  const std::string name = machine.name.empty() ? "this machine file" : nlohmann::json(machine.name).dump();
  std::string text = fmt::format("Modelled, not measured, for {}\n{:>6}  {:<50}{:>10}{:>10}{:>10}\n", name, "step", "",
                                 "start ms", "end ms", "ms");
  for (int index = 0; const ModelledSpan& span : modelled_steps(blueprint, program)) {
    text += fmt::format("{:>6}  {:<50}{:>10.3f}{:>10.3f}{:>10.3f}\n", index, title_of(program.steps[index]),
                        span.start_ms, span.end_ms, span.end_ms - span.start_ms);
    ++index;
  }
  text += fmt::format("{:>6}  {:<70}{:>10.3f}\n", "total", "on the slowest rank",
                      modelled_ms(blueprint, program.direction));
  const auto title = [&](std::string_view kind) {
    return fmt::format("Modelled {} scaling, on nodes of {}", kind, scaling.gpus_per_node);
  };
  return text + scaling_table(title("strong"), scaling.strong) + scaling_table(title("weak"), scaling.weak);
}

std::string forecast_json(const Blueprint& blueprint, const Program& program, const Scaling& scaling) {
  nlohmann::ordered_json steps = nlohmann::ordered_json::array();
  for (const ModelledSpan& span : modelled_steps(blueprint, program)) {
    steps.push_back(
        {{"label", title_of(program.steps[steps.size()])}, {"start_ms", span.start_ms}, {"end_ms", span.end_ms}});
  }
  return nlohmann::ordered_json{{"machine", blueprint.machine.name},
                                {"ms", modelled_ms(blueprint, program.direction)},
                                {"steps", steps},
                                {"gpus_per_node", scaling.gpus_per_node},
                                {"strong_scaling", scaling_json(scaling.strong)},
                                {"weak_scaling", scaling_json(scaling.weak)}}
      .dump();
}

}  // namespace wefft
