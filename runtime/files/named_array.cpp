#include "runtime/files/named_array.hpp"

#include "planner/base/fail.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/problem/port_roles.hpp"
#include "planner/problem/storage.hpp"
#include "runtime/plan/call_checks.hpp"
#include "runtime/plan/ports.hpp"

namespace wefft {
namespace {

const PortArray& distributed_port(const Blueprint& blueprint, std::string_view name, detail::ElementTag tag) {
  const PortArray& port = array_port(blueprint.schedules.front(), name, tag);
  if (is_field(port.port.role)) return port;
  fail<BadRequest>("the {} '{}' is not split between ranks, since each has a whole one; copy it to or from the host",
                   name_of(port.port.role), name);
}

void check_block(const std::string& title, const RankBlock& block, Index element_bytes, Permission needed) {
  if (volume(block.points.box) == 0) return;
  if (block.memory == nullptr) fail<BadRequest>("{} is null; only an empty block may be null", title);
  const Address first = address_of(block.memory) + block.points.offset * element_bytes;
  const MemoryUse use{block.gpu, first, first + block.points.span() * element_bytes, needed};
  std::vector<StampedAddress> stamps;
  if (const std::string obstacle = obstacle_to(use, drivers_memory_map(), stamps); !obstacle.empty())
    fail<BadRequest>("{} {}", title, obstacle);
}

}  // namespace

NamedArray::NamedArray(const Plan& plan, std::string_view name, const detail::Operand<const void>& array,
                       Permission needed) {
  constexpr std::string_view kPortPrefix = "port.";
  const Blueprint& blueprint = detail::Access::state(plan)->blueprint;
  const detail::ContextState& context = *detail::Access::state(plan)->context;
  const Problem& problem = blueprint.problem;
  const int end_rank = context.first_rank() + context.local_ranks();
  Space space = Space::real;
  is_port = name.starts_with(kPortPrefix);
  if (is_port) {
    const PortArray& port = distributed_port(blueprint, name.substr(kPortPrefix.size()), array.tag);
    title = fmt::format("the {} '{}'", name_of(port.port.role), port.port.name);
    space = port.space;
    for (int rank = context.first_rank(); rank < end_rank; ++rank) layouts.push_back(plan.layout(port.port.name, rank));
  } else if (name == "input" || name == "output") {
    const Direction reader = name == "input" ? Direction::forward : Direction::backward;
    check_element(blueprint, reader, array.tag, problem.in_place);
    title = fmt::format("the {}", name);
    space = space_read_by(problem, reader);
    for (int rank = context.first_rank(); rank < end_rank; ++rank)
      layouts.push_back(detail::Access::layout(blueprint, reader, rank));
  } else {
    fail<BadRequest>("unknown array '{0:.60}'; choose input, output, or a port's as in port.{0:.60}", name);
  }

  const Storage& storage = space == Space::real || is_halo(problem) ? problem.input : problem.output;
  is_sphere = problem.sphere && space == Space::spectral;
  order = !is_sphere ? order_of(storage, count(problem.shape)) : storage.interleaved ? Order{1, 0} : Order{0, 1};

  if (count(array.blocks) != context.local_ranks()) {
    fail<BadRequest>("{} has {} block(s), and this process has {} rank(s); pass an array from this plan", title,
                     array.blocks.size(), context.local_ranks());
  }
  blocks.element_bytes = static_cast<Index>(layouts.front().element_bytes());
  for (int local = 0; local < context.local_ranks(); ++local) {
    const RankBlock& block =
        blocks.ranks.emplace_back(rank_block(layouts[local], array.blocks[local], context.gpus[local]));
    const std::string owned = fmt::format("{} of rank {}", title, context.first_rank() + local);
    const Index bytes =
        volume(block.points.box) == 0 ? 0 : (block.points.offset + block.points.span()) * blocks.element_bytes;
    if (!array.bytes.empty() && array.bytes[local] < static_cast<std::size_t>(bytes)) {
      fail<BadRequest>("{} has {} bytes, and its points need {}; make it with this plan", owned, array.bytes[local],
                       bytes);
    }
    check_block(owned, block, blocks.element_bytes, needed);
  }
}

}  // namespace wefft
