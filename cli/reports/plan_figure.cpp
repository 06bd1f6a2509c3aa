#include "cli/reports/plan_figure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/job/counted.hpp"
#include "cli/reports/array_picture.hpp"
#include "cli/reports/svg.hpp"
#include "planner/lower/folding.hpp"
#include "planner/lower/sphere.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/names.hpp"

namespace wefft::cli {
namespace {

constexpr double kFigureMargin = 16;
constexpr double kHeadHeight = 58;
constexpr double kLineHeight = 14;
constexpr double kArrowWidth = 112;
constexpr double kRowHeight = kPictureHeight + 64;
constexpr int kMostInARow = 4;
constexpr int kMostInTheKey = 16;

constexpr std::string_view kStyle =
    "text{font:11px sans-serif;fill:#1f2328;text-anchor:middle}"
    ".head{font-size:14px;font-weight:bold;text-anchor:start}.name{font-size:12px;font-weight:bold}"
    ".edge,.remark{font-size:10px;fill:#57606a}.rank{font-size:10px}"
    "polygon{stroke:#fff;stroke-width:.6;stroke-linejoin:round}.cube{stroke-width:.15}"
    ".outline{stroke:#8c959f}.arrow{fill:none;stroke:#57606a;stroke-width:1.2}";

// One array of the figure.
struct Panel {
  const DistributedArray* array;
  /// The labels of the steps that lead to the array.
  std::vector<std::string> steps = {};
};

// In a sphere's plan, a dimension may count columns or modes, and not points of the grid. Returns it, or 0 for none.
int counting_dim(const DistributedArray& array, const Extents& lengths) {
  for (int dim = 1; dim < count(array.capacities); ++dim) {
    if (array.capacities[dim] > lengths[dim]) return dim;
  }
  return 0;
}

bool lists_modes(const Problem& problem, const DistributedArray& array) {
  return problem.sphere && std::ranges::count(array.capacities, product(problem.shape)) > 0;
}

// The figure shows the caller's arrays, and each array between them whose shape or owners are new. A halo has only one.
std::vector<Panel> panels_of(const Blueprint& blueprint, Direction direction) {
  const Schedule& schedule = blueprint.schedule(direction);
  if (is_halo(blueprint.problem)) return {{&schedule.source()}};
  const Program program = make_program(blueprint, direction, 0);
  const std::vector<std::vector<int>> chunks = chunks_of_steps(program);
  std::vector<Panel> panels{{&schedule.source()}};
  std::vector<std::string> steps;
  auto next_step = chunks.begin();
  for (int index = 0; index <= schedule.producer(schedule.result); ++index) {
    const Node& node = schedule.nodes[index];
    if (node.leads_planes()) continue;  // the next one ends its step
    std::string label = program.steps[next_step++->front()].label;
    if (const std::size_t joint = label.find(" and "); joint != std::string::npos) {
      steps.push_back(label.substr(0, joint));
      label.erase(0, joint + 1);
    }
    steps.push_back(label);
    if (schedule.redistributes(index)) steps.emplace_back(node.pulls() ? "(loads from peers)" : "(stores to peers)");
    const DistributedArray& array = schedule.output(index);
    const DistributedArray& shown = *panels.back().array;
    const bool is_new = array.shape != shown.shape || array.distribution != shown.distribution;
    if (&array == &schedule.target() || (is_new && !lists_modes(blueprint.problem, array))) {
      panels.push_back({&array, std::exchange(steps, {})});
    }
  }
  return panels;
}

ArrayPicture picture_of(const Blueprint& blueprint, const DistributedArray& array) {
  const Problem& problem = blueprint.problem;
  const Extents lengths = is_folded(problem, array) ? array.shape : Dimensions(problem).lengths;
  if (lists_modes(problem, array)) {
    std::vector<std::vector<WaveVector>> lists(blueprint.machine.ranks);
    for (int rank = 0; rank < count(lists); ++rank) {
      if (volume(array.box(rank)) > 0) lists[rank] = wave_vectors_of(problem, blueprint.choices.grid, rank);
    }
    return picture_of_modes(lists, lengths);
  }
  const int column_dim = problem.sphere ? counting_dim(array, lengths) : 0;
  if (column_dim != 0) return picture_of_columns(array, lengths, column_dim);
  // With cuFFT, a cosine transform passes through a longer line.
  Extents frame = lengths;
  const Schedule& forward = blueprint.schedules.front();
  for (int node = 0; node <= forward.producer(forward.result); ++node) {
    const DistributedArray& other = forward.output(node);
    for (int dim = 1; dim < count(frame) && !problem.sphere; ++dim) frame[dim] = std::max(frame[dim], other.shape[dim]);
  }
  return picture_of_boxes(array, frame);
}

std::string empty_ranks_of(const DistributedArray& array, int ranks) {
  constexpr int kMostNamed = 4;
  std::vector<int> empty;
  for (int rank = 0; rank < ranks; ++rank) {
    if (volume(array.box(rank)) == 0) empty.push_back(rank);
  }
  if (empty.empty()) return {};
  if (count(empty) > kMostNamed) return fmt::format("{} ranks are empty", empty.size());
  return fmt::format(fmt::runtime(empty.size() == 1 ? "rank {} is empty" : "ranks {} are empty"),
                     fmt::join(empty, ", "));
}

std::string draw_panel(const Blueprint& blueprint, const DistributedArray& array, std::string_view role) {
  const ArrayPicture picture = picture_of(blueprint, array);
  const Extents shape(array.shape.begin() + 1, array.shape.end());
  std::string caption =
      lists_modes(blueprint.problem, array) ? fmt::format("{} modes", product(shape)) : shape_text(shape);
  if (blueprint.problem.element_bytes == 0) caption += array.element.is_complex ? ", complex" : ", real";
  std::string panel = svg::text("name", {kPictureWidth / 2, -8}, role) + picture.elements;
  double y = kPictureHeight + kLineHeight;
  panel += svg::text("caption", {kPictureWidth / 2, y}, caption);
  for (const std::string& remark : {empty_ranks_of(array, blueprint.machine.ranks), picture.remark}) {
    if (!remark.empty()) panel += svg::text("remark", {kPictureWidth / 2, y += kLineHeight}, remark);
  }
  return panel;
}

// The arrow lies to the left of the origin, so that it leads to the panel there.
std::string arrow_with(const std::vector<std::string>& steps) {
  const double level = kPictureHeight / 2 + kLineHeight * count(steps) / 2;
  std::string arrow = svg::line("arrow", {{8 - kArrowWidth, level}, {-8, level}}) +
                      svg::line("arrow", {{-14, level - 4}, {-8, level}, {-14, level + 4}});
  for (int line = 0; line < count(steps); ++line) {
    arrow += svg::text("step", {-kArrowWidth / 2, level + kLineHeight * (line + 0.5 - count(steps))}, steps[line]);
  }
  return arrow;
}

std::string colour_key(int ranks) {
  constexpr double kSwatch = 20;
  std::string key;
  for (int rank = 0; rank < ranks && ranks <= kMostInTheKey; ++rank) {
    const double x = kFigureMargin + rank * (kSwatch + 2);
    key += svg::polygon("swatch", {{x, 32}, {x + kSwatch, 32}, {x + kSwatch, 46}, {x, 46}}, colour_of(rank));
    key += svg::text("rank", {x + kSwatch / 2, 42.6}, std::to_string(rank));
  }
  return key;
}

}  // namespace

std::string plan_figure(const Blueprint& blueprint, Direction direction) {
  const std::vector<Panel> panels = panels_of(blueprint, direction);
  const int ranks = blueprint.machine.ranks;
  const auto rows = static_cast<int>(ceil_div(count(panels), kMostInARow));
  const auto in_a_row = static_cast<int>(ceil_div(count(panels), rows));
  // Later rows start with an arrow.
  const double indent = kFigureMargin + (rows > 1 ? kArrowWidth : 0);
  const std::string title =
      fmt::format("{} {}, on {}", name_of(direction), summary(blueprint.problem), counted(ranks, "rank"));
  constexpr double kTitleLetterWidth = 8.5;
  const double width = kFigureMargin + std::max(indent + in_a_row * (kPictureWidth + kArrowWidth) - kArrowWidth,
                                                kFigureMargin + kTitleLetterWidth * count(title));

  std::string body = svg::text("head", {kFigureMargin, 22}, title) + colour_key(ranks) + "\n";
  for (int place = 0; place < count(panels); ++place) {
    const bool is_end = place == 0 || place == count(panels) - 1;
    const bool is_input = (place == 0) == (direction == Direction::forward);
    const int row = place / in_a_row;
    const char* role = !is_end ? "" : is_input ? "input layout" : "output layout";
    body += svg::moved(
        {indent + place % in_a_row * (kPictureWidth + kArrowWidth), kHeadHeight + kLineHeight + row * kRowHeight},
        (place == 0 ? "" : arrow_with(panels[place].steps)) + draw_panel(blueprint, *panels[place].array, role));
  }
  return svg::document({width, kHeadHeight + rows * kRowHeight}, title, kStyle, body);
}

}  // namespace wefft::cli
