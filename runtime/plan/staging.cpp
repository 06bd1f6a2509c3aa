#include "runtime/plan/staging.hpp"

#include "planner/ir/line_layout.hpp"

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

Staging stage_unaligned(detail::PlanState& plan, Direction direction, std::span<Arguments> arguments) {
  const Blueprint& blueprint = plan.blueprint;
  const Schedule& schedule = blueprint.schedule(direction);
  Staging staging{arguments, plan.workspace->lock.get()};
  for (int local = 0; local < count(arguments) && !blueprint.problem.halo; ++local) {
    const Program& program = plan.half(direction).programs[local];
    const auto stand_in = [&](Direction reader, Index bytes) {
      Memory& memory = plan.staging[local][schedule.in_place ? 0 : static_cast<int>(reader)];
      if (!memory) memory = plan.context->backend->allocate_for_call(local, bytes);
      return memory.get();
    };
    const auto add = [&](std::vector<Staging::Copy>& copies, void* to, const void* from, Direction reader) {
      const DistributedArray& array = reader == direction ? schedule.source() : schedule.target();
      const Piece points = block_points(blueprint.problem, array, reader, program.rank);
      if (volume(points.box) == 0) return;
      copies.push_back(
          {local, StridedCopy::between(static_cast<std::byte*>(to), points, static_cast<const std::byte*>(from), points,
                                       array.element.bytes(), points)});
    };
    Arguments& own = arguments[local];
    if (!is_aligned(blueprint, direction, own.source) && program.source_bytes > 0) {
      std::byte* aligned = stand_in(direction, program.source_bytes);
      add(staging.in, aligned, own.source, direction);
      own.source = aligned;
    }
    if (!is_aligned(blueprint, opposite(direction), own.target) && program.target_bytes > 0) {
      std::byte* aligned = stand_in(opposite(direction), program.target_bytes);
      add(staging.out, own.target, aligned, opposite(direction));
      own.target = aligned;
    }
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
