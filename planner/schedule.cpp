#include "planner/schedule.hpp"

namespace wefft {

Sweep Schedule::sweep_form(int operation) const {
  const DistributedArray& input = arrays[operation];
  const Distribution& kernel = kernel_distribution(operation);
  Sweep sweep;
  sweep.body = operations[operation].body;
  sweep.tile = operations[operation].tile;
  sweep.reach = !redistributes(operation) ? Reach::own : operations[operation].pulls ? Reach::loads : Reach::stores;
  const DistributedArray loaded{input.element, input.shape, kernel, input.order};
  for (int dim = 0; dim < count(input.shape); ++dim) sweep.extents.push_back(loaded.extent_bound(dim));
  sweep.load_form = input.form(kernel);
  sweep.store_form = arrays[operation + 1].form(kernel);
  return sweep;
}

}  // namespace wefft
