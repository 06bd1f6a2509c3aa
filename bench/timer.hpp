// Median times of work on a context's device.
#pragma once

#include <functional>
#include <vector>

#include "wefft/context.hpp"

namespace wefft::bench {

using Work = std::function<void(Stream)>;

double median(std::vector<double> values);

/// The host's time for `work`, in ms.
double host_ms(const std::function<void()>& work);

/// For work that is one graph launch already. Collective; the slowest rank's time.
double time_ms(const Context& context, const Work& work);

/// Captures `work` once, and times the replays.
double graph_ms(const Context& context, const Work& work);

}  // namespace wefft::bench
