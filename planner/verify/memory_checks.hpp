// The verifier's checks of one rank's memory, against all the steps of any rank that touch it.
#pragma once

#include <span>
#include <vector>

#include "planner/base/fail.hpp"
#include "planner/verify/pieces.hpp"
#include "planner/verify/step_order.hpp"

namespace wefft {

/// One sweep's reads, or its writes, of one value on one rank.
struct Use {
  StepId step;
  int sweep = 0;
  int value = 0;
  bool writes = false;
  Pieces pieces;
};

/// One rank's memory, with the steps that touch it. The checks throw `InternalError`.
struct RankMemory {
  /// These are the programs of all ranks, or only this rank's. `owner` is its index among them.
  std::span<const Program> programs;
  int owner;
  /// There is a list for each program, of the uses of its memory.
  const std::vector<std::vector<Use>>& uses;
  const StepOrder& order;
  const Program& program = programs[owner];
  bool has_all = count(programs) == program.ranks;

  void require(bool holds, StepId id, std::string_view complaint) const {
    require_of_step(holds, programs, id, complaint);
  }
  void require_of_rank(bool holds, std::string_view complaint) const {
    if (!holds) fail<InternalError>("the program is wrong: on rank {}, {}", program.rank, complaint);
  }
};

/// Checks that each point is written once and before it is read, and that none is overwritten while it may be in use.
/// For a halo it checks only the latter.
void check_memory(const RankMemory& memory);
/// Checks a halo's array, inbox and outbox.
void check_halo_values(const RankMemory& memory);
/// Checks that each move fits the kernel, and joins points that differ only by periods.
void check_moves(std::span<const Program> programs, StepId id, const MoveStep& kernel);

}  // namespace wefft
