#include "tests/halo/halo_trial.hpp"

#include <cmath>
#include <cstring>
#include <map>

#include "runtime/plan/state.hpp"
#include "tests/support/random.hpp"

namespace wefft::test {
namespace {

std::vector<std::size_t> local_bytes(const Context& context, const Plan& plan) {
  std::vector<std::size_t> bytes(context.local_ranks());
  for (int local = 0; local < count(bytes); ++local)
    bytes[local] = plan.input_layout(context.first_rank() + local).bytes();
  return bytes;
}

// Calls `visit(indices, byte offset of the first member)` for the box and all of its ghosts, in C order.
template <class Visit>
void for_each_stored_point(const Layout& layout, Visit visit) {
  if (layout.bytes() == 0) return;
  Extents extents = layout.box().extent;
  for (int axis = 0; axis < count(extents); ++axis)
    extents[axis] += layout.ghosts()[axis] + layout.upper_ghosts()[axis];
  Extents point(extents.size());
  for (Index number = 0; number < product(extents); ++number) {
    Index element = 0;
    Index rest = number;
    for (int axis = count(extents) - 1; axis >= 0; rest /= extents[axis--]) {
      element += rest % extents[axis] * layout.strides()[axis];
      point[axis] = layout.box().lower[axis] - layout.ghosts()[axis] + rest % extents[axis];
    }
    visit(point, element * layout.element_bytes());
  }
}

// Says how far the point is outside the box, along each axis.
Extents distances(const Extents& point, const Box& box) {
  Extents outside(point.size());
  for (int axis = 0; axis < count(point); ++axis) {
    outside[axis] =
        std::max({Index{0}, box.lower[axis] - point[axis], point[axis] + 1 - box.lower[axis] - box.extent[axis]});
  }
  return outside;
}

// Gives nothing unless the point is a ghost that takes part.
std::optional<Extents> cell_for(Extents point, const Layout& layout, const Problem& problem) {
  const Halo& halo = *problem.halo;
  const Extents outside = distances(point, layout.box());
  int axes_outside = 0;
  for (int axis = 0; axis < count(point); ++axis) {
    const Index width = halo.widths.empty() ? outside[axis] : halo.widths[axis % halo.widths.size()];
    const Index length = problem.shape[axis];
    if (halo.periodic[axis % halo.periodic.size()]) point[axis] = (point[axis] % length + length) % length;
    if (outside[axis] > width || point[axis] < 0 || point[axis] >= length) return {};
    axes_outside += outside[axis] > 0 ? 1 : 0;
  }
  return axes_outside == 1 || (axes_outside > 1 && halo.corners) ? std::optional(point) : std::nullopt;
}

double real_at(const std::byte* place, Precision precision) {
  float narrow = 0;
  double wide = 0;
  precision == f32 ? std::memcpy(&narrow, place, sizeof narrow) : std::memcpy(&wide, place, sizeof wide);
  return narrow + wide;
}

// The sum of two floats is the same whether or not it is first rounded to a double.
void set_real(std::byte* place, Precision precision, double value) {
  const auto narrow = static_cast<float>(value);
  precision == f32 ? std::memcpy(place, &narrow, sizeof narrow) : std::memcpy(place, &value, sizeof value);
}

std::size_t real_bytes(Precision precision) { return precision == f32 ? sizeof(float) : sizeof(double); }

}  // namespace

HaloTrial::HaloTrial(const Context& context, const Plan& plan, std::uint64_t seed, std::size_t shift)
    : context_(context), problem_(plan.problem()), array_(context, local_bytes(context, plan), shift) {
  Random random(seed);
  const bool is_raw = problem_.element_bytes != 0;
  for (int rank = 0; rank < context.size(); ++rank) {
    Bytes& block = expected_.emplace_back(layouts_.emplace_back(plan.input_layout(rank)).bytes());
    for (std::size_t at = 0; at < block.size(); at += is_raw ? 1 : real_bytes(problem_.precision)) {
      // Many of the raw elements would be NaNs, with payloads that a conversion would lose.
      if (is_raw) block[at] = static_cast<std::byte>(random.one_in(2) ? 0xff : random.between(0, 0xff));
      if (!is_raw) set_real(&block[at], problem_.precision, random.signed_fraction());
    }
  }
  for (int local = 0; local < context.local_ranks(); ++local) {
    const Bytes& block = expected_[context.first_rank() + local];
    if (!block.empty())
      detail::Access::state(context)->backend->copy(local, array_.data(local), block.data(), block.size());
  }
}

std::vector<Arguments> HaloTrial::arguments(Stream stream) {
  std::vector<Arguments> all(context_.local_ranks());
  for (int local = 0; local < count(all); ++local) all[local] = {array_.data(local), array_.data(local), stream};
  return all;
}

void HaloTrial::expect(Direction direction) {
  std::map<Extents, std::pair<int, std::size_t>> owners;
  for (int rank = 0; rank < count(layouts_); ++rank) {
    for_each_stored_point(layouts_[rank], [&](const Extents& point, std::size_t at) {
      if (distances(point, layouts_[rank].box()) == Extents(point.size())) owners[point] = {rank, at};
    });
  }
  const std::size_t bytes = layouts_[0].element_bytes();
  const Precision precision = problem_.precision;
  for (int rank = 0; rank < count(layouts_); ++rank) {
    for_each_stored_point(layouts_[rank], [&](const Extents& point, std::size_t at) {
      const std::optional<Extents> stands_for = cell_for(point, layouts_[rank], problem_);
      for (Index member = 0; stands_for && member < problem_.batch; ++member) {
        const auto [owner, owned_at] = owners.at(*stands_for);
        std::byte* ghost = &expected_[rank].at(at + member * layouts_[rank].batch_stride() * bytes);
        std::byte* cell = &expected_[owner].at(owned_at + member * layouts_[owner].batch_stride() * bytes);
        if (direction == Direction::forward) std::memcpy(ghost, cell, bytes);
        for (std::size_t part = 0; direction == Direction::backward && part < bytes; part += real_bytes(precision)) {
          set_real(cell + part, precision, real_at(cell + part, precision) + real_at(ghost + part, precision));
        }
      }
    });
  }
}

void HaloTrial::clear_cell(std::int64_t depth, const std::function<void(void*, std::size_t)>& clear) {
  for (int rank = 0; rank < count(layouts_); ++rank) {
    const Layout& layout = layouts_[rank];
    std::size_t at = layout.offset() * layout.element_bytes();
    for (Index stride : layout.strides()) at += depth * stride * layout.element_bytes();
    std::memset(&expected_[rank].at(at), 0, layout.element_bytes());
    const int local = rank - context_.first_rank();
    if (local < 0 || local >= context_.local_ranks()) continue;
    clear(static_cast<std::byte*>(array_.data(local)) + at, layout.element_bytes());
  }
}

testing::AssertionResult HaloTrial::is_right(double tolerance) const {
  if (!array_.guards_are_intact()) return testing::AssertionFailure() << "memory outside the arrays has changed";
  const std::vector<Bytes> blocks = contents();
  const Precision precision = problem_.precision;
  for (int local = 0; local < count(blocks); ++local) {
    const int rank = context_.first_rank() + local;
    for (std::size_t at = 0; at < blocks[local].size(); at += tolerance == 0 ? 1 : real_bytes(precision)) {
      const std::byte* found = &blocks[local][at];
      const std::byte* wanted = &expected_[rank][at];
      if (tolerance == 0 ? *found == *wanted
                         : std::abs(real_at(found, precision) - real_at(wanted, precision)) <= tolerance)
        continue;
      return testing::AssertionFailure() << "element " << at / layouts_[rank].element_bytes() << " of rank " << rank
                                         << " is wrong";
    }
  }
  return testing::AssertionSuccess();
}

void expect_right_halo(const Context& context, Plan& plan, std::size_t shift) {
  HaloTrial trial(context, plan, 1, shift);
  // Adding comes first, while the ghosts differ from their cells.
  for (bool in_two_calls : {false, true}) {
    for (Direction direction : {Direction::backward, Direction::forward}) {
      if (direction == Direction::backward && plan.problem().element_bytes != 0) continue;
      in_two_calls ? plan.start(direction, trial.arguments()) : plan.execute(direction, trial.arguments());
      if (in_two_calls) plan.finish();
      trial.expect(direction);
      EXPECT_TRUE(trial.is_right()) << (in_two_calls ? "in two calls, " : "") << plan.describe(direction);
    }
  }
}

void expect_right_halo_stages(const Context& context, Plan& halo, Plan& stages) {
  Array<std::byte> expected = stages.make_input<std::byte>();
  Array<std::byte> source = stages.make_input<std::byte>();
  Array<std::byte> target = stages.make_output<std::byte>();
  for (int local = 0; local < context.local_ranks(); ++local) {
    Random random(context.first_rank() + local);
    std::vector<double> numbers(expected.size(local) / sizeof(double));
    for (double& number : numbers) number = random.signed_fraction();
    for (Array<std::byte>* array : {&expected, &source, &target})
      array->copy_from_host(std::as_bytes(std::span(numbers)), local);
  }
  halo.backward(expected, expected);
  halo.forward(expected, expected);
  Array<std::byte>& result = stages.problem().in_place ? source : target;
  stages.run(source, result);
  for (int local = 0; local < context.local_ranks(); ++local) {
    const std::vector<std::byte> wanted = expected.to_host(local);
    const std::vector<std::byte> found = result.to_host(local);
    for (std::size_t at = 0; at < wanted.size(); at += sizeof(double))
      ASSERT_NEAR(real_at(&found[at], f64), real_at(&wanted[at], f64), 1e-10) << "rank " << local << ", byte " << at;
  }
}

}  // namespace wefft::test
