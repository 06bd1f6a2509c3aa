#include "bench/harness/row.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace wefft::bench {
namespace {

std::string cell(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "-";
}

std::string ratio_cell(double ms, std::optional<double> unit) { return unit ? cell(ms / *unit, 2) : "-"; }

nlohmann::json row_json(const Row& row) {
  if (!row.skipped.empty()) return {{"skipped", row.skipped}};
  nlohmann::json json = row.figures;
  json.update({{"ms", row.ms}, {"error", row.error}, {"right", row.is_right()}, {"steps", nlohmann::json::array()}});
  if (!row.transport.empty()) json["transport"] = row.transport;
  if (row.baseline_ms) json["baseline_ms"] = *row.baseline_ms;
  if (row.pass_ms) json["pass_ms"] = *row.pass_ms;
  for (const StepTime& step : row.steps) {
    json["steps"].push_back(
        {{"label", step.label}, {"ms", step.ms}, {"registers", step.registers}, {"spilled_bytes", step.spilled_bytes}});
  }
  return json;
}

}  // namespace

std::string table_header() {
  return fmt::format("{:<66}{:>10}{:>8}{:>13}{:>7}{:>9}\n", "case", "ms", "passes", "baseline ms", "ratio", "error");
}

std::string to_text(const Row& row) {
  if (!row.skipped.empty()) return fmt::format("{}\n    skipped: {}\n", row.name, row.skipped);
  std::string text = fmt::format("{:<66}{:>10.4f}{:>8}{:>13}{:>7}{:>9.1e}{}\n", row.name, row.ms,
                                 ratio_cell(row.ms, row.pass_ms), cell(row.baseline_ms, 4),
                                 ratio_cell(row.ms, row.baseline_ms), row.error, row.is_right() ? "" : "  WRONG");
  for (const StepTime& step : row.steps) {
    text += fmt::format("    {:<62}{:>10.4f}{:>8}", step.label, step.ms, ratio_cell(step.ms, row.pass_ms));
    text += step.registers == 0
                ? "\n"
                : fmt::format("   {} registers, {} bytes spilled\n", step.registers, step.spilled_bytes);
  }
  std::string figures;
  for (const auto& [name, value] : row.figures)
    figures += fmt::format("{}{} {:.4g}", figures.empty() ? "    " : ", ", name, value);
  return figures.empty() ? text : text + figures + "\n";
}

std::string model_summary(const std::vector<Row>& rows) {
  std::vector<double> errors;
  for (const Row& row : rows) {
    const auto modelled = row.figures.find("modelled_ms");
    if (modelled != row.figures.end()) errors.push_back(100 * std::abs(modelled->second - row.ms) / row.ms);
  }
  if (errors.size() < 2) return {};
  std::sort(errors.begin(), errors.end());
  return fmt::format("cost model: median error {:.1f}%, worst {:.1f}%, of {} rows\n",
                     (errors[(errors.size() - 1) / 2] + errors[errors.size() / 2]) / 2, errors.back(), errors.size());
}

std::string to_json(const std::vector<Row>& rows, const std::string& device) {
  std::string text;
  for (const Row& row : rows) {
    nlohmann::json json = row_json(row);
    json.update({{"case", row.name}, {"device", device}});
    text += (text.empty() ? "" : ",\n") + json.dump();
  }
  return "[\n" + text + "\n]\n";
}

}  // namespace wefft::bench
