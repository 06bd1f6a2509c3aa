#include "planner/passes/reversal.hpp"

#include <algorithm>

#include "planner/ir/radices.hpp"
#include "planner/passes/allocator.hpp"

namespace wefft {
namespace {

// Shorter digits would be moved in runs of less than a sector or two.
constexpr Index kShortestDigit = 8;

bool is_plain_row(const Schedule& schedule, int node, const Gpu& gpu) {
  const Node& own = schedule.nodes[node];
  const auto* transform = own.in_body<Transform>();
  if (transform == nullptr || own.as<KernelNode>()->body.size() > 1 || own.split.parts > 1 || own.pulls()) return false;
  const DistributedArray& input = schedule.input(node);
  const DistributedArray& output = schedule.output(node);
  if (fits_block(*transform, input.element.precision, gpu)) return false;
  const auto has_rows = [&](const DistributedArray& array, Direction reader) {
    const bool is_complex = !transform->is_real || reader == Direction::backward;
    return array.effective_order().back() == transform->dim && !array.missing &&
           array.element == Element{input.element.precision, is_complex};
  };
  return has_rows(input, transform->direction) && has_rows(output, opposite(transform->direction)) &&
         (!transform->is_real || transform->length % 2 == 0);
}

// The shorter a strided factor is, the more of its lines a block has side by side.
std::optional<DigitReversal> best_digits(const Transform& transform, Precision precision, const Gpu& gpu) {
  const Index length = transform.complex_length();
  std::optional<DigitReversal> best;
  for (Index outer : divisors_of(length)) {
    if (outer < kShortestDigit || outer > length / outer || length % (outer * outer) != 0) continue;
    const DigitReversal digits{transform.dim, outer, length / outer / outer};
    const auto fits = [&](Index factor) { return fits_block({.length = factor}, precision, gpu); };
    const auto longest = [](const DigitReversal& one) { return std::max(one.outer, one.middle); };
    if (fits(digits.outer) && fits(digits.middle) && (!best || longest(digits) <= longest(*best))) best = digits;
  }
  return best;
}

// A real line is its pairs. Going backward its steps are transposed, so that the reversal comes last and stores those.
std::vector<BodyNode> kernels_in_place(const Transform& whole, const DigitReversal& digits) {
  const bool is_transposed = whole.is_real && whole.direction == Direction::backward;
  std::vector<BodyNode> steps{digits};
  const int factors = digits.middle > 1 ? 3 : 2;
  Index done = 1;
  for (Index length : {digits.outer, digits.middle, digits.outer}) {
    if (length == 1) continue;
    Transform step = whole;
    step.length = length;
    step.is_real = false;
    const int number = is_transposed ? factors + 1 - count(steps) : count(steps);
    step.factor = Factor{whole.complex_length(), done, 0, number, is_transposed, true};
    steps.emplace_back(step);
    done *= length;
  }
  if (whole.is_real) steps.emplace_back(Untangle{whole.dim, whole.complex_length(), whole.direction});
  if (is_transposed) std::ranges::reverse(steps);
  return steps;
}

Schedule with_reversal(Schedule schedule, int node, const DigitReversal& digits) {
  const Transform whole = *schedule.nodes[node].in_body<Transform>();
  const DistributedArray& input = schedule.input(node);
  DistributedArray between = input.dense(input.distribution, input.order);
  between.element.is_complex = true;
  between.shape[whole.dim] = whole.complex_length();
  between.row_slack = whole.is_real ? 1 : 0;

  std::vector<Node> nodes;
  const std::vector<BodyNode> steps = kernels_in_place(whole, digits);
  int current = schedule.nodes[node].inputs.front();
  for (const BodyNode& step : steps) {
    const int next = &step == &steps.back() ? schedule.nodes[node].outputs.front() : schedule.add({between});
    nodes.push_back({KernelNode{{step}}, {std::exchange(current, next)}, {next}});
  }
  schedule.nodes.insert(schedule.nodes.erase(schedule.nodes.begin() + node), nodes.begin(), nodes.end());
  return schedule;
}

}  // namespace

void reverse_digits(Schedule& schedule, const Gpu& gpu, const Choices& choices) {
  for (int node = count(schedule.nodes) - 1; node >= 0 && choices.reversal.value_or(false); --node) {
    if (!is_plain_row(schedule, node, gpu)) continue;
    const std::optional<DigitReversal> digits =
        best_digits(*schedule.nodes[node].in_body<Transform>(), schedule.input(node).element.precision, gpu);
    if (!digits) continue;
    if (Schedule reversed = with_reversal(schedule, node, *digits); can_place(reversed)) schedule = std::move(reversed);
  }
}

}  // namespace wefft
