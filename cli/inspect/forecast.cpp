#include "cli/inspect/forecast.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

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

Forecast make_forecast(const Blueprint& blueprint, const Program& program, const MachineFile& file,
                       const Choices& fixed) {
  return {modelled_ms(blueprint, program.direction), modelled_steps(blueprint, program),
          modelled_scaling(blueprint, file, fixed, program.direction)};
}

std::string to_text(const Forecast& forecast, const Machine& machine, const Program& program) {
  // The name is quoted as JSON, so that it cannot hold a terminal's control characters.
  const std::string name = machine.name.empty() ? "this machine file" : nlohmann::json(machine.name).dump();
  std::string text = fmt::format("Modelled, not measured, for {}\n{:>6}  {:<50}{:>10}{:>10}{:>10}\n", name, "step", "",
                                 "start ms", "end ms", "ms");
  for (int index = 0; index < count(forecast.steps); ++index) {
    const ModelledSpan& span = forecast.steps[index];
    text += fmt::format("{:>6}  {:<50}{:>10.3f}{:>10.3f}{:>10.3f}\n", index, title_of(program.steps[index]),
                        span.start_ms, span.end_ms, span.end_ms - span.start_ms);
  }
  text += fmt::format("{:>6}  {:<70}{:>10.3f}\n", "total", "on the slowest rank", forecast.ms);
  const auto title = [&](std::string_view kind) {
    return fmt::format("Modelled {} scaling, on nodes of {}", kind, forecast.scaling.gpus_per_node);
  };
  return text + scaling_table(title("strong"), forecast.scaling.strong) +
         scaling_table(title("weak"), forecast.scaling.weak);
}

std::string to_json(const Forecast& forecast, const Machine& machine, const Program& program) {
  nlohmann::ordered_json steps = nlohmann::ordered_json::array();
  for (int index = 0; index < count(forecast.steps); ++index) {
    const ModelledSpan& span = forecast.steps[index];
    steps.push_back({{"label", title_of(program.steps[index])}, {"start_ms", span.start_ms}, {"end_ms", span.end_ms}});
  }
  return nlohmann::ordered_json{{"machine", machine.name},
                                {"ms", forecast.ms},
                                {"steps", steps},
                                {"gpus_per_node", forecast.scaling.gpus_per_node},
                                {"strong_scaling", scaling_json(forecast.scaling.strong)},
                                {"weak_scaling", scaling_json(forecast.scaling.weak)}}
      .dump();
}

}  // namespace wefft
