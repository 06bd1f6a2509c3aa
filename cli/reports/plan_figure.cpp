#include "cli/reports/plan_figure.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "cli/job/counted.hpp"
#include "cli/reports/array_picture.hpp"
#include "cli/reports/svg.hpp"
#include "cli/reports/text_width.hpp"
#include "planner/lower/folding.hpp"
#include "planner/lower/sphere.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/port_roles.hpp"

namespace wefft::cli {
namespace {

constexpr double kFigureMargin = 16;
constexpr double kLeastWidth = 560;
constexpr double kFont = 11;
// Bold letters of 14 pixels are as wide as plain ones of this size.
constexpr double kTitleFont = 16.5;
constexpr double kLineHeight = 14;
constexpr double kTitleHeight = 18;
constexpr double kArrowWidth = 150;
constexpr int kMostInARow = 4;
constexpr int kMostInTheKey = 16;

constexpr std::string_view kStyle =
    "text{font:11px sans-serif;fill:#1f2328;text-anchor:middle}"
    ".head{font-size:14px;font-weight:bold;text-anchor:start}.name{font-size:12px;font-weight:bold}"
    ".edge,.remark{font-size:10px;fill:#57606a}.fields{font-size:10px;fill:#0550ae}.rank{font-size:10px}"
    "polygon{stroke:#fff;stroke-width:.6;stroke-linejoin:round}.cube{stroke-width:.15}"
    ".outline{stroke:#8c959f}.arrow{fill:none;stroke:#57606a;stroke-width:1.2}";

// One line of text, and its class in the style sheet.
struct Label {
  std::string_view style;
  std::string words;
};
using Labels = std::vector<Label>;

void add_wrapped(Labels& labels, std::string_view style, std::string_view text, double width) {
  const double font = style == "remark" || style == "fields" ? kSmallFont : kFont;
  for (std::string& line : wrapped(text, font, width)) labels.push_back({style, std::move(line)});
}

double height_of(const Labels& labels) { return kLineHeight * count(labels); }

std::string draw_labels(const Labels& labels, svg::Point top) {
  std::string elements;
  for (const auto& [style, words] : labels) elements += svg::text(style, {top.x, top.y += kLineHeight}, words);
  return elements;
}

// One array of the figure.
struct Panel {
  const DistributedArray* array;
  /// The steps that lead to the array.
  Labels steps = {};
};

// A pipeline's fields are part of its batch.
Index fields_of(const Problem& problem, const DistributedArray& array) {
  return array.shape.front() / std::max<Index>(1, problem.batch);
}

// Says how many fields an operator takes and gives, and which of the caller's other fields it uses.
std::vector<std::string> fields_used_by(const Operator& op) {
  std::vector<std::string> uses{fmt::format("{} in, {} out", counted(op.inputs, "field"), op.outputs)};
  for (const Port& port : op.ports) {
    if (!is_field(port.role)) continue;
    const char* verb = port.role == Role::state ? "updates" : is_written(port.role) ? "sums into" : "reads";
    uses.push_back(fmt::format("{} {}{}", verb, port.name, port.count > 1 ? fmt::format("[{}]", port.count) : ""));
  }
  return uses;
}

// Each transform or operator of a kernel starts a line of its own.
void add_step(Labels& labels, const Schedule& schedule, int node, const std::string& name) {
  const auto add = [&](std::string_view style, std::string_view text) {
    add_wrapped(labels, style, text, kArrowWidth - 8);
  };
  std::size_t start = 0;
  for (std::size_t place = 0; place < name.size(); ++place) {
    const std::string_view rest = std::string_view(name).substr(place);
    if (!rest.starts_with(" and ") && !rest.starts_with(" then ") && !rest.starts_with(" with ")) continue;
    add("step", name.substr(start, place - start));
    start = place + 1;
  }
  add("step", name.substr(start));
  if (schedule.redistributes(node))
    add("remark", schedule.nodes[node].pulls() ? "(loads from peers)" : "(stores to peers)");
  if (!schedule.nodes[node].has_operators()) return;
  const auto& operators = schedule.nodes[node].in_body<Apply>()->operators;
  for (const auto& op : operators) {
    if (operators.size() > 1) add("fields", op->name + ":");
    for (const std::string& use : fields_used_by(*op)) add("fields", use);
  }
}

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
  Labels steps;
  auto next_step = chunks.begin();
  for (int index = 0; index <= schedule.producer(schedule.result); ++index) {
    const Node& node = schedule.nodes[index];
    if (node.leads_planes()) continue;  // the next one ends its step
    add_step(steps, schedule, index, program.steps[next_step++->front()].label);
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

// SVG elements that start at the origin, and reach down this far.
struct Drawing {
  std::string elements;
  double height = 0;
};

Drawing draw_panel(const Blueprint& blueprint, const DistributedArray& array, std::string_view role) {
  const ArrayPicture picture = picture_of(blueprint, array);
  const Extents shape(array.shape.begin() + 1, array.shape.end());
  std::string caption =
      lists_modes(blueprint.problem, array) ? fmt::format("{} modes", product(shape)) : shape_text(shape);
  if (blueprint.problem.element_bytes == 0) caption += array.element.is_complex ? ", complex" : ", real";
  Labels below;
  add_wrapped(below, "caption", caption, kPictureWidth);
  if (!blueprint.problem.pipeline.empty())
    add_wrapped(below, "fields", counted(fields_of(blueprint.problem, array), "field"), kPictureWidth);
  add_wrapped(below, "remark", empty_ranks_of(array, blueprint.machine.ranks), kPictureWidth);
  add_wrapped(below, "remark", picture.remark, kPictureWidth);
  return {svg::text("name", {kPictureWidth / 2, -8}, role) + picture.elements +
              draw_labels(below, {kPictureWidth / 2, kPictureHeight}),
          kPictureHeight + height_of(below)};
}

// The arrow lies to the left of the origin, so that it leads to the panel there.
Drawing arrow_with(const Labels& steps) {
  constexpr double kGap = 7;
  const double top = std::max(0.0, (kPictureHeight - height_of(steps)) / 2 - kGap);
  const double level = top + height_of(steps) + kGap;
  return {svg::line("arrow", {{8 - kArrowWidth, level}, {-8, level}}) +
              svg::line("arrow", {{-14, level - 4}, {-8, level}, {-14, level + 4}}) +
              draw_labels(steps, {-kArrowWidth / 2, top}),
          level + kGap};
}

std::string_view role_of(const Problem& problem, Direction direction, int place, int panels) {
  if (place != 0 && place != panels - 1) return "";
  if (!problem.pipeline.empty()) return place == 0 ? "input" : "output";
  return (place == 0) == (direction == Direction::forward) ? "input layout" : "output layout";
}

std::string colour_key(int ranks) {
  constexpr double kSwatch = 20;
  std::string key;
  for (int rank = 0; rank < ranks && ranks <= kMostInTheKey; ++rank) {
    const double x = kFigureMargin + rank * (kSwatch + 2);
    key += svg::polygon("swatch", {{x, 0}, {x + kSwatch, 0}, {x + kSwatch, 14}, {x, 14}}, colour_of(rank));
    key += svg::text("rank", {x + kSwatch / 2, 10.6}, std::to_string(rank));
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
  const double width =
      std::max(kLeastWidth, kFigureMargin + indent + in_a_row * (kPictureWidth + kArrowWidth) - kArrowWidth);

  std::string body;
  double bottom = 4;
  for (const std::string& line : wrapped(title, kTitleFont, width - 2 * kFigureMargin)) {
    body += svg::text("head", {kFigureMargin, bottom += kTitleHeight}, line);
  }
  body += svg::moved({0, bottom + 10}, colour_key(ranks));
  bottom += kTitleHeight;
  double top = 0;
  for (int place = 0; place < count(panels); ++place) {
    if (place % in_a_row == 0) top = bottom + 2.5 * kLineHeight;
    const auto& [array, steps] = panels[place];
    const Drawing panel = draw_panel(blueprint, *array, role_of(blueprint.problem, direction, place, count(panels)));
    const Drawing arrow = place == 0 ? Drawing{} : arrow_with(steps);
    body +=
        svg::moved({indent + place % in_a_row * (kPictureWidth + kArrowWidth), top}, arrow.elements + panel.elements);
    bottom = std::max(bottom, top + std::max(panel.height, arrow.height));
  }
  return svg::document({width, bottom + kFigureMargin}, title, kStyle, body);
}

}  // namespace wefft::cli
