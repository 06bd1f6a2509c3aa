// One measured case, and how rows are printed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wefft::bench {

constexpr double kMegabyte = 1e6;

/// Whether a plan is called for each execution, or captured once into a graph of the caller's, as the baseline is.
enum class Launch { direct, replayed };

struct StepTime {
  std::string label;
  /// The time of all its chunks: on all ranks at once in a local context, and otherwise on the slowest.
  double ms = 0;
  /// These two are 0 unless the step is a generated kernel.
  int registers = 0;
  int spilled_bytes = 0;
};

struct Row {
  std::string name;
  /// Why nothing was measured, if so.
  std::string skipped = {};
  /// The transport that the planner settled on.
  std::string transport = {};
  double ms = 0;
  std::optional<double> baseline_ms = {};
  /// The time of a plain copy of the array.
  std::optional<double> pass_ms = {};
  /// Relative L2 error against the reference, and the most that it may be.
  double error = 0;
  double tolerance = 0;
  std::vector<StepTime> steps = {};
  /// Whatever else the case measures, by name.
  std::map<std::string, double> figures = {};

  bool is_right() const { return error <= tolerance; }
};

std::string table_header();
std::string to_text(const Row& row);
/// Gives the median of |modelled - measured| / measured. It is empty unless several rows have a modelled time.
std::string model_summary(const std::vector<Row>& rows);
std::string to_json(const std::vector<Row>& rows, const std::string& device);

}  // namespace wefft::bench
