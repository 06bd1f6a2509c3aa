#include "bench/row.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace wefft::bench {

std::string table_header() {
  return fmt::format("{:<54}{:>10}{:>8}{:>13}{:>7}{:>9}\n", "case", "ms", "passes", "baseline ms", "ratio", "error");
}

std::string to_text(const Row& row) {
  std::string text =
      fmt::format("{:<54}{:>10.4f}{:>8.2f}{:>13.4f}{:>7.2f}{:>9.1e}{}\n", row.name, row.ms, row.ms / row.pass_ms,
                  row.baseline_ms, row.ratio(), row.error, row.is_right() ? "" : "  WRONG");
  for (const StepTime& step : row.steps) {
    text += fmt::format("    {:<50}{:>10.4f}{:>8.2f}", step.label, step.ms, step.ms / row.pass_ms);
    text += step.registers == 0
                ? "\n"
                : fmt::format("   {} registers, {} bytes spilled\n", step.registers, step.spilled_bytes);
  }
  std::string figures;
  for (const auto& [name, value] : row.figures)
    figures += fmt::format("{}{} {:.4g}", figures.empty() ? "    " : ", ", name, value);
  return figures.empty() ? text : text + figures + "\n";
}

std::string to_json(const std::vector<Row>& rows, const std::string& device) {
  std::string text;
  for (const Row& row : rows) {
    nlohmann::json json = row.figures;
    json.update({{"case", row.name},
                 {"device", device},
                 {"ms", row.ms},
                 {"baseline_ms", row.baseline_ms},
                 {"pass_ms", row.pass_ms},
                 {"error", row.error},
                 {"steps", nlohmann::json::array()}});
    for (const StepTime& step : row.steps) {
      json["steps"].push_back({{"label", step.label},
                               {"ms", step.ms},
                               {"registers", step.registers},
                               {"spilled_bytes", step.spilled_bytes}});
    }
    text += (text.empty() ? "" : ",\n") + json.dump();
  }
  return "[\n" + text + "\n]\n";
}

}  // namespace wefft::bench
