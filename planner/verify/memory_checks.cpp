#include "planner/verify/memory_checks.hpp"

#include <algorithm>
#include <optional>

#include "planner/ir/strided_bytes.hpp"

namespace wefft {
namespace {

bool share_memory(const Value& a, const Value& b) {
  return a.buffer == b.buffer && a.port == b.port && a.byte_offset < b.byte_offset + b.size * b.element.bytes() &&
         b.byte_offset < a.byte_offset + a.size * a.element.bytes();
}

// Returns the dimensions that tell lines apart, if the two pieces' arrays keep each line in the same bytes.
std::optional<std::vector<int>> common_lines(const Value& a, const Piece& in_a, const Value& b, const Piece& in_b) {
  const Index a_bytes = a.element.bytes();
  const Index b_bytes = b.element.bytes();
  if (a.byte_offset + in_a.offset_of(a.box.lower) * a_bytes != b.byte_offset + in_b.offset_of(b.box.lower) * b_bytes) {
    return {};
  }
  Extents hull = a.box.extent;
  std::ranges::transform(hull, b.box.extent, hull.begin(), std::ranges::max);
  const bool are_parts_of_one = a_bytes == b_bytes && a.box.lower == b.box.lower && in_a.strides == in_b.strides &&
                                is_one_to_one(hull, in_a.strides);
  std::vector<int> dims;
  for (int dim = 0; dim < count(in_a.strides); ++dim) {
    const bool same = a.box.lower[dim] == b.box.lower[dim] && a.box.extent[dim] == b.box.extent[dim] &&
                      (a.box.extent[dim] == 1 || in_a.strides[dim] * a_bytes == in_b.strides[dim] * b_bytes);
    const bool is_real_line = a_bytes != b_bytes && in_a.strides[dim] == 1 && in_b.strides[dim] == 1;
    if (!same && !is_real_line && !are_parts_of_one) return {};
    if (same) dims.push_back(dim);
  }
  return dims;
}

// Whether each tile stores only at places from which it has loaded, if both maps have one piece at the same addresses.
bool keeps_places(const Sweep& sweep) {
  const auto stays_in_tile = [&](const std::optional<Shuffle>& shuffle) {
    return !shuffle || holds_whole_lines(sweep.body, shuffle->dim);
  };
  return keeps_lines(sweep.body) && stays_in_tile(sweep.load_form.shuffle) && stays_in_tile(sweep.store_form.shuffle);
}

class MemoryChecker : public RankMemory {
 public:
  void run() const {
    for (int value = 1; value < count(program.values) && !program.halo; ++value) {
      if (program.values[value].is_list) continue;
      program.values[value].is_updated ? check_updates(value) : check_value(value);
    }
    for (const Use& write : uses[owner]) {
      if (write.writes) check_conflicts(write);
    }
    for (const Use& use : uses[owner]) {
      if (use.step.program != owner && !program.shares_graph) check_visit(use);
    }
  }

 private:
  bool ordered(const Use& a, const Use& b) const {
    return a.step == b.step ? a.sweep < b.sweep : order.precedes(a.step, b.step);
  }

  // A halo's array holds the source and the result side by side, and `check_halo_values` keeps them apart.
  bool is_callers_halo(int value) const {
    return program.halo ? !program.values[value].is_list : contains(program.halo_stages, value, &HaloOutline::result);
  }

  // Whatever touches the points that a step changes must come wholly before it or after it.
  void check_updates(int value) const {
    for (const Use& write : uses[owner]) {
      if (write.value != value || !write.writes) continue;
      for (const Use& other : uses[owner]) {
        if (other.value != value || other.step == write.step) continue;
        if (other.step.step < write.step.step ? ordered(other, write) : ordered(write, other)) continue;
        for_each_overlap(boxes_of(write.pieces), boxes_of(other.pieces), [&](int /*written*/, int /*used*/) {
          require(false, write.step, "changes points that may be in use by " + name_of_step(programs, other.step));
        });
      }
    }
  }

  void check_value(int index) const {
    const Value& value = program.values[index];
    Pieces written;
    std::vector<const Use*> writers;
    for (const Use& use : uses[owner]) {
      if (use.value != index || !use.writes) continue;
      written.insert(written.end(), use.pieces.begin(), use.pieces.end());
      writers.insert(writers.end(), use.pieces.size(), &use);
    }
    const auto require_written = [&](bool holds) {
      if (holds || (!has_all && value.stored_by_peers)) return;
      require_of_rank(false, fmt::format("the points of {} are not each written once", value.name));
    };
    // Only the result must be written whole. Other values may have gaps that messages bypass, if nothing reads those.
    require_written(are_disjoint(written));
    Index points = value.missing_points;
    for (const Piece* piece : written) points += volume(piece->box);
    require_written(index != program.result || points == volume(value.box));
    if (!written.empty()) require(have_own_elements(written), writers[0]->step, "writes pieces that overlap in memory");

    const std::vector<const Box*> written_boxes = boxes_of(written);
    for (const Use& use : uses[owner]) {
      if (use.value != index || use.writes) continue;
      Index unwritten = 0;
      for (const Piece* piece : use.pieces) unwritten += volume(piece->box);
      for_each_overlap(written_boxes, boxes_of(use.pieces), [&](int write, int read) {
        const Box common = intersect(use.pieces[read]->box, written[write]->box);
        unwritten -= volume(common);
        require(agree(*use.pieces[read], *written[write], common), use.step,
                "reads points where they were not written");
        require(ordered(*writers[write], use), use.step, "may read points before they are written");
      });
      require_written(unwritten == 0);
    }
  }

  void check_conflicts(const Use& write) const {
    for (const Use& other : uses[owner]) {
      if (!share_memory(program.values[write.value], program.values[other.value])) continue;
      const auto complain = [&](StepId writer) {
        require(false, writer, "overwrites a value that may be in use by " + name_of_step(programs, other.step));
      };
      // Every use of an earlier value must be over.
      if (other.value < write.value && !is_callers_halo(write.value)) {
        const bool safe = other.step == write.step
                              ? other.writes || overwrites_in_step(other, write)
                              : order.precedes(other.step, write.step) || touch_other_lines(other, write);
        if (!safe) complain(write.step);
      }
      const StepId next{write.step.program, write.step.step, 1};
      if (has_all && !order.precedes(other.step, next)) complain(next);
    }
  }

  // A rank may touch a peer only during the peer's execution. Outside it the workspace may be another plan's, or gone.
  void check_visit(const Use& use) const {
    require(order.precedes({owner, 0}, use.step) && order.precedes(use.step, {owner, count(program.steps) - 1}),
            use.step, fmt::format("may touch rank {} while that is outside the execution", program.rank));
  }

  StridedBytes bytes_of(const Piece& piece) const {
    const Value& value = program.values[piece.value];
    return {piece, value.element, value.byte_offset};
  }

  // Whether two uses of the same memory touch different bytes or lines, as the parts of a run that works in place do.
  bool touch_other_lines(const Use& a, const Use& b) const {
    for (const Piece* in_a : a.pieces) {
      for (const Piece* in_b : b.pieces) {
        if (!bytes_of(*in_a).may_meet(bytes_of(*in_b))) continue;
        const auto dims = common_lines(program.values[a.value], *in_a, program.values[b.value], *in_b);
        const Box common = intersect(in_a->box, in_b->box);
        if (!dims || std::none_of(dims->begin(), dims->end(), [&](int dim) { return common.extent[dim] == 0; })) {
          return false;
        }
      }
    }
    return true;
  }

  // A sweep may overwrite what it reads if each line keeps its bytes, since a line is loaded before it is stored.
  bool works_in_place(const Use& read, const Use& write) const {
    const Step& step = program.steps[read.step.step];
    if (read.pieces.size() != 1 || write.pieces.size() != 1 || step.is_exchange()) return false;
    const auto dims =
        common_lines(program.values[read.value], *read.pieces[0], program.values[write.value], *write.pieces[0]);
    const auto* kernel = std::get_if<KernelStep>(&step.work);
    if (kernel != nullptr && !keeps_places(kernel->sweeps[read.sweep])) return false;
    for (int dim = 0; dims && kernel != nullptr && dim < count(read.pieces[0]->strides); ++dim) {
      if (!contains(*dims, dim) && !works_along(kernel->sweeps[read.sweep].body, dim)) return false;
    }
    return dims.has_value();
  }

  // Within one step, memory may pass from a value to a later one only through sweeps that each work in place.
  bool overwrites_in_step(const Use& read, const Use& write) const {
    if (read.sweep == write.sweep) return works_in_place(read, write);
    const Value& between = program.values[read.value + 1];
    const Value& written = program.values[write.value];
    return between.buffer == written.buffer && between.byte_offset == written.byte_offset;
  }
};

}  // namespace

void check_memory(const RankMemory& memory) { MemoryChecker{memory}.run(); }

}  // namespace wefft
