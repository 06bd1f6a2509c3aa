// A sweep's cases and their results, and the file from which it resumes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/tune/tuning_record.hpp"

namespace wefft::cli {

struct SweepCase {
  Problem problem;
  int ranks = 1;
  /// As `Context::describe` gives it.
  std::string context = {};
  double budget = 0;
  /// Equal only for cases whose results can stand for each other.
  std::string key = {};

  /// The runs that began it and did not see it end.
  int interruptions = 0;
  /// Both are empty until it has ended.
  std::optional<TuningRecord> record = {};
  std::string failure = {};

  /// "tuned", "unsearched", "failed", "interrupted" or "waiting".
  std::string_view status() const;
  /// Such as "64x48x32 r2c f64 on 4 ranks".
  std::string name() const;
};

nlohmann::ordered_json case_to_json(const SweepCase& one);

/// Keeps the cases of earlier runs too, so that a run with other lists or flags loses nothing.
class SweepResults {
 public:
  /// Reads the file, if there is one. Throws `BadRequest` if it holds anything else.
  explicit SweepResults(std::string path);

  /// Gives the case what earlier runs found. One that failed gets another try.
  void recall(SweepCase& one) const;
  void save(const std::vector<SweepCase>& cases);

 private:
  std::string path_;
  /// By key.
  std::map<std::string, nlohmann::ordered_json> entries_;
};

/// One row for each case.
std::string sweep_to_csv(const std::vector<SweepCase>& cases);

}  // namespace wefft::cli
