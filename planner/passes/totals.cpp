#include "planner/passes/totals.hpp"

#include <algorithm>

namespace wefft {

void hoist_totals(Schedule& schedule) {
  std::vector<Node>& nodes = schedule.nodes;
  for (int maker = 0; maker < count(nodes); ++maker) {
    const int shares = nodes[maker].outputs.back();
    if (!nodes[maker].has_operators() || schedule.values[shares].kind != ValueKind::shares) continue;
    const int first = schedule.consumer(shares);
    int total = first;
    while (schedule.feeds_next(total)) ++total;
    const auto reader = std::find_if(nodes.begin() + maker + 1, nodes.begin() + first, [&](const Node& node) {
      return std::ranges::find_first_of(node.inputs, nodes[total].outputs) != node.inputs.end();
    });
    std::rotate(reader, nodes.begin() + first, nodes.begin() + total + 1);
  }
}

}  // namespace wefft
