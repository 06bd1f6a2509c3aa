// What one tuning found, as plain data that can be printed, kept in a file and read again.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "runtime/tuning/tuner.hpp"

namespace wefft::cli {

/// Times are of a forward and a backward transform, on the slowest rank.
struct TuningRecord {
  struct Candidate {
    std::string name;
    double modelled_ms = 0;
    /// Means nothing if it failed.
    double ms = 0;
    std::string failure = {};

    bool is_default() const { return name == "default"; }
  };

  /// In the order in which they were timed.
  std::vector<Candidate> candidates = {};
  int pruned = 0;
  int tiles_timed = 0;
  /// Its place in `candidates`.
  int winner = 0;
  Choices choices = {};
  double ms = 0;
  /// Empty if the default plan failed.
  std::optional<double> default_ms = {};
  std::vector<StepShare> steps = {};
  double seconds = 0;
  int resumed = 0;
  std::string saved_to = {};
  /// False if the budget left time for nothing but the default, which is then not saved.
  bool has_searched = true;
  /// If the winner has other boxes than the default: the time of the plan that callers get who leave the grid open.
  std::optional<double> same_boxes_ms = {};

  /// The share of the default's time that the winner saves.
  std::optional<double> gain_percent() const;
  /// The sum of the steps, which is more than `ms` if they overlap.
  double steps_ms() const;
  int failed_candidates() const;
};

TuningRecord record_of(const TuningReport& report);

nlohmann::ordered_json record_to_json(const TuningRecord& record);
/// Throws `nlohmann::json::exception` or `BadRequest`.
TuningRecord record_from_json(const nlohmann::json& json);
/// Indented, and with a newline at its end.
std::string json_text(const nlohmann::ordered_json& json);

/// The candidates, the winner and its steps, for people.
std::string record_to_text(const TuningRecord& record);
/// Such as "0.812 ms (grid 4x2), 9.1% less than the default's 0.893 ms".
std::string outcome_line(const TuningRecord& record);

/// The start of a message, on one line. A compiler's goes on for pages.
std::string brief_failure(const std::string& message);
/// With at least three significant digits, and no exponent.
std::string readable_ms(double ms);
/// Such as "1 rank" and "2 ranks".
std::string counted(long number, std::string_view noun);

}  // namespace wefft::cli
