// Median times of work on a context's device.
#pragma once

#include <functional>
#include <vector>

#include "wefft/context.hpp"

namespace wefft {

using Work = std::function<void(Stream)>;

double median(std::vector<double> values);

/// These three are collective. `gather` gives the value of every process.
std::vector<double> gather(const Context& context, double value);
double sum_over_processes(const Context& context, double value);
double slowest(const Context& context, double ms);
/// Returns once every process is here, and its device is idle.
void start_together(const Context& context);

/// The host's time for `work`, in ms.
double host_ms(const std::function<void()>& work);

/// Times work that is one graph launch already. Between processes it must have run before, and the time is that of the
/// whole job. `care` scales the length of the samples and their total. Collective.
double time_ms(const Context& context, const Work& work, double care = 1);

/// Captures `work` once, and times the replays.
double graph_ms(const Context& context, const Work& work, double care = 1);

}  // namespace wefft
