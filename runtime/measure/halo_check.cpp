#include "runtime/measure/halo_check.hpp"

#include <limits>

#include "runtime/measure/array_tools.hpp"

namespace wefft {
namespace {

using detail::Access;

// Along one axis, an index of a holder's box or ghosts, and the owner's index that it stands for, as offsets.
struct Match {
  Index in_holder;
  Index in_owner;
  bool is_ghost;
};

// Finds the ghosts of one rank that another owns by trying every index along each axis.
class Matcher {
 public:
  Matcher(const Plan& plan, const Layout& holder, const Layout& owner)
      : most_ghost_axes_(plan.problem().halo->corners ? count(holder.strides()) : 1),
        origin_{holder.offset(), owner.offset(), false} {
    const Problem& problem = plan.problem();
    const auto along = [](const auto& list, int axis) { return list[list.size() == 1 ? 0 : axis]; };
    std::vector<Match>& members = axes_.emplace_back();
    for (Index member = 0; member < problem.batch && holder.bytes() > 0; ++member) {
      members.push_back({member * holder.batch_stride(), member * owner.batch_stride(), false});
    }
    for (int axis = 0; axis < count(problem.shape) && !axes_.back().empty(); ++axis) {
      const auto width = [&](const Extents& layers) {
        return std::min(layers[axis], along(problem.halo->widths.empty() ? layers : problem.halo->widths, axis));
      };
      const Index length = problem.shape[axis];
      const Index extent = holder.box().extent[axis];
      std::vector<Match>& matches = axes_.emplace_back();
      for (Index index = -width(holder.ghosts()); index < extent + width(holder.upper_ghosts()); ++index) {
        Index global = holder.box().lower[axis] + index;
        if (along(problem.halo->periodic, axis)) global = (global % length + length) % length;
        const Index owned = global - owner.box().lower[axis];
        if (owned < 0 || owned >= owner.box().extent[axis]) continue;
        matches.push_back(
            {index * holder.strides()[axis], owned * owner.strides()[axis], index < 0 || index >= extent});
      }
    }
  }

  // Calls `visit(ghost's element, cell's element)` in the order of the ghosts' indices.
  template <class Visit>
  void for_each_ghost(const Visit& visit) const {
    if (!axes_.back().empty()) walk(0, origin_, 0, visit);
  }

 private:
  template <class Visit>
  void walk(int axis, const Match& so_far, int ghost_axes, const Visit& visit) const {
    const bool is_last = axis + 1 == count(axes_);
    for (const Match& match : axes_[axis]) {
      const int ghosts = ghost_axes + (match.is_ghost ? 1 : 0);
      if (ghosts > most_ghost_axes_ || (is_last && ghosts == 0)) continue;
      const Match sum{so_far.in_holder + match.in_holder, so_far.in_owner + match.in_owner, false};
      is_last ? visit(sum.in_holder, sum.in_owner) : walk(axis + 1, sum, ghosts, visit);
    }
  }

  int most_ghost_axes_;
  Match origin_;
  std::vector<std::vector<Match>> axes_;
};

// Arrays are seen as `Part`s: real numbers, or the 16-bit words of other elements.
template <class Part>
class HaloChecker {
 public:
  HaloChecker(const Plan& plan, std::uint64_t seed)
      : plan_(plan), context_(*Access::state(plan)->context), seed_(seed) {}

  void fill(int local, void* array) {
    const int rank = context_.first_rank() + local;
    parts_.resize(plan_.input_layout(rank).bytes() / sizeof(Part));
    for (std::size_t index = 0; index < parts_.size(); ++index) parts_[index] = initial(rank, index);
    if (!parts_.empty()) context_.backend->copy(local, array, parts_.data(), parts_.size() * sizeof(Part));
  }

  Squares compare(Direction direction, int local, const void* array) {
    const int rank = context_.first_rank() + local;
    parts_.resize(plan_.input_layout(rank).bytes() / sizeof(Part));
    if (parts_.empty()) return {};
    context_.backend->copy(local, parts_.data(), array, parts_.size() * sizeof(Part));
    expect(direction, rank);
    Squares squares;
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      const Part expected = changes_[index] != 0 ? expected_[index] : initial(rank, index);
      if (changes_[index] != 0 && std::is_floating_point_v<Part>) {
        const double difference = static_cast<double>(parts_[index]) - expected;
        squares.error += difference * difference;
        squares.reference += static_cast<double>(expected) * expected;
      } else if (parts_[index] != expected) {
        squares.error = std::numeric_limits<double>::infinity();
      }
    }
    return squares;
  }

 private:
  Part initial(int rank, Index index) const {
    std::uint64_t bits = ((seed_ * 0x9e3779b97f4a7c15 + rank) * 0xbf58476d1ce4e5b9 + index + 1) * 0xd1342543de82ef95;
    bits = (bits ^ bits >> 32) * 0x94d049bb133111eb >> 11;
    return std::is_floating_point_v<Part>
               ? static_cast<Part>(static_cast<double>(static_cast<Index>(bits)) * 0x1p-52 - 1)
               : static_cast<Part>(bits >> 32);
  }

  void expect(Direction direction, int rank) {
    const bool fills = direction == Direction::forward;
    const Layout own = plan_.input_layout(rank);
    const auto parts = static_cast<Index>(own.element_bytes() / sizeof(Part));
    changes_.assign(parts_.size(), 0);
    expected_.resize(parts_.size());
    for (int other = 0; other < context_.machine.ranks; ++other) {
      const Layout theirs = plan_.input_layout(other);
      Matcher(plan_, fills ? own : theirs, fills ? theirs : own).for_each_ghost([&](Index ghost, Index cell) {
        for (Index part = 0; part < parts; ++part) {
          const Index index = (fills ? ghost : cell) * parts + part;
          const Part value = initial(other, (fills ? cell : ghost) * parts + part);
          expected_[index] = fills ? value : (changes_[index] != 0 ? expected_[index] : initial(rank, index)) + value;
          changes_[index] = 1;
        }
      });
    }
  }

  const Plan& plan_;
  detail::ContextState& context_;
  std::uint64_t seed_;
  // These hold one rank's array at a time, which of its parts should change, and to what.
  std::vector<Part> parts_;
  std::vector<char> changes_;
  std::vector<Part> expected_;
};

// Calls `use(checker, local)` for each local rank. Collective.
template <class Use>
void with_checker(const Plan& plan, std::uint64_t seed, const Use& use) {
  detail::ContextState& context = *Access::state(plan)->context;
  const auto use_on_all = [&](auto checker) {
    context.team.together([&] {
      for (int local = 0; local < context.local_ranks(); ++local) use(checker, local);
    });
  };
  if (plan.problem().element_bytes != 0) return use_on_all(HaloChecker<std::uint16_t>(plan, seed));
  if (plan.problem().precision == f32) return use_on_all(HaloChecker<float>(plan, seed));
  use_on_all(HaloChecker<double>(plan, seed));
}

}  // namespace

void fill_halo_arrays(const Plan& plan, std::span<const Arguments> arrays, std::uint64_t seed) {
  with_checker(plan, seed, [&](auto& checker, int local) { checker.fill(local, arrays[local].target); });
}

double halo_error(Plan& plan, Direction direction, std::span<const Arguments> arrays, std::uint64_t seed) {
  const Context context = Access::context(Access::state(plan)->context);
  fill_halo_arrays(plan, arrays, seed);
  plan.execute(direction, arrays);
  context.synchronize();
  Squares total;
  with_checker(plan, seed,
               [&](auto& checker, int local) { total += checker.compare(direction, local, arrays[local].target); });
  return relative_error(context, total);
}

}  // namespace wefft
