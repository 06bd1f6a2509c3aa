#include "cli/npy/block_runs.hpp"

namespace wefft::cli {
namespace {

// The runs come in the file's order. If the modes are its fastest dimension, neighbours are joined into one run.
std::vector<Run> runs_of_modes(const HostBlock& block, Index stride_in_file, bool is_fastest) {
  std::vector<Run> runs;
  for (Index mode = 0; mode < std::ssize(block.places); ++mode) {
    const Index in_file = block.places[mode].index * stride_in_file;
    if (is_fastest && mode > 0 && runs.back().in_file + runs.back().length == in_file) {
      ++runs.back().length;
    } else {
      runs.push_back({in_file, 1, mode * block.strides[1], block.strides[1]});
    }
  }
  std::ranges::sort(runs, {}, &Run::in_file);
  return runs;
}

}  // namespace

BlockRuns::BlockRuns(const NpyHeader& header, const HostBlock& block) : first_in_block_(block.first) {
  if (volume(block.box) == 0) return;
  runs_ = 1;
  Extents shape = header.shape;
  Order order = natural_order(count(block.strides));
  const bool has_batch_axis = shape.size() == order.size();
  if (!has_batch_axis) shape.insert(shape.begin(), 1);
  if (header.fortran_order) std::reverse(order.begin() + (has_batch_axis ? 0 : 1), order.end());
  Index stride_in_file = 1;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    const bool is_fastest = dimensions_.empty();
    const Index extent = block.box.extent[*dim];
    Dimension along{is_fastest ? 1 : extent,
                    {block.box.lower[*dim] * stride_in_file, is_fastest ? extent : 1, 0, block.strides[*dim]},
                    stride_in_file};
    if (*dim == 1 && !block.places.empty()) {
      along.listed = runs_of_modes(block, stride_in_file, is_fastest);
      along.size = std::ssize(along.listed);
    }
    runs_ *= along.size;
    dimensions_.push_back(std::move(along));
    stride_in_file *= shape[*dim];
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

}  // namespace wefft::cli
