#include "planner/ir/body.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "planner/base/match.hpp"
#include "planner/problem/port_roles.hpp"

namespace wefft {

Index Transform::stored_length() const { return is_real && direction == Direction::forward ? length / 2 + 1 : length; }

bool Epilogue::reads_others() const {
  if (is_half || formula == Kind::dct1 || formula == Kind::dst1) return false;
  return formula != Kind::none || nyquist == Nyquist::split;
}

AxisBody AxisBody::of(const Body& body) {
  const auto copy_of = []<class Node>(const Node* node) {
    return node != nullptr ? std::optional(*node) : std::nullopt;
  };
  return {copy_of(find_node<Prologue>(body)), copy_of(find_node<Transform>(body)), copy_of(find_node<Epilogue>(body))};
}

Body AxisBody::nodes() const {
  Body body;
  body.reserve(4);
  if (prologue) body.emplace_back(*prologue);
  if (transform) body.emplace_back(*transform);
  if (epilogue) body.emplace_back(*epilogue);
  if (scale) body.emplace_back(*scale);
  return body;
}

const Selection* AxisBody::selection() const {
  return expands() ? prologue->selection.get() : epilogue ? epilogue->selection.get() : nullptr;
}

Port slice_start_port(int dim) {
  return {"wefft_slice_start_" + std::to_string(dim), Role::parameter, PortType::integer};
}

int Apply::outputs() const {
  if (builtin && std::holds_alternative<TotalOverRanks>(*builtin)) return 0;
  return operators.empty() ? 1 : operators.back()->outputs;
}

std::string Apply::name() const {
  if (operators.size() > 1) return operators.front()->name + " to " + operators.back()->name;
  if (!operators.empty()) return operators.front()->name;
  return match(
      builtin.value(), [](const Twiddle&) { return "twiddle"; }, [](const MirrorWeights&) { return "weigh"; },
      [](const TotalOverRanks&) { return "total"; });
}

const Transform* Apply::first_transform() const {
  return before ? &before->transform.value() : after ? &after->transform.value() : nullptr;
}

std::optional<int> Apply::whole_dim() const {
  if (takes_lines()) return *operators.front()->line_axis + 1;
  return first_transform() != nullptr ? std::optional(first_transform()->dim) : std::nullopt;
}

std::vector<Port> Apply::ports() const {
  std::vector<Port> all;
  for (const auto& user : operators) {
    for (const Port& port : user->ports) {
      const auto known = std::ranges::find_if(all, std::bind_front(is_same_operand, port));
      if (known != all.end() && port.role == Role::state) {
        known->role = Role::state;
      } else if (known == all.end() && port.role != Role::scratch) {
        all.push_back(port);
      }
    }
  }
  for (int dim : frame.sliced_dims) all.push_back(slice_start_port(dim));
  if (const auto* total = builtin ? std::get_if<TotalOverRanks>(&*builtin) : nullptr)
    all.insert(all.end(), total->reductions.begin(), total->reductions.end());
  return all;
}

bool Apply::has_port(bool (*of_role)(Role)) const { return std::ranges::any_of(ports(), of_role, &Port::role); }

const Transform* first_transform_of(const Body& body) {
  if (const auto* legs = find_node<Legs>(body)) return &legs->axes.front().transform.value();
  const auto* apply = find_node<Apply>(body);
  if (apply == nullptr) return find_node<Transform>(body);
  return apply->outer ? &apply->outer->before.transform.value() : apply->first_transform();
}

bool has_legs(const Body& body) {
  const auto* apply = find_node<Apply>(body);
  return apply != nullptr ? apply->outer.has_value() : find_node<Legs>(body) != nullptr;
}

std::vector<AxisBody> legs_of(const Body& body) {
  if (!has_legs(body)) return {};
  const auto* apply = find_node<Apply>(body);
  if (apply == nullptr) return find_node<Legs>(body)->axes;
  return {apply->outer->before, apply->before.value(), apply->after.value(), apply->outer->after};
}

std::vector<Transform> transforms_of(const Body& body) {
  std::vector<Transform> transforms;
  if (const auto* legs = find_node<Legs>(body)) {
    for (const AxisBody& leg : legs->axes) transforms.push_back(leg.transform.value());
  } else if (const Transform* only = first_transform_of(body)) {
    transforms.push_back(*only);
    if (has_legs(body)) transforms.push_back(*find_node<Apply>(body)->first_transform());
  }
  return transforms;
}

bool has_factors(const Body& body) {
  const auto* transform = find_node<Transform>(body);
  return transform != nullptr ? transform->factor.has_value() : has_legs(body);
}

void count_butterflies(const std::vector<Transform>& transforms, Extents& extents) {
  int previous_dim = -1;
  for (const Transform& transform : transforms) {
    const bool is_second_factor = std::exchange(previous_dim, transform.dim) == transform.dim;
    extents[transform.dim] = is_second_factor ? extents[transform.dim] / transform.length : transform.butterflies();
  }
}

bool keeps_lines(const Body& body) {
  // Only the last radix step of a complex axis stores where it loads, and only if no end of the line moves its points.
  if (has_factors(body) && first_end_of(body) != nullptr) return false;
  const std::vector<Transform> transforms = transforms_of(body);
  if (std::ranges::any_of(transforms, &Transform::has_chirp)) return false;
  const auto* legs = find_node<Legs>(body);
  const auto moves_points = [&](const AxisBody& leg) {
    const std::optional<Factor>& factor = leg.transform->factor;
    const bool has_whole_axis = factor && transforms.front().dim == transforms.back().dim &&
                                transforms.front().length * transforms.back().length == factor->whole;
    return factor && (leg.prologue || leg.epilogue) && !has_whole_axis;
  };
  if (legs != nullptr && std::ranges::any_of(legs->axes, moves_points)) return false;
  return std::ranges::all_of(transforms, [&](const Transform& transform) {
    const auto ends_axis = [&](const Transform& other) {
      return other.dim == transform.dim && other.factor->done * other.length == other.factor->whole;
    };
    return !transform.factor || transform.factor->stays ||
           (transform.factor->real_factor == 0 && std::ranges::any_of(transforms, ends_axis));
  });
}

bool needs_indices(const Body& body) {
  const auto* epilogue = find_node<Epilogue>(body);
  return find_node<Apply>(body) != nullptr || (epilogue != nullptr && epilogue->weighted_rows);
}

bool holds_whole_lines(const Body& body, int dim) {
  Index points = 1;
  for (const Transform& transform : transforms_of(body)) {
    if (transform.dim != dim) continue;
    points *= transform.length;
    if (!transform.factor || points == transform.factor->whole) return true;
  }
  return false;
}

bool works_along(const Body& body, int dim) {
  return std::ranges::any_of(body, [&](const BodyNode& node) {
    return match(
        node,
        [&](const OneOf<Prologue, Transform, Epilogue, DigitReversal, Untangle> auto& line) { return line.dim == dim; },
        [&](const Symmetrize& symmetrize) { return contains(symmetrize.dims, dim); },
        [&](const Apply& apply) {
          return apply.whole_dim() == dim || (apply.outer && apply.outer->before.transform->dim == dim) ||
                 (dim == 0 && (apply.inputs() != 1 || apply.outputs() != 1));
        },
        [&](const Legs&) { return contains(transforms_of(body), dim, &Transform::dim); },
        [](const Scale&) { return false; });
  });
}

const LineEnd* first_end_of(const Body& body) {
  const LineEnd* prologue = find_node<Prologue>(body);
  return prologue != nullptr ? prologue : find_node<Epilogue>(body);
}

const Selection* selection_of(const Body& body) {
  if (const auto* legs = find_node<Legs>(body)) return legs->axes.front().selection();
  const LineEnd* end = first_end_of(body);
  return end != nullptr ? end->selection.get() : nullptr;
}

bool walks_stored_box(const Body& body) {
  if (const auto* legs = find_node<Legs>(body)) return legs->axes.front().expands();
  const auto* prologue = find_node<Prologue>(body);
  return prologue != nullptr && (prologue->selection || find_node<Transform>(body) == nullptr);
}

}  // namespace wefft
