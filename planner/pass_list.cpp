#include "planner/pass_list.hpp"

#include "planner/passes/allocator.hpp"
#include "planner/passes/copies.hpp"
#include "planner/passes/factors.hpp"
#include "planner/passes/fusion.hpp"
#include "planner/passes/hoisting.hpp"
#include "planner/passes/long_primes.hpp"
#include "planner/passes/loops.hpp"
#include "planner/passes/overlap.hpp"
#include "planner/passes/peer_overlap.hpp"
#include "planner/passes/peers.hpp"
#include "planner/passes/reversal.hpp"
#include "planner/passes/rings.hpp"
#include "planner/passes/room.hpp"
#include "planner/passes/scaling.hpp"
#include "planner/passes/slices.hpp"
#include "planner/passes/tiling.hpp"
#include "planner/passes/totals.hpp"
#include "planner/verify/schedule_verifier.hpp"

namespace wefft {

void run_passes(Schedule& schedule, const Machine& machine, Choices& choices, std::vector<std::string>& notes,
                const PassObserver& observe) {
  const std::pair<std::string_view, std::function<void()>> passes[] = {
      {"lowering", [] {}},
      {"join_operators", [&] { join_operators(schedule, machine.gpu, choices, notes); }},
      {"hoist_last_axis", [&] { hoist_last_axis(schedule, choices); }},
      {"store_to_peers", [&] { store_to_peers(schedule); }},
      {"choose_chunks", [&] { choose_chunks(schedule, machine, choices); }},
      {"choose_rings", [&] { choose_rings(schedule, choices); }},
      {"overlap_readers", [&] { overlap_readers(schedule, choices); }},
      {"fuse_copies", [&] { fuse_copies(schedule); }},
      {"drop_copies", [&] { drop_copies(schedule); }},
      {"drop_local_moves", [&] { drop_local_moves(schedule); }},
      {"pull_ragged_rows", [&] { pull_ragged_rows(schedule); }},
      {"align_rows_in_peers", [&] { align_rows_in_peers(schedule); }},
      {"choose_loops", [&] { choose_loops(schedule, machine, choices); }},
      {"convolve_long_primes", [&] { convolve_long_primes(schedule, machine.gpu); }},
      {"reverse_digits", [&] { reverse_digits(schedule, machine.gpu, choices); }},
      {"choose_slices", [&] { choose_slices(schedule, choices); }},
      {"choose_factors", [&] { choose_factors(schedule, machine.gpu, choices); }},
      {"slice_runs", [&] { slice_runs(schedule, choices); }},
      {"grow_in_place", [&] { grow_in_place(schedule); }},
      {"place_scales", [&] { place_scales(schedule); }},
      {"choose_tiles", [&] { choose_tiles(schedule, machine.gpu, choices); }},
      {"overlap_chunks", [&] { overlap_chunks(schedule); }},
      {"overlap_writers", [&] { overlap_writers(schedule, machine.gpu, choices); }},
      {"bypass_own_messages", [&] { bypass_own_messages(schedule); }},
      {"borrow_callers_layouts", [&] { borrow_callers_layouts(schedule); }},
      {"hoist_totals", [&] { hoist_totals(schedule); }},
      {"place_values", [&] { place_values(schedule); }},
  };
  for (const auto& [name, run] : passes) {
    run();
    verify(schedule, name);
    if (observe) observe(name, schedule);
  }
}

}  // namespace wefft
