// What one tuning found, as plain data that can be printed, kept in a file and read again.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cli/job/counted.hpp"
#include "runtime/tuning/tuner.hpp"

namespace wefft::cli {

struct StepShare {
  Direction direction = Direction::forward;
  std::string label;
  /// The time of all its chunks together, on the slowest rank. Steps may overlap.
  double ms = 0;
};

/// Times are of a forward and a backward transform, on the slowest rank.
struct TuningRecord {
  struct Candidate {
    std::string name;
    double modelled_ms = 0;
    /// The measured time, which means nothing if the candidate failed.
    double ms = 0;
    std::string failure = {};

    bool is_default() const { return name == "default"; }
  };

  /// The candidates are in the order in which they were timed.
  std::vector<Candidate> candidates = {};
  int pruned = 0;
  int tiles_timed = 0;
  /// The winner's index in `candidates`.
  int winner = 0;
  Choices choices = {};
  double ms = 0;
  /// The default plan's time, unless that plan failed.
  std::optional<double> default_ms = {};
  std::vector<StepShare> steps = {};
  double seconds = 0;
  int resumed = 0;
  std::string saved_to = {};
  /// False if the budget left time for nothing but the default, which is then not saved.
  bool has_searched = true;
  /// The time of the best plan with the default's boxes, if the winner has others. Callers who fix no grid get that
  /// plan.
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
/// Indents the JSON, and ends it with a newline.
std::string json_text(const nlohmann::ordered_json& json);

/// Lists the candidates, the winner and its steps, for people to read.
std::string record_to_text(const TuningRecord& record);
/// Returns a line such as "0.812 ms (grid 4x2), 9.1% less than the default's 0.893 ms".
std::string outcome_line(const TuningRecord& record);

/// Cuts a message down to one line, since a compiler's can go on for pages.
std::string brief_failure(const std::string& message);
/// Writes a time with at least three significant digits, and no exponent.
std::string readable_ms(double ms);

}  // namespace wefft::cli
