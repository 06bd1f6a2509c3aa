#include "runtime/plan/array_checks.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

// This is enough for the fields of a solver, which it transforms in turn.
constexpr int kCallsRemembered = 32;

}  // namespace

Piece block_points(const DistributedArray& array, int rank) {
  return array.has_gaps() ? array.block(rank, 0) : Piece{{{0}, {array.size(rank)}}, rank, 0, 0, {1}};
}

ArrayChecks::ArrayChecks(const Blueprint& blueprint, Direction direction, const std::vector<Program>& programs,
                         const std::vector<int>& gpus, const WorkArea& work_area, const MemoryMap& map)
    : map_(map) {
  const Schedule& schedule = blueprint.schedule(direction);
  for (int local = 0; local < count(programs); ++local) {
    const Program& program = programs[local];
    const auto add_block = [&](std::string_view name, Buffer buffer, bool is_written, int port = -1) -> Footprint& {
      const std::string owner = program.ranks == 1 ? "" : fmt::format(" of rank {}", program.rank);
      blocks_.push_back({fmt::format("the {}{}", name, owner), local, buffer, port, {}, is_written, {gpus[local]}});
      return blocks_.back().footprint;
    };
    const auto add_points = [&](Footprint& footprint, const DistributedArray& array) {
      footprint.add(block_points(array, program.rank), array.element.bytes());
    };

    if (schedule.in_place) {
      add_block("array", Buffer::target, true);
    } else {
      add_block("source", Buffer::source, schedule.may_overwrite_source);
    }
    // A halo touches ghosts too.
    const auto add_side = [&](const DistributedArray& array, bool is_target) {
      for (const HaloOutline& halo : program.all_halos()) {
        if ((program.halo || halo.fills) != is_target) continue;
        for (const Box& reach : halo.reaches)
          blocks_.back().footprint.add(halo.cells.part(reach), array.element.bytes());
      }
      add_points(blocks_.back().footprint, array);
    };
    add_side(schedule.source(), false);
    if (!schedule.in_place) add_block("target", Buffer::target, true);
    add_side(schedule.target(), true);
    for (int number = 0; number < count(schedule.ports); ++number) {
      const PortArray& port = schedule.ports[number];
      if (port.port.role == Role::parameter) continue;
      add_points(add_block(fmt::format("port '{}'", port.port.name), Buffer::port, is_written(port.port.role), number),
                 port.array);
    }
    add_block(work_area.name, Buffer::workspace, true) = Footprint(work_area.bytes);
    if (!work_area.is_borrowed) blocks_.back().gpus.clear();
  }
  std::erase_if(blocks_, [](const Block& block) { return block.footprint.empty(); });
  add_peers(programs, gpus);
  call_.pointers.resize(blocks_.size());
}

void ArrayChecks::add_peers(const std::vector<Program>& programs, const std::vector<int>& gpus) {
  if (std::ranges::count(gpus, gpus.front()) == count(gpus)) return;
  for (int local = 0; local < count(programs); ++local) {
    const auto add = [&](const Piece* piece) {
      const Value& value = programs[local].values[piece->value];
      const int owner = piece->rank - programs.front().rank;
      for (auto block = std::ranges::lower_bound(blocks_, owner, {}, &Block::local);
           block != blocks_.end() && block->local == owner; ++block) {
        const bool is_its =
            block->buffer == value.buffer && (value.buffer != Buffer::port || block->port == value.port);
        if (is_its && !block->gpus.empty() && std::ranges::count(block->gpus, gpus[local]) == 0)
          block->gpus.push_back(gpus[local]);
      }
    };
    for (const Step& step : programs[local].steps) {
      for (const Accesses& accesses : accesses_of(step)) {
        std::ranges::for_each(accesses.reads, add);
        std::ranges::for_each(accesses.writes, add);
      }
    }
  }
}

void ArrayChecks::check(std::span<const Arguments> arguments, std::span<const Memory> work_areas) {
  for (int number = 0; number < count(blocks_); ++number) {
    const Block& block = blocks_[number];
    const Arguments& own = arguments[block.local];
    call_.pointers[number] = address_of(block.buffer == Buffer::source   ? own.source
                                        : block.buffer == Buffer::target ? own.target
                                        : block.buffer == Buffer::port   ? own.ports[block.port]
                                                                         : work_areas[block.local].get());
  }
  const auto is_unchanged = [&](const StampedAddress& known) {
    return known.stamp != 0 && map_.stamp_at(known.address) == known.stamp;
  };
  auto same = std::ranges::find(passed_, call_.pointers, &Passed::pointers);
  if (same != passed_.end() && std::ranges::all_of(same->stamps, is_unchanged)) return;
  check_reachable(arguments.front().stream);
  if (same == passed_.end()) {
    check_apart();
    if (count(passed_) < kCallsRemembered) passed_.emplace_back();
    same = passed_.begin() + oldest_;
    oldest_ = (oldest_ + 1) % kCallsRemembered;
  }
  *same = call_;
}

void ArrayChecks::check_reachable(Stream stream) {
  call_.stamps.clear();
  for (int number = 0; number < count(blocks_); ++number) {
    const Block& block = blocks_[number];
    const Address pointer = call_.pointers[number];
    const std::size_t earlier_stamps = call_.stamps.size();
    for (int gpu : block.gpus) {
      call_.stamps.resize(earlier_stamps);  // they are the same for each GPU
      const MemoryUse use{gpu, pointer + block.footprint.first(), pointer + block.footprint.end(),
                          block.is_written ? Permission::write : Permission::read, stream};
      if (const std::string obstacle = obstacle_to(use, map_, call_.stamps); !obstacle.empty())
        fail<BadRequest>("{} {}", block.name, obstacle);
    }
  }
}

void ArrayChecks::check_apart() const {
  const auto first_of = [&](int block) { return call_.pointers[block] + blocks_[block].footprint.first(); };
  std::vector<int> by_address = natural_order(count(blocks_));
  std::ranges::sort(by_address, {}, first_of);
  for (auto low = by_address.begin(); low != by_address.end(); ++low) {
    const Address end = call_.pointers[*low] + blocks_[*low].footprint.end();
    for (auto high = low + 1; high != by_address.end() && first_of(*high) < end; ++high) {
      const Block& earlier = blocks_[std::min(*low, *high)];
      const Block& later = blocks_[std::max(*low, *high)];
      const auto distance = static_cast<Index>(call_.pointers[*high] - call_.pointers[*low]);
      if (!earlier.is_written && !later.is_written) continue;
      if (!blocks_[*low].footprint.overlaps(blocks_[*high].footprint, distance)) continue;
      const bool is_one_array = distance == 0 && earlier.local == later.local && later.buffer == Buffer::target;
      fail<BadRequest>("{} overlaps {}, and the plan writes one of them; give each memory of its own{}", later.name,
                       earlier.name, is_one_array ? ", or set the problem's in_place" : "");
    }
  }
}

}  // namespace wefft
