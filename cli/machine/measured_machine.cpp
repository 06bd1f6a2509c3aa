#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/machine/link_meter.hpp"
#include "planner/model/demand.hpp"
#include "planner/problem/machine_json.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

// Changes `bandwidth`, which is one of the machine's, and returns a comment on it.
std::string calibrate(const Machine& machine, const std::vector<LinkReading>& readings, double Demand::*path,
                      std::string_view key, Index& bandwidth) {
  const LinkReading* slowest = nullptr;
  bool is_staged = false;
  for (const LinkReading& one : readings) {
    Demand demand{.transport = one.transport};
    demand.add_transfer(machine, one.pair.from, one.pair.to, 1);
    if (demand.*path == 0) continue;
    if (slowest != nullptr && slowest->bytes_per_second <= one.bytes_per_second) continue;
    slowest = &one;
    is_staged = demand.staged_bytes > 0;
  }
  if (slowest == nullptr) return fmt::format("// {} is assumed: no pair of GPUs took that path.\n", key);

  const Efficiency& efficiency = machine.speeds.efficiency;
  const LinkReading& reading = *slowest;
  const double staging = is_staged ? 2 / efficiency.staging : 0;
  double needed = reading.bytes_per_second * (1 / efficiency.in_node(reading.transport) + staging);
  if (path == &Demand::network_bytes) {
    // The host's bandwidth may only be assumed, and must leave the network some of the time.
    constexpr double kMostStagingShare = 0.9;
    const double share = reading.bytes_per_second * staging / static_cast<double>(machine.gpu.host_bytes_per_s);
    needed = reading.bytes_per_second / efficiency.network / (1 - std::min(share, kMostStagingShare));
  }
  constexpr Index kMegabyte = kGigabyte / 1000;
  bandwidth = std::max<Index>(1, std::llround(needed / kMegabyte)) * kMegabyte;
  return fmt::format("// {} is from {:.3f} GB/s, measured between ranks {} and {} with {}{}.\n", key,
                     reading.bytes_per_second / kGigabyte, reading.pair.from, reading.pair.to,
                     name_of(reading.transport), is_staged ? ", staged" : "");
}

}  // namespace

std::string measured_machine_file(Machine machine, const std::vector<LinkReading>& readings) {
  std::string text = "// Written by 'wefft doctor'. A measured rate is a bandwidth times its efficiency.\n";
  text += calibrate(machine, readings, &Demand::peer_bytes, "peer_gb_per_s", machine.gpu.peer_bytes_per_s);
  text += calibrate(machine, readings, &Demand::host_bytes, "host_gb_per_s", machine.gpu.host_bytes_per_s);
  text += calibrate(machine, readings, &Demand::network_bytes, "network_gb_per_s", machine.speeds.network_bytes_per_s);
  return text + to_machine_file(machine);
}

}  // namespace wefft
