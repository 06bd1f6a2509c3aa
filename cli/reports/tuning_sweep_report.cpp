#include "cli/reports/tuning_sweep_report.hpp"

#include <algorithm>
#include <numeric>

#include "build_config.hpp"
#include "cli/reports/svg.hpp"
#include "cli/reports/tuning_sweep_plots.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/problem_json.hpp"

namespace wefft::cli {
namespace {

constexpr std::string_view kReportStyle = R"(
:root { --ink: #1c2430; --dim: #5b6675; --rule: #dfe3e8; --tuned: #0b62c4; --usual: #c96a00; --other: #9aa5b3; --bad: #bf2233; }
body { font: 14px/1.45 system-ui, sans-serif; color: var(--ink); background: #fff; max-width: 1180px; margin: 0 auto; padding: 12px 20px 48px; overflow-wrap: break-word; }
h1 { font-size: 24px; margin-bottom: 4px; }
h2 { font-size: 19px; margin: 32px 0 4px; }
h3 { font-size: 16px; margin: 0; }
h4, figcaption { font-size: 14px; font-weight: 600; margin: 10px 0 4px; }
p { margin: 4px 0 8px; }
a, summary { color: var(--tuned); text-decoration: none; cursor: pointer; }
section { border-top: 2px solid var(--rule); margin-top: 20px; padding-top: 14px; }
figure { margin: 0; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; font-size: 12px; }
table { border-collapse: collapse; width: 100%; font-size: 13px; }
th, td { padding: 3px 8px; text-align: left; vertical-align: top; border-bottom: 1px solid var(--rule); }
th { color: var(--dim); font-weight: 600; white-space: nowrap; }
tr.first td { border-top: 1px solid var(--other); }
details { margin-top: 6px; }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.wide { overflow-x: auto; }
.wide table { min-width: 900px; }
.wide td:first-child { white-space: nowrap; }
.fixed { table-layout: fixed; }
.dim { color: var(--dim); }
.bad { color: var(--bad); }
.winner { color: var(--tuned); font-weight: 600; }
.default { color: var(--usual); font-weight: 600; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(330px, 100%), 1fr)); gap: 8px 28px; }
.halves { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(460px, 100%), 1fr)); gap: 0 36px; }
.halves svg { margin-bottom: 8px; }
.bar { height: 11px; margin-top: 4px; background: var(--tuned); }
.legend span { margin-right: 18px; white-space: nowrap; }
.legend svg { display: inline; width: 26px; height: 12px; margin-right: 5px; }
svg { display: block; width: 100%; max-width: 640px; }
svg text { font-size: 11px; fill: var(--dim); text-anchor: middle; }
svg .tick { text-anchor: end; }
path, polyline { fill: none; }
.grid { stroke: var(--rule); }
.axis { stroke: var(--other); }
.ideal { stroke: var(--dim); stroke-dasharray: 5 4; }
.usual { stroke: var(--usual); stroke-width: 1.5; }
.tuned { stroke: var(--tuned); stroke-width: 2; }
.failed { stroke: var(--bad); stroke-width: 2; }
circle.usual { fill: #fff; }
circle.tuned { fill: var(--tuned); stroke: none; }
circle.other { fill: var(--other); }
)";

constexpr std::string_view kScalingLegend = R"(<p class="legend">
<span><svg><path class="tuned" d="M0 6H26"/><circle class="tuned" cx="13" cy="6" r="3"/></svg>tuned</span>
<span><svg><path class="usual" d="M0 6H26"/><circle class="usual" cx="13" cy="6" r="5"/></svg>default</span>
<span><svg><path class="ideal" d="M0 6H26"/></svg>ideal, from the fewest ranks</span>
<span><svg><path class="failed" d="M16 2l8 8m0 -8l-8 8"/></svg>failed</span></p>
)";

// The fastest candidates are in view, and the others one click away.
constexpr int kCandidatesInView = 8;

std::string number_cell(const std::string& text) { return fmt::format(R"(<td class="number">{}</td>)", text); }

std::string percent_or_dash(std::optional<double> percent) { return percent ? fmt::format("{:.1f}%", *percent) : "–"; }

std::vector<std::span<const TuningSweepCase>> by_problem(const std::vector<TuningSweepCase>& cases) {
  std::vector<std::span<const TuningSweepCase>> groups;
  for (auto first = cases.begin(); first != cases.end();) {
    const std::string problem = to_json(first->problem);
    const auto end =
        std::find_if(first, cases.end(), [&](const TuningSweepCase& one) { return to_json(one.problem) != problem; });
    groups.emplace_back(first, end);
    first = end;
  }
  return groups;
}

// `base` is the problem's tuned case with the fewest ranks.
std::string result_cells(const TuningSweepCase& one, const TuningSweepCase& base) {
  if (!one.failure.empty()) return fmt::format(R"(<td colspan="5" class="bad">failed: {}</td>)", escaped(one.failure));
  if (!one.record || !base.record) return fmt::format(R"(<td colspan="5" class="dim">{}</td>)", one.status());
  const TuningRecord& record = *one.record;
  return number_cell(record.default_ms ? readable_ms(*record.default_ms) : "failed") +
         number_cell(readable_ms(record.ms)) + number_cell(percent_or_dash(record.gain_percent())) +
         number_cell(fmt::format("{:.0f}%", 100 * base.record->ms * base.ranks / (record.ms * one.ranks))) +
         fmt::format("<td>{}</td>", escaped(record.candidates[record.winner].name));
}

std::string overview_table(const std::vector<TuningSweepCase>& cases) {
  std::string html = R"(<div class="wide"><table><tr><th>Problem</th><th class="number">Ranks</th>)"
                     R"(<th class="number">Default ms</th><th class="number">Tuned ms</th><th class="number">Gain</th>)"
                     R"(<th class="number">Efficiency</th><th>Winner</th></tr>)";
  for (std::span<const TuningSweepCase> group : by_problem(cases)) {
    const TuningSweepCase* base = group.data();
    for (const TuningSweepCase& one : group) {
      if (!base->record) base = &one;
      std::string name = escaped(summary(one.problem));
      if (one.record) name = fmt::format(R"(<a href="#case-{}">{}</a>)", &one - cases.data() + 1, name);
      html += fmt::format("\n<tr{}><td>{}</td>{}{}</tr>", &one == group.data() ? R"( class="first")" : "", name,
                          number_cell(std::to_string(one.ranks)), result_cells(one, *base));
    }
  }
  return html + "</table></div>\n";
}

std::string scaling_figures(const std::vector<TuningSweepCase>& cases) {
  std::string figures;
  for (std::span<const TuningSweepCase> group : by_problem(cases)) {
    const std::string plot = group.size() > 1 ? scaling_plot(group) : "";
    if (plot.empty()) continue;
    figures +=
        fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", escaped(summary(group[0].problem)), plot);
  }
  if (figures.empty()) return {};
  return fmt::format("<h2>Strong scaling</h2>\n{}<div class=\"plots\">\n{}</div>\n", kScalingLegend, figures);
}

std::string candidate_row(const TuningRecord& record, int index) {
  const TuningRecord::Candidate& candidate = record.candidates[index];
  const bool ran = candidate.failure.empty();
  const char* style = index == record.winner ? "winner" : !ran ? "bad" : candidate.is_default() ? "default" : "";
  return fmt::format("\n<tr class=\"{}\">{}<td>{}</td>{}{}</tr>", style, number_cell(std::to_string(index + 1)),
                     escaped(ran ? candidate.name : candidate.name + ": " + candidate.failure),
                     number_cell(readable_ms(candidate.modelled_ms)),
                     number_cell(ran ? readable_ms(candidate.ms) : "failed"));
}

std::string candidate_tables(const TuningRecord& record) {
  constexpr std::string_view kTable =
      R"(<table class="fixed"><col width="40"><col><col width="108"><col width="112"><tr><th class="number">#</th>)"
      R"(<th>Candidate</th><th class="number">Modelled ms</th><th class="number">Measured ms</th></tr>)";
  std::vector<int> order(record.candidates.size());
  std::iota(order.begin(), order.end(), 0);
  const auto slowness = [&](int index) {
    return std::pair(!record.candidates[index].failure.empty(), record.candidates[index].ms);
  };
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return slowness(a) < slowness(b); });
  std::string in_view;
  std::string folded;
  int others = 0;
  for (int place = 0; place < count(order); ++place) {
    const int index = order[place];
    const bool shows = place < kCandidatesInView || index == record.winner || record.candidates[index].is_default();
    (shows ? in_view : folded) += candidate_row(record, index);
    others += shows ? 0 : 1;
  }
  std::string html = fmt::format("{}{}</table>\n", kTable, in_view);
  if (others == 0) return html;
  return fmt::format("{}<details><summary>{}</summary>{}{}</table></details>\n", html,
                     counted(others, "more candidate"), kTable, folded);
}

std::string step_table(const TuningRecord& record) {
  std::string html = R"(<table class="fixed"><col width="88"><col><col width="72"><col width="56"><col width="22%">)"
                     R"(<tr><th>Direction</th><th>Step</th><th class="number">ms</th><th class="number">Share</th>)"
                     R"(<th></th></tr>)";
  double longest = 0;
  for (const StepShare& step : record.steps) longest = std::max(longest, step.ms);
  const auto percent = [](double part, double whole) { return whole > 0 ? 100 * part / whole : 0; };
  const double total = record.steps_ms();
  for (int index = 0; index < count(record.steps); ++index) {
    const StepShare& step = record.steps[index];
    const bool turns = index == 0 || step.direction != record.steps[index - 1].direction;
    html += fmt::format("\n<tr{}><td class=\"dim\">{}</td><td>{}</td>{}{}", turns ? R"( class="first")" : "",
                        turns ? name_of(step.direction) : "", escaped(step.label), number_cell(readable_ms(step.ms)),
                        number_cell(fmt::format("{:.0f}%", percent(step.ms, total))));
    html += fmt::format(R"(<td><div class="bar" style="width:{:.1f}%"></div></td></tr>)", percent(step.ms, longest));
  }
  return html + "</table>\n";
}

std::string case_section(const TuningSweepCase& one, const TuningRecord& record, int number) {
  return fmt::format(
      R"(<section id="case-{}"><h3>{}</h3>
<p>{}.<br><span class="dim">{}. In {:.1f} s: {} timed whole, of which {} failed; {} pruned by the model; {} timed alone.</span></p>
<div class="halves"><div><h4>Candidates</h4>{}
{}</div><div><h4>Where the winner's time goes</h4>{}
<details><summary>The winner's choices</summary><pre>{}</pre><p class="dim">Saved to {}</p></details></div></div></section>
)",
      number, escaped(one.name()), escaped(outcome_line(record)), escaped(one.context), record.seconds,
      counted(count(record.candidates), "plan"), record.failed_candidates(), record.pruned,
      counted(record.tiles_timed, "tile"), search_plot(record), candidate_tables(record), step_table(record),
      escaped(to_json(record.choices)), escaped(record.saved_to));
}

}  // namespace

std::string tuning_sweep_to_html(const std::vector<TuningSweepCase>& cases, const std::string& title) {
  std::string sections;
  int tuned = 0;
  int failed = 0;
  int unsearched = 0;
  for (int index = 0; index < count(cases); ++index) {
    const TuningSweepCase& one = cases[index];
    if (one.record) sections += case_section(one, *one.record, index + 1);
    if (one.record) ++(one.record->has_searched ? tuned : unsearched);
    failed += one.failure.empty() ? 0 : 1;
  }
  if (!sections.empty()) {
    sections = R"(<h2>Each case</h2>
<p class="dim">A candidate's time is from one short measurement. The fastest and the default were then timed again in
turns, which picked the <span class="winner">winner</span> and gave its gain over the <span class="default">default</span>.
Steps may overlap, so their sum can differ from the whole.</p>
)" + sections;
  }
  const auto tally = [](int number, std::string_view what) {
    return number > 0 ? fmt::format(", {} {}", number, what) : "";
  };
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}: a wefft tuning sweep</title><link rel="icon" href="data:,"><style>{1}</style></head>
<body><h1>Tuning sweep: {0}</h1>
<p>{2} of {3} tuned{4}{5}, with a budget of {6:g} s each, by wefft {7}.<br><span class="dim">Times are of one forward and
one backward transform, on the slowest rank. Gain is the share of the default's time that tuning saves; efficiency is
the ideal time over the tuned one.</span></p>
{8}<h2>Results</h2>
{9}{10}</body></html>
)",
      escaped(title), kReportStyle, tuned, counted(count(cases), "case"),
      tally(unsearched, "without time to search") + tally(failed, "failed"),
      tally(count(cases) - tuned - unsearched - failed, "still to do"), cases.at(0).budget, build::kVersion,
      scaling_figures(cases), overview_table(cases), sections);
}

}  // namespace wefft::cli
