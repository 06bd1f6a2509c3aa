#include "runtime/plan/room.hpp"

#include <algorithm>

namespace wefft {
namespace {

// A smaller workspace is not what fills a GPU, and asking the driver takes time.
constexpr Index kLeastScarceBytes = Index{64} << 20;
// Kernels, their tables and graphs take a little too.
constexpr Index kSpareBytes = Index{64} << 20;

Index arrays_bytes(const Schedule& schedule) {
  const Index source = schedule.source().most_bytes();
  const Index target = schedule.target().most_bytes();
  Index bytes = schedule.in_place ? std::max(source, target) : source + target;
  for (const PortArray& port : schedule.ports) bytes += port.array.most_bytes();
  return bytes;
}

Index room_on(const MemoryLevel& memory, Index sharers, Index arrays) {
  // The caller may have allocated the arrays already, unless less than they take is in use.
  const bool lacks_arrays = memory.total - memory.free < sharers * arrays;
  return std::max<Index>(0, (memory.free - kSpareBytes) / sharers - (lacks_arrays ? arrays : 0));
}

}  // namespace

std::optional<Index> scarce_room(detail::ContextState& context, const Blueprint& blueprint,
                                 const std::optional<Workspace>& given) {
  const Index needed = blueprint.workspace_bytes();
  if (needed < kLeastScarceBytes) return {};
  Index room = needed;
  if (given) room = static_cast<Index>(std::min<std::size_t>(given->bytes(), needed));
  context.team.together([&] {
    free_unmapped_memory();
    for (int local = 0; local < context.local_ranks() && !given; ++local) {
      const std::optional<MemoryLevel> memory = context.backend->memory_level(local);
      const int sharers = count(context.machine.gpus.members(context.first_rank() + local, context.machine.ranks));
      if (memory) room = std::min(room, room_on(*memory, sharers, arrays_bytes(blueprint.schedules.front())));
    }
  });
  room = context.team.minimum(room);
  return room < needed ? std::optional(room) : std::nullopt;
}

}  // namespace wefft
