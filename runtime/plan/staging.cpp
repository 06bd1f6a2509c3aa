// Vector accesses and cuFFT need more than an element's alignment, so other arrays go through aligned stand-ins.
#include "planner/ir/line_layout.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "runtime/plan/state.hpp"

namespace wefft {
namespace {

// An array with gaps never serves cuFFT or holds intermediate data, so only the width of its own vectors counts.
Index alignment_of(const DistributedArray& array) {
  if (!array.has_gaps()) return kBufferAlignment;
  const MapForm form = array.form(array.distribution);
  Index width = kVectorBytes / array.element.bytes();
  while (width > 1 && !moves_vectors(form, form.fastest(), width)) width /= 2;
  return width * array.element.bytes();
}

// `pointer` is the array that `reader` reads.
bool is_aligned(const Blueprint& blueprint, Direction reader, const void* pointer) {
  const Address address = address_of(pointer);
  const auto suits = [&](Direction side) { return address % alignment_of(blueprint.schedule(side).source()) == 0; };
  return address % kBufferAlignment == 0 || (suits(reader) && (!blueprint.problem.in_place || suits(opposite(reader))));
}

}  // namespace

Staging detail::PlanState::stage_unaligned(Direction direction, std::span<Arguments> arguments) {
  const Schedule& schedule = blueprint.schedule(direction);
  Staging staging{arguments, workspace->lock.get()};
  for (int local = 0; local < count(arguments) && !is_halo(blueprint.problem); ++local) {
    const Program& program = half(direction).programs[local];
    // `pointer` is the array that `reader` reads, which is the source if that is the call's direction.
    const auto stage = [&](auto& pointer, Direction reader, Index bytes) {
      if (is_aligned(blueprint, reader, pointer) || bytes == 0) return;
      if (has_stage(blueprint.problem, Ghosts::add) || has_stage(blueprint.problem, Ghosts::fill)) {
        fail<BadRequest>("an array of rank {} is at {}; a pipeline with halos needs it aligned to {} bytes",
                         program.rank, static_cast<const void*>(pointer), kBufferAlignment);
      }
      Memory& stand_in = stand_ins[local][schedule.in_place ? 0 : static_cast<int>(reader)];
      if (!stand_in) stand_in = context->backend->allocate_for_call(local, bytes);
      auto* from = static_cast<std::byte*>(const_cast<void*>(std::exchange(pointer, stand_in.get())));
      std::byte* to = stand_in.get();
      const bool is_source = reader == direction;
      if (!is_source) std::swap(from, to);
      const DistributedArray& array = is_source ? schedule.source() : schedule.target();
      const Piece points = block_points(array, program.rank);
      if (volume(points.box) == 0) return;
      const StridedCopy copy = StridedCopy::between(to, points, from, points, array.element.bytes(), points);
      (is_source ? staging.in : staging.out).push_back({local, copy});
    };
    stage(arguments[local].source, direction, program.source_bytes);
    stage(arguments[local].target, opposite(direction), program.target_bytes);
  }
  return staging;
}

void Backend::copy_in(const Staging& staging) {
  for (const Staging::Copy& copy : staging.in) copy.points.run_on_host();
}

void Backend::copy_out(const Staging& staging) {
  for (const Staging::Copy& copy : staging.out) copy.points.run_on_host();
}

}  // namespace wefft
