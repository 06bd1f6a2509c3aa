#include "cli/tune/tuning_sweep_results.hpp"

#include <fmt/ranges.h>

#include <filesystem>

#include "cli/job/output_file.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/problem_json.hpp"

namespace wefft::cli {
namespace {

constexpr int kResultsFormatVersion = 1;

void read_progress(const nlohmann::json& entry, TuningSweepCase& one) {
  one.interruptions = entry.at("interruptions");
  if (entry.at("status") == "tuned" || entry.at("status") == "unsearched") one.record = record_from_json(entry);
}

// A spreadsheet would run text that starts like a formula.
std::string csv_text(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_formula = first != std::string_view::npos && text.find_first_of("=+-@") == first;
  std::string cell = is_formula ? "'" : "";
  for (char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",;\"\t\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

std::string csv_number(std::optional<double> number) { return number ? fmt::format("{:.6g}", *number) : ""; }

constexpr std::array kRecordColumns{"default_ms", "tuned_ms",    "gain_percent", "winner",
                                    "grid",       "transport",   "candidates",   "failed_candidates",
                                    "pruned",     "tiles_timed", "seconds",      "saved_to"};

std::array<std::string, kRecordColumns.size()> record_cells(const std::optional<TuningRecord>& record) {
  if (!record) return {};
  return {csv_number(record->default_ms),
          csv_number(record->ms),
          csv_number(record->gain_percent()),
          csv_text(record->candidates[record->winner].name),
          shape_text(record->choices.grid),
          csv_text(name_of(record->choices.transport)),
          std::to_string(record->candidates.size()),
          std::to_string(record->failed_candidates()),
          std::to_string(record->pruned),
          std::to_string(record->tiles_timed),
          csv_number(record->seconds),
          csv_text(record->saved_to)};
}

}  // namespace

std::string_view TuningSweepCase::status() const {
  if (record) return record->has_searched ? "tuned" : "unsearched";
  if (!failure.empty()) return "failed";
  return interruptions > 0 ? "interrupted" : "waiting";
}

std::string TuningSweepCase::name() const { return fmt::format("{} on {}", summary(problem), counted(ranks, "rank")); }

nlohmann::ordered_json case_to_json(const TuningSweepCase& one) {
  nlohmann::ordered_json json{{"problem", nlohmann::ordered_json::parse(to_json(one.problem))},
                              {"ranks", one.ranks},
                              {"context", one.context},
                              {"budget", one.budget},
                              {"status", one.status()}};
  if (one.record) json.update(record_to_json(*one.record));
  if (!one.failure.empty()) json["failure"] = one.failure;
  return json;
}

TuningSweepResults::TuningSweepResults(std::string path) : path_(std::move(path)) {
  if (!std::filesystem::exists(path_)) return;
  const File file = File::for_reading(path_);
  std::string text(file.size(), '\0');
  file.read_at(0, std::as_writable_bytes(std::span(text)));
  const auto refuse = [&](const std::exception& error) {
    fail<BadRequest>(
        "'{}' does not hold a tuning sweep's results ({:.200}); delete it to start again, or give -o another name",
        path_, error.what());
  };
  try {
    const auto json = nlohmann::ordered_json::parse(text);
    if (json.at("version") != kResultsFormatVersion) fail<BadRequest>("its version is not {}", kResultsFormatVersion);
    for (const nlohmann::ordered_json& entry : json.at("cases")) {
      TuningSweepCase readable;
      read_progress(entry, readable);
      entries_[entry.at("key")] = entry;
    }
  } catch (const nlohmann::json::exception& error) {
    refuse(error);
  } catch (const BadRequest& error) {
    refuse(error);
  }
}

void TuningSweepResults::recall(TuningSweepCase& one) const {
  if (entries_.contains(one.key)) read_progress(entries_.at(one.key), one);
}

void TuningSweepResults::save(const std::vector<TuningSweepCase>& cases) {
  for (const TuningSweepCase& one : cases) {
    if (one.status() == "waiting") continue;
    entries_[one.key] = {{"key", one.key}, {"interruptions", one.interruptions}};
    entries_[one.key].update(case_to_json(one));
  }
  nlohmann::ordered_json json{{"version", kResultsFormatVersion}, {"cases", nlohmann::ordered_json::array()}};
  for (const auto& entry : entries_) json["cases"].push_back(entry.second);
  write_output(path_, json_text(json));
}

std::string tuning_sweep_to_csv(const std::vector<TuningSweepCase>& cases) {
  std::string text =
      fmt::format("shape,kind,precision,batch,ranks,status,{},context,failure\r\n", fmt::join(kRecordColumns, ","));
  for (const TuningSweepCase& one : cases) {
    std::vector<std::string_view> kinds;
    for (Kind kind : one.problem.kind.list) kinds.push_back(name_of(kind));
    text += fmt::format("{},{},{},{},{},{},{},{},{}\r\n", shape_text(one.problem.shape),
                        csv_text(fmt::to_string(fmt::join(kinds, ","))), name_of(one.problem.precision),
                        one.problem.batch, one.ranks, one.status(), fmt::join(record_cells(one.record), ","),
                        csv_text(one.context), csv_text(one.failure));
  }
  return text;
}

}  // namespace wefft::cli
