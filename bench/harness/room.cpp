#include "bench/harness/room.hpp"

#include <algorithm>
#include <limits>

#include "runtime/backend/host_link.hpp"
#include "runtime/plan/state.hpp"

namespace wefft::bench {

Index room_per_process(const Context& context) {
  if (!context.on_gpu()) return std::numeric_limits<Index>::max();
  // The rest is for NCCL, cuFFT and the driver.
  constexpr double kUsable = 0.9;
  detail::ContextState& state = *detail::Access::state(context);
  Team& team = state.team;
  std::int64_t own_gpu = 0;
  std::size_t free = 0;
  team.barrier();  // all must have freed their earlier arrays
  team.together([&] {
    own_gpu = static_cast<std::int64_t>(std::hash<std::string>()(state.backend->gpu_id()));
    free = free_bytes_on(context.gpu());
  });
  const auto sharers = std::ranges::count(team.gather(own_gpu), own_gpu);
  return team.minimum(static_cast<Index>(kUsable * static_cast<double>(free)) / sharers);
}

}  // namespace wefft::bench
