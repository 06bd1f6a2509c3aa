// All that the cost model says about a plan, as text and as JSON.
#pragma once

#include <string>
#include <vector>

#include "cli/inspect/scaling.hpp"
#include "planner/model/time_model.hpp"

namespace wefft {

struct Forecast {
  /// The slowest rank's time.
  double ms = 0;
  /// The steps of one rank's program.
  std::vector<ModelledSpan> steps;
  Scaling scaling;
};

Forecast make_forecast(const Blueprint& blueprint, const Program& program, const MachineFile& file,
                       const Choices& fixed);

std::string to_text(const Forecast& forecast, const Machine& machine, const Program& program);
std::string to_json(const Forecast& forecast, const Machine& machine, const Program& program);

}  // namespace wefft
