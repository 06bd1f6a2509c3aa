#include "planner/passes/allocator.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/ir/sliced_run.hpp"
#include "planner/passes/slot_search.hpp"

namespace wefft {
namespace {

// Whole arrays are as large as the caller's, so a search deals them to slots. Everything else is packed behind those.
struct SortedLifetimes {
  explicit SortedLifetimes(const Schedule& schedule) {
    for (const Lifetime& lifetime : lifetimes_of(schedule)) {
      const ValueKind kind = schedule.values[lifetime.value].kind;
      const bool is_array = kind == ValueKind::source || kind == ValueKind::result || kind == ValueKind::temporary;
      (lifetime.slices > 0 ? rings : is_array ? arrays : others).push_back(lifetime);
    }
  }

  std::vector<Lifetime> arrays;
  std::vector<Lifetime> rings;
  std::vector<Lifetime> others;
};

void place_in_slots(Schedule& schedule, const std::vector<Lifetime>& arrays) {
  SlotSearch search(schedule, arrays);
  for (const Capacities& capacities : search.capacities_by_total()) {
    const std::vector<Slot> slots = search.find(capacities);
    if (slots.empty()) continue;
    const bool on_host = schedule.values[arrays[1].value].on_host;
    Index& end = on_host ? schedule.scratch_bytes : schedule.workspace_bytes;
    const Index alignment = capacities[0] < 16 * kArrayAlignment ? kBufferAlignment : kArrayAlignment;
    Capacities offsets{};
    for (int slot = 0; slot < count(capacities) && capacities[slot] > 0; ++slot) {
      offsets[slot] = round_up(end, alignment);
      end = offsets[slot] + capacities[slot];
    }
    for (int index = 0; index < count(arrays); ++index) {
      GlobalValue& value = schedule.values[arrays[index].value];
      const Slot slot = slots[index];
      value.place = slot == Slot::source ? Place{Buffer::source}
                    : slot == Slot::target
                        ? Place{Buffer::target}
                        : Place{on_host ? Buffer::scratch : Buffer::workspace, offsets[static_cast<int>(slot)]};
      value.place.bytes = value.array.most_bytes();
    }
    return;
  }
  fail<InternalError>("no buffers can hold the arrays of this schedule");
}

Index room_for(const Schedule& schedule, const Lifetime& lifetime) {
  const GlobalValue& value = schedule.values[lifetime.value];
  Index bytes = value.array.most_bytes();
  if (lifetime.slices == 0) return bytes;
  Box block{Extents(value.array.shape.size()), {}};
  for (int dim = 0; dim < count(block.lower); ++dim) block.extent.push_back(value.array.extent_bound(dim).most);
  const Box slice = schedule.nodes[lifetime.producer].split.part(block, 0, value.grain);
  for (int dim = 0; dim < count(block.lower) && bytes > 0; ++dim) {
    const Index multiple = dim == value.array.order.back() ? value.array.row_multiple : 1;
    if (slice.extent[dim] < block.extent[dim])
      bytes = ceil_div(bytes, round_up(block.extent[dim], multiple)) * round_up(slice.extent[dim], multiple);
  }
  return lifetime.slices * round_up(bytes, kArrayAlignment);
}

// A bin is memory that values take one after another.
struct Bin {
  std::vector<int> values;
  int slices = 0;
  Index alignment = 1;
  Index bytes = 0;
  int last = 0;
};

// Each value takes the first bin that is free. Where none is in use, the bins start anew. Returns the end of the last.
Index pack(Schedule& schedule, std::vector<Lifetime> lifetimes, Buffer buffer, Index start) {
  std::ranges::stable_sort(lifetimes, {}, &Lifetime::first);
  Index end = start;
  std::vector<Bin> bins;
  const auto place_bins = [&] {
    Index offset = start;
    for (const Bin& bin : std::exchange(bins, {})) {
      offset = round_up(offset, bin.alignment);
      for (int value : bin.values) schedule.values[value].place = {buffer, offset, bin.bytes};
      end = std::max(end, offset += bin.bytes);
    }
  };
  for (const Lifetime& lifetime : lifetimes) {
    if (std::ranges::all_of(bins, [&](const Bin& bin) { return bin.last < lifetime.first; })) place_bins();
    auto bin = std::ranges::find_if(
        bins, [&](const Bin& each) { return lifetime.slices > 0 && each.values.back() == lifetime.overwrites; });
    if (bin == bins.end()) {
      bin = std::ranges::find_if(
          bins, [&](const Bin& each) { return each.last < lifetime.first && each.slices == lifetime.slices; });
    }
    if (bin == bins.end()) bin = bins.insert(bins.end(), {{}, lifetime.slices});
    const bool is_large = lifetime.slices > 0 || schedule.values[lifetime.value].kind == ValueKind::work_area;
    bin->values.push_back(lifetime.value);
    bin->alignment = std::max(bin->alignment, is_large ? kArrayAlignment : kBufferAlignment);
    bin->bytes = std::max(bin->bytes, room_for(schedule, lifetime));
    bin->last = lifetime.last;
  }
  place_bins();
  return end;
}

void place_spill(Schedule& schedule, GlobalValue& value) {
  const DistributedArray& array = value.array;
  if (!array.spill) return;
  value.spill_offset = round_up(schedule.workspace_bytes, kBufferAlignment);
  for (int rank : representative_ranks(array, array)) {
    const Index end = value.spill_offset + array.spilled_size(rank) * array.element.bytes();
    schedule.workspace_bytes = std::max(schedule.workspace_bytes, end);
  }
}

bool has_slices_that_travel(const Schedule& schedule, const std::vector<Lifetime>& rings) {
  return std::ranges::any_of(rings,
                             [&](const Lifetime& one) { return SlicedRun(schedule, one.producer).has_exchange(); });
}

// Whether nothing uses that much of the target before the result's node, which follows all slices on its own rank.
bool has_idle_target(const Schedule& schedule, const std::vector<Lifetime>& arrays, Index bytes) {
  const DistributedArray& target = schedule.target();
  const int last = arrays.back().producer;
  const auto is_in_target = [&](const Lifetime& one) {
    return schedule.values[one.value].place.buffer == Buffer::target;
  };
  const auto has_room = [&](int rank) { return target.bytes(rank) >= bytes; };
  return std::ranges::count_if(arrays, is_in_target) == 1 && !target.has_gaps() && !schedule.is_sliced(last) &&
         !schedule.stores_to_peers(last) && std::ranges::all_of(representative_ranks(target, target), has_room);
}

}  // namespace

void place_values(Schedule& schedule) {
  SortedLifetimes lifetimes(schedule);
  schedule.workspace_bytes = schedule.scratch_bytes = 0;
  place_in_slots(schedule, lifetimes.arrays);
  if (!lifetimes.rings.empty() &&
      (has_slices_that_travel(schedule, lifetimes.rings) ||
       !has_idle_target(schedule, lifetimes.arrays, pack(schedule, lifetimes.rings, Buffer::target, 0)))) {
    lifetimes.others.insert(lifetimes.others.end(), lifetimes.rings.begin(), lifetimes.rings.end());
  }
  schedule.workspace_bytes = pack(schedule, lifetimes.others, Buffer::workspace, schedule.workspace_bytes);
  for (GlobalValue& value : schedule.values) {
    if (value.kind == ValueKind::port) value.place = {Buffer::port};
  }
  for (const Lifetime& lifetime : lifetimes.arrays) place_spill(schedule, schedule.values[lifetime.value]);
}

bool can_place(const Schedule& schedule) {
  SlotSearch search(schedule, SortedLifetimes(schedule).arrays);
  return !search.find(search.most_capacities()).empty();
}

Index least_memory(Schedule schedule) {
  place_values(schedule);
  return schedule.workspace_bytes + schedule.scratch_bytes;
}

}  // namespace wefft
