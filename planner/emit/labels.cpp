#include "planner/emit/labels.hpp"

#include <fmt/core.h>

#include "planner/base/match.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

std::string transform_word(const Transform& transform) {
  const bool forward = transform.direction == Direction::forward;
  return transform.is_real ? (forward ? "r2c" : "c2r") : (forward ? "fft" : "ifft");
}

// The word is empty unless the body computes a DCT, a DST or a half-complex transform, or an end of one.
std::string formula_word(const Body& body) {
  const auto* prologue = find_node<Prologue>(body);
  const auto* epilogue = find_node<Epilogue>(body);
  if (prologue != nullptr && prologue->formula == Kind::halfcomplex) return "hc2r";
  if (epilogue != nullptr && epilogue->formula == Kind::halfcomplex) return "r2hc";
  const LineEnd* end = first_end_of(body);
  return end == nullptr || end->formula == Kind::none ? "" : std::string(name_of(end->formula));
}

std::string transform_label(const Body& body) {
  const Transform& transform = *find_node<Transform>(body);
  if (transform.factor && transform.factor->convolution)
    return fmt::format("convolve axis {} part {}", transform.dim - 1, transform.factor->number);
  const std::string formula = formula_word(body);
  return fmt::format("{} axis {}{}", formula.empty() ? transform_word(transform) : formula, transform.dim - 1,
                     transform.factor ? fmt::format(" factor {}", transform.factor->number) : "");
}

std::string legs_label(const Legs& legs) {
  std::string label;
  for (const AxisBody& leg : legs.axes) label += (label.empty() ? "" : " with ") + transform_label(leg.nodes());
  return label;
}

std::string operators_label(const Apply& apply) {
  if (apply.outer) {
    return fmt::format("{} then {} then {}", legs_label({{apply.outer->before, apply.before.value()}}), apply.name(),
                       legs_label({{apply.after.value(), apply.outer->after}}));
  }
  return (apply.before ? transform_label(apply.before->nodes()) + " then " : "") + apply.name() +
         (apply.after ? " then " + transform_label(apply.after->nodes()) : "");
}

std::string line_end_label(const Body& body, const LineEnd& end) {
  if (end.selection && end.selection->sorted) return "sort modes";
  const bool is_prologue = find_node<Prologue>(body) != nullptr;
  const std::string formula = formula_word(body);
  const std::string verb = !formula.empty() ? (is_prologue ? "begin " : "finish ") + formula
                           : end.selection  ? (is_prologue ? "scatter" : "gather")
                                            : (is_prologue ? "pad" : "truncate");
  return fmt::format("{} axis {}", verb, end.dim - 1);
}

std::string kernel_label(const Schedule& schedule, int node, const Body& body) {
  if (find_node<Symmetrize>(body) != nullptr) return "symmetrize";
  if (const auto* digits = find_node<DigitReversal>(body))
    return fmt::format("reverse digits of axis {}", digits->dim - 1);
  if (const auto* pairs = find_node<Untangle>(body)) return fmt::format("untangle axis {}", pairs->dim - 1);
  if (const auto* apply = find_node<Apply>(body)) return operators_label(*apply);
  if (const auto* legs = find_node<Legs>(body)) return legs_label(*legs);
  if (find_node<Transform>(body) != nullptr) return transform_label(body);
  if (const LineEnd* end = first_end_of(body)) return line_end_label(body, *end);
  if (schedule.redistributes(node)) return "redistribute";
  if (schedule.feeds_next(node) && schedule.nodes[node + 1].is_exchange()) return "pack";
  if (schedule.feeds_next(node - 1) && schedule.nodes[node - 1].is_exchange()) return "unpack";
  return body.empty() ? "copy" : "scale";
}

std::string library_label(const std::vector<Transform>& transforms) {
  std::string label =
      fmt::format("cufft {} {}", transform_word(transforms.back()), transforms.size() > 1 ? "axes" : "axis");
  for (const Transform& transform : transforms) label += fmt::format(" {}", transform.dim - 1);
  return label;
}

}  // namespace

std::string label_of(const Schedule& schedule, int node) {
  return match(
      schedule.nodes[node].work, [&](const KernelNode& kernel) { return kernel_label(schedule, node, kernel.body); },
      [](const LibraryNode& library) { return library_label(library.transforms); },
      [&](const ExchangeNode&) { return fmt::format("{} exchange", name_of(schedule.links.link)); },
      [&](const MovesNode& moves) -> std::string {
        if (moves.packs) return schedule.nodes[node].outputs.front() == schedule.result ? "fill" : "pack";
        return moves.fills ? "unpack" : "add";
      },
      [](const TransferNode& transfer) -> std::string { return transfer.is_upload ? "upload" : "download"; },
      [](const SliceNode&) -> std::string { return "transform"; });
}

std::vector<std::string> value_names(const Schedule& schedule) {
  std::vector<std::string> names(schedule.values.size());
  int number = 0;
  for (int node = 0; node < count(schedule.nodes); ++node) {
    const bool is_sent = schedule.feeds_next(node) && schedule.nodes[node + 1].is_exchange();
    for (int value : schedule.nodes[node].outputs) {
      const ValueKind kind = schedule.values[value].kind;
      if (kind == ValueKind::messages) names[value] = is_sent ? "outbox" : "inbox";
      if (kind == ValueKind::work_area) names[value] = "work";
      if (kind == ValueKind::temporary || kind == ValueKind::shares) names[value] = fmt::format("v{}", ++number);
    }
  }
  for (int value = 0; value < count(names); ++value) {
    if (schedule.values[value].kind == ValueKind::nothing) names[value] = "nothing";
    if (schedule.values[value].kind == ValueKind::port)
      names[value] = schedule.ports[schedule.values[value].port].port.name;
  }
  names[Schedule::kSource] = "source";
  names[schedule.result] = "result";
  return names;
}

}  // namespace wefft
