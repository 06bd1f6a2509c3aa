#include "planner/emit/local_values.hpp"

#include "planner/emit/labels.hpp"

namespace wefft {
namespace {

bool is_stored_by_peers(const Schedule& schedule, int value) {
  const int node = schedule.producer(value);
  return value == schedule.nodes[node].outputs.front() &&
         (schedule.stores_to_peers(node) || schedule.nodes[node].has_stores_by_peers());
}

}  // namespace

Turn::Turn(const Schedule& schedule, const Split& split, int part) {
  const GridSide gpus{schedule.gpus};
  gpu = gpus.block_of_point(split.all_parts(), part);
  earlier = part - static_cast<int>(gpus.block_start(split.all_parts(), gpu));
  is_last = part + 1 == gpus.block_start(split.all_parts(), gpu + 1);
}

LocalValues::LocalValues(const Schedule& schedule, int rank)
    : schedule_(schedule), rank_(rank), names_(value_names(schedule)), numbers_(schedule.values.size()) {
  add_whole(Schedule::kSource);
  for (int index = 0; index < count(schedule.nodes); ++index) {
    const int first = index;
    while (schedule.nodes[index].split.alive > 0) ++index;
    if (index > first) add_slices(first, index);
    for (int inner = first; inner < index; ++inner) {
      const int last = schedule.nodes[inner].outputs.back();
      if (schedule.values[last].kind == ValueKind::shares) add_whole(last);
    }
    const Node& node = schedule.nodes[index];
    for (int value : node.outputs) {
      if (schedule.values[value].kind == ValueKind::port) continue;
      add_whole(value, is_stored_by_peers(schedule, value));
    }
  }
  for (int value = 0; value < count(schedule.values); ++value) {
    if (schedule.values[value].kind == ValueKind::port) add_whole(value);
  }
}

void LocalValues::add_whole(int value, bool stored_by_peers) {
  const auto& [array, kind, on_host, port, grain, place, spill_offset] = schedule_.values[value];
  const int blocks = schedule_.gpus > 1 && !on_host ? schedule_.gpus : 1;
  numbers_[value] = {count(list), blocks > 1 ? 1 : 0};
  for (int gpu = 0; gpu < blocks; ++gpu) {
    // A program has either ranks or GPUs of its own.
    const int block = rank_ + gpu;
    list.push_back(
        {.name = names_[value],
         .element = array.element,
         .box = array.box(block),
         .size = array.size(block),
         .buffer = place.buffer,
         .byte_offset = gpu * schedule_.workspace_bytes + place.byte_offset,
         .stored_by_peers = stored_by_peers,
         .is_list = kind == ValueKind::messages,
         .port = kind == ValueKind::port ? port : -1,
         .missing_points = array.missing_points(block),
         .is_updated = kind == ValueKind::port ||
                       (kind == ValueKind::shares && schedule_.nodes[schedule_.producer(value)].has_operators())});
  }
  if (!array.spill) return;
  list.push_back({.name = names_[value] + "_spill",
                  .element = array.element,
                  .box = array.spilled_box(rank_),
                  .size = array.spilled_size(rank_),
                  .byte_offset = spill_offset});
}

void LocalValues::add_slices(int first_node, int end_node) {
  std::vector<int> values;
  for (int node = first_node; node < end_node; ++node) {
    std::ranges::copy_if(schedule_.nodes[node].outputs, std::back_inserter(values),
                         [&](int value) { return schedule_.is_in_slices(node, value); });
  }
  for (int index = 0; index < count(values); ++index) numbers_[values[index]] = {count(list) + index, count(values)};
  const Split& split = schedule_.nodes[first_node].split;
  const auto parts = static_cast<int>(split.all_parts());
  for (int part = 0; part < parts; ++part) {
    const Turn turn(schedule_, split, part);
    for (int value : values) {
      const auto& [array, kind, on_host, port, grain, ring, spill_offset] = schedule_.values[value];
      const Box box =
          split.shuffle ? array.slice(*split.shuffle, part).box(rank_) : split.part(array.box(rank_), part, grain);
      const int slowest = array.order.front();
      list.push_back(
          {.name = names_[value] + (part > 0 ? "'" : ""),
           .element = array.element,
           .box = box,
           .size = volume(box) == 0 ? 0 : box.extent[slowest] * array.strides(array.with_ghosts(box.extent))[slowest],
           .buffer = ring.buffer,
           .byte_offset = turn.gpu * schedule_.workspace_bytes + ring.byte_offset +
                          turn.earlier % split.alive * (ring.bytes / split.alive),
           .stored_by_peers = is_stored_by_peers(schedule_, value),
           .slices = parts});
    }
  }
}

Piece LocalValues::slice(int value, int part) const {
  const DistributedArray& array = schedule_.values[value].array;
  const Box& box = list[number_of(value, part)].box;
  return {box, rank_, number_of(value, part), 0, array.strides(array.with_ghosts(box.extent))};
}

}  // namespace wefft
