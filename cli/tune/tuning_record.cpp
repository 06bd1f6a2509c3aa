#include "cli/tune/tuning_record.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"

namespace wefft::cli {
namespace {

using OrderedJson = nlohmann::ordered_json;

OrderedJson number_or_null(std::optional<double> number) { return number ? OrderedJson(*number) : OrderedJson(); }

std::string candidates_text(const TuningRecord& record) {
  std::string text = fmt::format("  {:>11}  {:>11}  candidate\n", "modelled ms", "measured ms");
  for (int index = 0; index < count(record.candidates); ++index) {
    const TuningRecord::Candidate& candidate = record.candidates[index];
    const bool ran = candidate.failure.empty();
    text +=
        fmt::format("{} {:>11}  {:>11}  {}{}\n", index == record.winner ? '*' : ' ', readable_ms(candidate.modelled_ms),
                    ran ? readable_ms(candidate.ms) : "failed", candidate.name, ran ? "" : ": " + candidate.failure);
  }
  return text + fmt::format("{} timed whole, {} pruned by the model, {} timed alone\n",
                            counted(count(record.candidates), "plan"), record.pruned,
                            counted(record.tiles_timed, "tile"));
}

std::string steps_text(const TuningRecord& record) {
  std::string text = "where the winner's time goes (steps may overlap)\n";
  const double total = record.steps_ms();
  for (const StepShare& step : record.steps) {
    text += fmt::format("  {:8}  {:>9} ms  {:3.0f}%  {}\n", name_of(step.direction), readable_ms(step.ms),
                        total > 0 ? 100 * step.ms / total : 0, step.label);
  }
  return text;
}

}  // namespace

std::optional<double> TuningRecord::gain_percent() const {
  return default_ms ? std::optional(100 * (1 - ms / *default_ms)) : std::nullopt;
}

double TuningRecord::steps_ms() const {
  double total = 0;
  for (const StepShare& step : steps) total += step.ms;
  return total;
}

int TuningRecord::failed_candidates() const {
  return static_cast<int>(
      std::ranges::count_if(candidates, [](const Candidate& candidate) { return !candidate.failure.empty(); }));
}

TuningRecord record_of(const TuningReport& report) {
  TuningRecord record{.pruned = report.pruned,
                      .tiles_timed = report.tiles_timed,
                      .choices = report.winner.choices,
                      .ms = report.ms,
                      .seconds = report.seconds,
                      .resumed = report.resumed,
                      .saved_to = report.saved_to,
                      .has_searched = report.has_searched()};
  if (report.best_in_same_boxes) record.same_boxes_ms = report.best_in_same_boxes->ms;
  if (std::isfinite(report.default_ms) && report.default_ms > 0) record.default_ms = report.default_ms;
  const std::string winning = to_json(report.winner.choices);
  for (const Candidate& candidate : report.candidates) {
    if (to_json(candidate.plan.choices) == winning) record.winner = count(record.candidates);
    record.candidates.push_back(
        {candidate.name, candidate.modelled_ms, candidate.ms, brief_failure(candidate.failure)});
  }
  return record;
}

OrderedJson record_to_json(const TuningRecord& record) {
  OrderedJson candidates = OrderedJson::array();
  for (const TuningRecord::Candidate& candidate : record.candidates) {
    const bool ran = candidate.failure.empty();
    candidates.push_back({{"name", candidate.name},
                          {"modelled_ms", candidate.modelled_ms},
                          {"ms", ran ? OrderedJson(candidate.ms) : OrderedJson()},
                          {"failure", ran ? OrderedJson() : OrderedJson(candidate.failure)}});
  }
  OrderedJson steps = OrderedJson::array();
  for (const StepShare& step : record.steps) {
    steps.push_back({{"direction", name_of(step.direction)}, {"label", step.label}, {"ms", step.ms}});
  }
  return {{"candidates", candidates},
          {"pruned", record.pruned},
          {"tiles_timed", record.tiles_timed},
          {"winner", record.winner},
          {"default_ms", number_or_null(record.default_ms)},
          {"ms", record.ms},
          {"gain_percent", number_or_null(record.gain_percent())},
          {"choices", OrderedJson::parse(to_json(record.choices))},
          {"searched", record.has_searched},
          {"same_boxes_ms", number_or_null(record.same_boxes_ms)},
          {"steps", steps},
          {"seconds", record.seconds},
          {"resumed", record.resumed},
          {"saved_to", record.saved_to.empty() ? OrderedJson() : OrderedJson(record.saved_to)}};
}

TuningRecord record_from_json(const nlohmann::json& json) {
  TuningRecord record{.pruned = json.at("pruned"),
                      .tiles_timed = json.at("tiles_timed"),
                      .winner = json.at("winner"),
                      .choices = parse_choices(json.at("choices").dump()),
                      .ms = json.at("ms"),
                      .seconds = json.at("seconds"),
                      .resumed = json.at("resumed")};
  if (!json.at("default_ms").is_null()) record.default_ms = json.at("default_ms").get<double>();
  if (!json.at("saved_to").is_null()) record.saved_to = json.at("saved_to");
  for (const nlohmann::json& item : json.at("candidates")) {
    const bool ran = item.at("failure").is_null();
    record.candidates.push_back({item.at("name"), item.at("modelled_ms"), ran ? item.at("ms").get<double>() : 0,
                                 ran ? "" : item.at("failure").get<std::string>()});
  }
  record.has_searched = json.value("searched", true);
  if (const auto ms = json.value("same_boxes_ms", nlohmann::json()); !ms.is_null())
    record.same_boxes_ms = ms.get<double>();
  for (const nlohmann::json& item : json.at("steps")) {
    record.steps.push_back(
        {parse_name<Direction>(item.at("direction").get<std::string>()), item.at("label"), item.at("ms")});
  }
  if (record.winner < 0 || record.winner >= count(record.candidates)) {
    fail<BadRequest>("the winner is number {} of {}", record.winner, counted(count(record.candidates), "candidate"));
  }
  return record;
}

std::string json_text(const OrderedJson& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/false, OrderedJson::error_handler_t::replace) + '\n';
}

std::string record_to_text(const TuningRecord& record) {
  std::string text = fmt::format("{}\n{}\nwinner: {}\ntook {:.1f} s", candidates_text(record), steps_text(record),
                                 outcome_line(record), record.seconds);
  if (record.resumed > 0) {
    text += fmt::format(", and resumed from {} of a run that was cut short", counted(record.resumed, "measurement"));
  }
  if (record.same_boxes_ms) {
    text += fmt::format(
        "\nThe winner has other boxes than the default, so a plan takes it only if its choices set the grid to "
        "[{}].\nOther plans get the best one with the default's boxes, at {} ms",
        fmt::join(record.choices.grid, ", "), readable_ms(*record.same_boxes_ms));
  }
  return text + (record.saved_to.empty() ? "\nnot saved\n" : fmt::format("\nsaved to {}\n", record.saved_to));
}

std::string outcome_line(const TuningRecord& record) {
  const std::string winner = fmt::format("{} ms ({})", readable_ms(record.ms), record.candidates[record.winner].name);
  const std::optional<double> gain = record.gain_percent();
  if (!gain) return winner + "; the default failed";
  if (!record.has_searched) return winner + "; the budget ended before any search, so raise it";
  if (*gain == 0) return winner + "; no other was clearly faster";
  return fmt::format("{}, {:.1f}% {} than the default's {} ms", winner, std::abs(*gain), *gain > 0 ? "less" : "more",
                     readable_ms(record.default_ms.value_or(0)));
}

std::string brief_failure(const std::string& message) {
  constexpr std::size_t kLongest = 400;
  std::istringstream words(message);
  std::string brief;
  for (std::string word; words >> word;) {
    if (brief.size() > kLongest) return brief + " ...";
    brief += (brief.empty() ? "" : " ") + word;
  }
  return brief;
}

std::string readable_ms(double ms) {
  const int decimals = ms > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(ms))), 1, 6) : 0;
  return fmt::format("{:.{}f}", ms, decimals);
}

}  // namespace wefft::cli
