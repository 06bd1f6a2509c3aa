#include "runtime/tuning/saved_plans.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <sstream>

#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

// Returns the tunings for `fixed`, and those of searches that also kept the usual grid. The fastest come first.
std::vector<const Tuning*> tunings_on_any_grid(const std::vector<Tuning>& tunings, const TuningKey& key, Choices fixed,
                                               const std::vector<int>& usual_grid) {
  std::vector<const Tuning*> found = tunings_for(tunings, key, fixed);
  fixed.grid = usual_grid;
  for (const Tuning* tuning : tunings_for(tunings, key, fixed)) {
    if (std::ranges::count(found, tuning) == 0) found.push_back(tuning);
  }
  std::ranges::stable_sort(found, {}, &Tuning::ms);
  return found;
}

constexpr std::string_view kFasterGrid = "a tuning found the grid";

std::string note_on_grid(const std::vector<int>& grid, double ms) {
  return fmt::format(
      "{} {} faster, at {:.3g} ms. Its boxes differ, so a plan takes it only if its choices set the grid to [{}]",
      kFasterGrid, shape_text(grid), ms, fmt::join(grid, ", "));
}

std::string note_on_search(double budget) {
  const std::string note = "the choices are those of a saved tuning";
  if (budget == 0) return note + ", which may have timed only the default";
  return std::isinf(budget) ? note : fmt::format("{}, whose search ended with its budget of {:g} s", note, budget);
}

}  // namespace

std::vector<Tuning>& tunings_of(detail::ContextState& context) {
  if (!context.tunings)
    context.tunings = TuningFolder().read([&](const std::string& damage) { context.team.watchdog().log(damage); });
  return *context.tunings;
}

Blueprint plan_from(const SearchResult& result, const Blueprint& usual, std::chrono::duration<double> budget) {
  const bool moves_boxes = !have_same_boxes(result.winner, usual);
  Blueprint plan = !moves_boxes ? result.winner : result.best_in_same_boxes ? result.best_in_same_boxes->plan : usual;
  plan.notes = usual.notes;
  plan.most_workspace_bytes = usual.most_workspace_bytes;
  if (!result.has_searched()) {
    plan.notes.push_back(
        fmt::format("the tuning's budget of {:g} s ended once the default was timed, so nothing was searched or saved",
                    budget.count()));
    return plan;
  }
  // What an earlier tuning found is out of date.
  std::erase_if(plan.notes, [](const std::string& note) { return note.starts_with(kFasterGrid); });
  if (moves_boxes) plan.notes.push_back(note_on_grid(result.winner.choices.grid, result.ms));
  return plan;
}

std::vector<SavedPlan> saved_plans(detail::ContextState& context, Blueprint& usual, const Choices& fixed) {
  std::string note;
  std::string lines;
  context.team.together([&] {
    if (context.team.rank() != 0 || tunings_of(context).empty()) return;
    const TuningKey key = tuning_key(usual.problem, usual.machine, context.backend->name());
    for (const Tuning* tuning : tunings_on_any_grid(*context.tunings, key, fixed, usual.choices.grid)) {
      try {
        const Choices choices = with_plain_forms(tuning->choices);
        if (have_same_boxes(make_blueprint(usual.problem, usual.machine, choices), usual)) {
          lines += fmt::format("{} {}\n", tuning->budget, to_json(choices));
        } else if (lines.empty() && note.empty()) {
          note = note_on_grid(tuning->choices.grid, tuning->ms);
        }
      } catch (const Error& error) {
        context.team.watchdog().log(
            fmt::format("the tuning of {} in '{}' cannot be followed, so it is left out; delete it and tune again: {}",
                        summary(usual.problem), tuning->file.string(), error.what()));
      }
    }
    lines.insert(0, note + '\n');
  });
  context.team.broadcast(lines);
  std::istringstream stream(lines);
  if (std::getline(stream, note) && !note.empty()) usual.notes.push_back(note);
  std::vector<SavedPlan> plans;
  for (std::string line; std::getline(stream, line);) {
    SavedPlan& saved = plans.emplace_back();
    const char* choices = std::from_chars(line.data(), line.data() + line.size(), saved.budget).ptr;
    saved.plan = make_blueprint(usual.problem, usual.machine, parse_choices(choices));
    saved.plan.most_workspace_bytes = usual.most_workspace_bytes;
    saved.plan.notes = usual.notes;
    saved.plan.notes.push_back(note_on_search(saved.budget));
  }
  std::erase_if(plans, [](const SavedPlan& saved) {
    return static_cast<std::size_t>(saved.plan.workspace_bytes()) > saved.plan.most_workspace_bytes;
  });
  return plans;
}

}  // namespace wefft
