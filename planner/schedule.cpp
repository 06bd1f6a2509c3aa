#include "planner/schedule.hpp"

namespace wefft {

Sweep Schedule::sweep_form(int operation) const {
  const DistributedArray& input = arrays[operation];
  Sweep sweep;
  sweep.body = operations[operation].body;
  sweep.tile = operations[operation].tile;
  sweep.redistributes = stores_to_peers(operation);
  for (int dim = 0; dim < count(input.shape); ++dim) sweep.extents.push_back(input.extent_bound(dim));
  sweep.load_form = input.form(input.distribution);
  sweep.store_form = arrays[operation + 1].form(input.distribution);
  return sweep;
}

}  // namespace wefft
