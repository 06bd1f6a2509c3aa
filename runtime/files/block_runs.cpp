#include "runtime/files/block_runs.hpp"

namespace wefft {
namespace {

// The runs come in the file's order. If the modes are its fastest dimension, neighbours are joined into one run.
std::vector<Run> runs_of_modes(const std::vector<ModePlace>& places, Index stride, Index stride_in_file,
                               bool is_fastest) {
  std::vector<Run> runs;
  for (Index mode = 0; mode < std::ssize(places); ++mode) {
    const Index in_file = places[mode].index * stride_in_file;
    if (is_fastest && mode > 0 && runs.back().in_file + runs.back().length == in_file) {
      ++runs.back().length;
    } else {
      runs.push_back({in_file, 1, mode * stride, stride});
    }
  }
  std::ranges::sort(runs, {}, &Run::in_file);
  return runs;
}

}  // namespace

BlockRuns::BlockRuns(const WholeArray& whole, const Piece& points, const std::vector<ModePlace>& places)
    : first_in_block_(points.offset) {
  if (volume(points.box) == 0) return;
  runs_ = 1;
  Index stride_in_file = 1;
  for (auto dim = whole.order.rbegin(); dim != whole.order.rend(); ++dim) {
    // A dimension of one point, such as a batch of one, would cut every run short if it counted as the fastest.
    if (whole.shape[*dim] == 1 && (!dimensions_.empty() || dim + 1 != whole.order.rend())) continue;
    const bool is_fastest = dimensions_.empty();
    const Index extent = points.box.extent[*dim];
    Dimension along{is_fastest ? 1 : extent,
                    {points.box.lower[*dim] * stride_in_file, is_fastest ? extent : 1, 0, points.strides[*dim]},
                    stride_in_file};
    if (*dim == 1 && !places.empty()) {
      along.listed = runs_of_modes(places, points.strides[1], stride_in_file, is_fastest);
      along.size = std::ssize(along.listed);
    }
    for (Index run = 0; is_fastest && run < along.size; ++run)
      points_in_row_.push_back(points_in_row_.back() + along.at(run).length);
    runs_ *= along.size;
    dimensions_.push_back(std::move(along));
    stride_in_file *= whole.shape[*dim];
  }
}

Run BlockRuns::Dimension::at(Index number) const {
  if (!listed.empty()) return listed[number];
  return {first.in_file + number * stride_in_file, first.length, number * first.stride, first.stride};
}

Run BlockRuns::run_at(Index number) const {
  Run run = dimensions_.front().at(number % dimensions_.front().size);
  run.in_block += first_in_block_;
  for (std::size_t level = 1; level < dimensions_.size(); ++level) {
    number /= dimensions_[level - 1].size;
    const Run point = dimensions_[level].at(number % dimensions_[level].size);
    run.in_file += point.in_file;
    run.in_block += point.in_block;
  }
  return run;
}

Index BlockRuns::first_beyond(Index element) const {
  Index least = 0;
  for (Index most = runs_; least < most;) {
    const Index middle = least + (most - least) / 2;
    if (const Run run = run_at(middle); run.in_file + run.length <= element) {
      least = middle + 1;
    } else {
      most = middle;
    }
  }
  return least;
}

Index BlockRuns::points_before(Index element) const {
  if (runs_ == 0) return 0;
  const Index number = first_beyond(element);
  const Index runs_in_row = dimensions_.front().size;
  const Index in_cut_run = number < runs_ ? std::max<Index>(0, element - run_at(number).in_file) : 0;
  return number / runs_in_row * points_in_row_.back() + points_in_row_[number % runs_in_row] + in_cut_run;
}

}  // namespace wefft
