// A tuning sweep's cases and their results, and the file from which it resumes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/tune/tuning_record.hpp"

namespace wefft::cli {

struct TuningSweepCase {
  Problem problem;
  int ranks = 1;
  /// The context, as `Context::describe` gives it.
  std::string context = {};
  double budget = 0;
  /// Two cases have the same key only if the result of one holds for the other.
  std::string key = {};

  /// The number of runs that began this case and did not finish it.
  int interruptions = 0;
  /// The record and the failure are both empty until the case has ended.
  std::optional<TuningRecord> record = {};
  std::string failure = {};

  /// Returns "tuned", "unsearched", "failed", "interrupted" or "waiting".
  std::string_view status() const;
  /// Returns a name such as "64x48x32 r2c f64 on 4 ranks".
  std::string name() const;
};

nlohmann::ordered_json case_to_json(const TuningSweepCase& one);

/// Keeps the cases of earlier runs too, so that a run with other lists or flags loses nothing.
class TuningSweepResults {
 public:
  /// Reads the file, if there is one. Throws `BadRequest` if it holds anything else.
  explicit TuningSweepResults(std::string path);

  /// Gives the case what earlier runs found. A case that failed gets another try.
  void recall(TuningSweepCase& one) const;
  void save(const std::vector<TuningSweepCase>& cases);

 private:
  std::string path_;
  /// The file's cases, by their keys.
  std::map<std::string, nlohmann::ordered_json> entries_;
};

/// Writes one row for each case.
std::string tuning_sweep_to_csv(const std::vector<TuningSweepCase>& cases);

}  // namespace wefft::cli
