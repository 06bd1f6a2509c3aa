// The checks that concern the memory of a call's arrays.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "planner/planner.hpp"
#include "runtime/memory/footprint.hpp"
#include "runtime/memory/memory.hpp"
#include "runtime/memory/memory_map.hpp"
#include "wefft/plan.hpp"

namespace wefft {

/// The points of a rank's block of a caller's array, in elements. Without gaps they are one run, which has padding too.
Piece block_points(const DistributedArray& array, int rank);

/// Memory of the plan's that no array may overlap.
struct WorkArea {
  std::string_view name;
  Index bytes = 0;
  /// The caller may have freed it, or given the wrong kind.
  bool is_borrowed = false;
};

/// Refuses a call in which something that is written shares a byte with anything else, or in which a GPU or the host
/// would touch memory that it cannot reach. It remembers the last few calls, so that the same arrays cost little.
class ArrayChecks {
 public:
  /// `programs` and `gpus` are those of the local ranks. `map` must outlive it.
  ArrayChecks(const Blueprint& blueprint, Direction direction, const std::vector<Program>& programs,
              const std::vector<int>& gpus, const WorkArea& work_area, const MemoryMap& map);

  /// Both have an entry for each local rank, whose ports are complete. Throws `BadRequest`.
  void check(std::span<const Arguments> arguments, std::span<const Memory> work_areas);

 private:
  /// One local rank's source, target, port or work area.
  struct Block {
    std::string name;
    int local;
    Buffer buffer;
    int port;
    Footprint footprint;
    bool is_written;
    /// The GPUs whose kernels touch the block. It is empty if the plan itself has made sure that they can.
    std::vector<int> gpus;
  };

  /// A call that has passed.
  struct Passed {
    std::vector<Address> pointers;
    std::vector<StampedAddress> stamps;
  };

  void add_peers(const std::vector<Program>& programs, const std::vector<int>& gpus);
  void check_reachable(Stream stream);
  void check_apart() const;

  const MemoryMap& map_;
  std::vector<Block> blocks_;
  /// The call that is being checked. Its pointers are by block.
  Passed call_;
  std::vector<Passed> passed_;
  int oldest_ = 0;
};

}  // namespace wefft
