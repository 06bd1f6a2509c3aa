#include "planner/passes/factor_search.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>

#include "planner/base/fail.hpp"
#include "planner/base/remembered.hpp"
#include "planner/ir/block_work.hpp"
#include "planner/ir/brick_model.hpp"
#include "planner/ir/radices.hpp"

namespace wefft {
namespace {

constexpr int kMostLegs = 3;
// A rough model finds this many factorings, and the tile model ranks them.
constexpr int kFinalists = 16;
// A kernel's start and tail take about this long.
constexpr double kLaunchSeconds = 1e-6;
constexpr double kNever = std::numeric_limits<double>::infinity();

const Transform& whole_of(const LocalAxis& axis) { return axis.body.transform.value(); }

bool is_c2r(const Transform& transform) { return transform.is_real && transform.direction == Direction::backward; }

// The factor of this length that runs after others whose product is `ran`. An epilogue that reads other outputs is left
// out, since they are in other blocks.
AxisBody factor_of(const LocalRun& run, int index, Index ran, Index length, Index real_factor = 2, int number = 1) {
  const AxisBody& axis = run.axes[index].body;
  Transform transform = axis.transform.value();
  if (length == transform.length) return axis;
  const Index whole = std::exchange(transform.length, length);
  const bool is_last = ran * length == whole;
  // Transposed, a c2r has its real factor last, and the complex axes before it leave their ragged rows where they are.
  const bool is_transposed = run.is_transposed || is_c2r(transform.is_real ? transform : whole_of(run.axes.back()));
  transform.factor = Factor{whole, ran, transform.is_real ? real_factor : 0, number, is_transposed};
  if (transform.is_transposed()) transform.factor->done = whole / ran / length;
  transform.is_real = transform.is_real && transform.factor->done == 1;
  const bool keeps_epilogue = is_last && axis.epilogue && !axis.epilogue->reads_others();
  return {ran == 1 ? axis.prologue : std::nullopt, transform, keeps_epilogue ? axis.epilogue : std::nullopt};
}

bool can_be_leg(const LocalAxis& axis, const AxisBody& leg) {
  const Transform& transform = leg.transform.value();
  if (!axis.may_be_leg || transform.complex_length() == 1 || !is_smooth(transform.length)) return false;
  const auto only_pads = [](const auto& end) { return !end || (end->formula == Kind::none && !end->selection); };
  return !transform.factor ||
         (transform.factor->real_factor == 0 && only_pads(axis.body.prologue) && only_pads(axis.body.epilogue) &&
          !(axis.body.epilogue && axis.body.epilogue->reads_others()));
}

bool can_share_kernel(const LocalRun& run, const FactorKernel& kernel) {
  const std::vector<AxisBody>& legs = kernel.legs.axes;
  const bool is_one_axis = kernel.first == kernel.last;
  if (count(legs) > kMostLegs || count(legs) != (is_one_axis ? 2 : kernel.last - kernel.first + 1)) return false;
  for (int leg = 0; leg < count(legs); ++leg) {
    const int number = std::min(kernel.first + leg, kernel.last);
    const LocalAxis& axis = run.axes[number];
    if (!can_be_leg(axis, legs[leg]) || (number < kernel.last && !axis.may_join_next)) return false;
    // A brick has all of a factor's points, so only its first leg can skip an axis's zeros, and only its last drop
    // modes.
    const bool has_inner_end = (legs[leg].prologue && leg > 0) || (legs[leg].epilogue && leg + 1 < count(legs));
    if (legs[leg].transform->factor && has_inner_end) return false;
    // The first factor of rows loads across its lines and stores along them, unless the brick has the whole row.
    const Transform& transform = legs[leg].transform.value();
    const bool turns = transform.factor && transform.factor->done == 1 && transform.dim == axis.order.back();
    if (turns && !(is_one_axis && keeps_lines({kernel.legs}))) return false;
  }
  return true;
}

// The divisors above 1. Where those are many, it keeps the roundest of each size, which is all that the model sees.
Extents lengths_to_try(Index whole) {
  constexpr int kMostDivisors = 64;
  constexpr double kSizes = 24;
  Extents lengths = divisors_of(whole);
  std::erase(lengths, 1);
  if (count(lengths) <= kMostDivisors) return lengths;
  const auto roundness = [](Index length) { return std::countr_zero(static_cast<std::uint64_t>(length)); };
  std::map<int, Index> by_size;
  for (Index length : lengths) {
    const int size = length == whole ? kMostDivisors : static_cast<int>(kSizes * std::log(length) / std::log(whole));
    Index& kept = by_size.try_emplace(size, length).first->second;
    if (roundness(length) > roundness(kept)) kept = length;
  }
  lengths.clear();
  for (const auto& [size, length] : by_size) lengths.push_back(length);
  return lengths;
}

class FactorSearch {
 public:
  FactorSearch(const LocalRun& run, const Gpu& gpu, bool in_place) : run_(run), gpu_(gpu), in_place_(in_place) {}

  std::multimap<double, Factoring> ranked() {
    std::multimap<double, Factoring> by_cost;
    for (const Path& path : paths_from(0, 1)) {
      double cost = path.cost;
      for (const FactorKernel& kernel : path.bricks) cost += cost_of(kernel, true) - cost_of(kernel, false);
      if (is_vain(path.kernels)) cost *= 2;  // the tuner may still try it
      if (cost < kNever) by_cost.emplace(cost, path.kernels);
    }
    // The rough model may have passed only bricks that turn out not to fit.
    if (by_cost.empty() && std::exchange(has_bricks_, false)) {
      paths_.clear();
      return ranked();
    }
    return by_cost;
  }

 private:
  // The kernels from some point to the end of the run. Costs are in the bytes that a pass would move in that time.
  struct Path {
    double cost = 0;
    Factoring kernels = {};
    std::vector<FactorKernel> bricks = {};
  };

  // In an array that stays in L2, legs gain only by saving a launch, unless a whole axis would need too large a block.
  bool is_vain(const Factoring& kernels) const {
    constexpr Index kLongestShortAxis = 1024;
    const auto is_short = [](const LocalAxis& axis) { return whole_of(axis).length <= kLongestShortAxis; };
    const auto has_legs = [](const std::vector<AxisFactor>& kernel) { return kernel.size() > 1; };
    return BlockWork{run_.axes.front().loaded_bytes}.stays_in_l2(gpu_) && kernels.size() == run_.axes.size() &&
           std::ranges::any_of(kernels, has_legs) && std::ranges::all_of(run_.axes, is_short);
  }

  double with_launch(double passes, int first, int last) const {
    const double loaded = run_.axes[first].loaded_bytes;
    const double stored = run_.axes[last].stored_bytes;
    // Legs compute a sphere's empty planes too, so they take about the time of a whole grid.
    // Going to the grid, their loads wait for the tables too.
    const double share_of_grid = run_.axes[first].body.expands() ? 1.05 : 0.9;
    const double bytes =
        run_.is_of_sphere() && last > first ? share_of_grid * std::max(loaded, stored) : (loaded + stored) / 2;
    return passes * bytes + kLaunchSeconds * static_cast<double>(gpu_.memory_bytes_per_s) / 2;
  }

  double cost_of(const FactorKernel& kernel, bool is_final) const {
    constexpr double kPassesAgainstSecondArray = 1000;
    const LocalAxis& axis = run_.axes[kernel.first];
    double passes = kNever;
    if (kernel.legs.axes.size() == 1) {
      passes = lone_passes(axis, kernel.legs.axes.front().transform.value(), run_.precision, gpu_);
      if (axis.body.epilogue && axis.body.epilogue->reads_others() && !kernel.legs.axes.front().epilogue) passes += 0.5;
    } else if (const Brick brick = brick_of(run_, kernel); !is_final) {
      passes = rough_passes(brick, gpu_);
    } else if (const std::optional<Tile> tile = best_tile(brick, gpu_)) {
      passes = brick_passes(brick, *tile, gpu_);
    }
    if (in_place_ && !keeps_lines({kernel.legs})) passes += kPassesAgainstSecondArray;
    return with_launch(passes, kernel.first, kernel.last);
  }

  const std::vector<Path>& paths_from(int axis, Index ran) {
    if (axis < count(run_.axes) && ran == whole_of(run_.axes[axis]).length) return paths_from(axis + 1, 1);
    if (const auto known = paths_.find({axis, ran}); known != paths_.end()) return known->second;
    std::vector<Path> paths;
    if (axis == count(run_.axes)) {
      paths.emplace_back();
    } else {
      FactorKernel kernel{{}, axis, axis};
      add_kernels(kernel, ran, 1, paths);
      if (const std::optional<double> passes = run_.axes[axis].plane_passes; passes && ran == 1) {
        const auto whole = [&](int number) {
          return std::vector{AxisFactor{whole_of(run_.axes[number]).dim - 1, whole_of(run_.axes[number]).length}};
        };
        add_paths({with_launch(*passes, axis, axis + 1), {whole(axis), whole(axis + 1)}}, paths_from(axis + 2, 1),
                  paths);
      }
    }
    return paths_[{axis, ran}] = std::move(paths);
  }

  // Gives the kernel each next leg, which is a factor of its last axis.
  void add_kernels(FactorKernel& kernel, Index ran, Index points, std::vector<Path>& paths) {
    const LocalAxis& axis = run_.axes[kernel.last];
    const Index whole = whole_of(axis).length;
    const Index most_points = most_cluster_blocks(gpu_) * gpu_.shared_bytes_per_block / Element{run_.precision}.bytes();
    // The model does not know how much of a sphere's lines is empty.
    const bool stays_whole =
        axis.is_pinned || (run_.is_of_sphere() && fits_block(whole_of(axis), run_.precision, gpu_));
    std::vector<AxisBody>& legs = kernel.legs.axes;
    for (Index length : lengths_of(whole / ran)) {
      if (length < whole && stays_whole) continue;
      // An even real line is half as many complex numbers.
      if (points * length > 2 * most_points) break;
      // Two factors of one axis are about equal, since their product is all that matters to the other kernels.
      const bool is_second_factor = !legs.empty() && kernel.first == kernel.last;
      if (is_second_factor && (length > 2 * points || points > 4 * length)) continue;
      if (is_second_factor && is_quick_alone(kernel.last, ran / points, points * length)) continue;
      legs.push_back(factor_of(run_, kernel.last, ran, length));
      const bool is_alone = legs.size() == 1;
      if (is_alone || can_share_kernel(run_, kernel)) add_kernel(kernel, ran * length, paths);
      if (has_bricks_ && count(legs) < kMostLegs && !is_second_factor && can_be_leg(axis, legs.back())) {
        if (ran * length < whole && is_alone) add_kernels(kernel, ran * length, length, paths);
        if (ran * length == whole && axis.may_join_next) {
          ++kernel.last;
          add_kernels(kernel, 1, points * length, paths);
          --kernel.last;
        }
      }
      legs.pop_back();
    }
  }

  // Whether a block has room for this factor's lines in long runs, so that no cluster could do better.
  bool is_quick_alone(int axis, Index ran, Index length) const {
    constexpr double kQuickPasses = 1.2;
    LocalAxis large = run_.axes[axis];
    large.loaded_bytes = std::max(large.loaded_bytes, 8 * static_cast<double>(gpu_.l2_bytes));
    const Transform transform = factor_of(run_, axis, ran, length).transform.value();
    return lone_passes(large, transform, run_.precision, gpu_) < kQuickPasses;
  }

  void add_kernel(const FactorKernel& kernel, Index ran, std::vector<Path>& paths) {
    Path head{cost_of(kernel, false), {{}}};
    if (head.cost == kNever) return;
    for (const AxisBody& leg : kernel.legs.axes)
      head.kernels[0].push_back({leg.transform->dim - 1, leg.transform->length});
    if (kernel.legs.axes.size() > 1) head.bricks = {kernel};
    add_paths(head, paths_from(kernel.last, ran), paths);
  }

  static void add_paths(const Path& head, const std::vector<Path>& tails, std::vector<Path>& paths) {
    for (const Path& tail : tails) {
      const double cost = head.cost + tail.cost;
      const auto place = std::ranges::upper_bound(paths, cost, {}, &Path::cost);
      if (place - paths.begin() == kFinalists) return;
      Path& path = *paths.insert(place, head);
      path.cost = cost;
      path.kernels.insert(path.kernels.end(), tail.kernels.begin(), tail.kernels.end());
      path.bricks.insert(path.bricks.end(), tail.bricks.begin(), tail.bricks.end());
      if (count(paths) > kFinalists) paths.pop_back();
    }
  }

  const Extents& lengths_of(Index left) {
    const auto [entry, is_new] = lengths_.try_emplace(left);
    if (is_new) entry->second = lengths_to_try(left);
    return entry->second;
  }

  const LocalRun& run_;
  const Gpu& gpu_;
  bool in_place_;
  bool has_bricks_ = true;
  std::map<Index, Extents> lengths_;
  std::map<std::pair<int, Index>, std::vector<Path>> paths_;
};

// The factor of a real axis that is real: the first going forward, and the last going backward.
Index real_factor_of(const Transform& whole, const Factoring& factoring) {
  Index found = 0;
  for (const std::vector<AxisFactor>& kernel : factoring) {
    for (const AxisFactor& factor : kernel) {
      if (factor.axis == whole.dim - 1 && (found == 0 || whole.direction == Direction::backward)) found = factor.length;
    }
  }
  return found;
}

}  // namespace

double lone_passes(const LocalAxis& axis, const Transform& transform, Precision precision, const Gpu& gpu) {
  if (!fits_block(transform, precision, gpu)) return kNever;
  LoneLines lines{transform, Element{precision, true}.bytes(), axis.loaded_bytes};
  Index side_by_side = 1;
  for (auto dim = axis.order.rbegin(); dim != axis.order.rend() && *dim != transform.dim; ++dim)
    side_by_side *= axis.extents[*dim];
  const Index residues = transform.factor ? transform.factor->residues() : 1;
  if (side_by_side > 1 || (transform.factor && !transform.filters()))
    lines.neighbours = side_by_side * (side_by_side * residues > 1 ? residues : transform.butterflies());
  // A link takes several passes, and a fifth more if the runs do not fill its packets.
  constexpr double kPassesForShortPackets = 0.7;
  const bool has_short_packets = axis.waits_for_link && side_by_side * lines.point_bytes >= kLinkPacketBytes &&
                                 transform.length * kLinkPacketBytes > gpu.shared_bytes_per_block;
  // The half spectra of a short real factor are much more than half.
  return rough_passes(lines, gpu) + (has_short_packets ? kPassesForShortPackets : 0) +
         (transform.factor && transform.is_real ? 4 / static_cast<double>(transform.length) : 0);
}

Brick brick_of(const LocalRun& run, const FactorKernel& kernel) {
  const LocalAxis& first = run.axes[kernel.first];
  return brick_of(kernel.legs, run.axes[kernel.last].order, first.extents, run.precision);
}

std::vector<FactorKernel> kernels_of(const LocalRun& run, const Factoring& factoring, const Gpu& gpu) {
  const auto require = [](bool holds, const AxisFactor& factor, std::string_view complaint) {
    if (!holds) fail<BadRequest>("the choices' factor {} of axis {} {}", factor.length, factor.axis, complaint);
  };
  std::vector<FactorKernel> kernels;
  int axis = 0;
  int number = 0;
  Index ran = 1;
  for (const std::vector<AxisFactor>& factors : factoring) {
    FactorKernel& kernel = kernels.emplace_back(FactorKernel{{}, axis, axis});
    for (const AxisFactor& factor : factors) {
      require(axis < count(run.axes) && factor.axis == whole_of(run.axes[axis]).dim - 1, factor,
              "is out of turn; list each axis's factors, all of them, in the order in which the plan takes its axes");
      const Transform& whole = whole_of(run.axes[axis]);
      require(factor.length > 1 && whole.length / ran % factor.length == 0, factor,
              fmt::format("must be above 1 and divide the {} that is left of the axis", whole.length / ran));
      kernel.legs.axes.push_back(factor_of(run, axis, ran, factor.length, real_factor_of(whole, factoring), ++number));
      kernel.last = axis;
      if ((ran *= factor.length) < whole.length) continue;
      ++axis;
      number = 0;
      ran = 1;
    }
    if (factors.size() == 1) {
      require(fits_block(kernel.legs.axes.front().transform.value(), run.precision, gpu), factors.front(),
              "does not fit in a block's shared memory");
    } else {
      require(can_share_kernel(run, kernel), factors.back(), "cannot share a kernel with those before it");
    }
  }
  require(axis == count(run.axes), factoring.back().back(), "leaves some of the axis over");
  return kernels;
}

std::multimap<double, Factoring> ranked_factorings(const LocalRun& run, const Gpu& gpu, bool in_place) {
  // Remembering a sphere's run would keep its tables alive, and its few factorings are soon found.
  if (run.is_of_sphere()) return FactorSearch(run, gpu, in_place).ranked();
  return remembered(std::tuple(run, gpu, in_place), [&] { return FactorSearch(run, gpu, in_place).ranked(); });
}

}  // namespace wefft
