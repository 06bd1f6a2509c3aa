#include "runtime/transport/peer_speed.hpp"

#include <algorithm>
#include <limits>

namespace wefft {
namespace {

// These bound a peer's rate over the host's. A message through the host crosses two links, and peers on PCIe cannot
// beat the slot that they sit in, so real links lie far from both bounds.
constexpr double kLeastPcieRatio = 0.4;
constexpr double kLeastNvlinkRatio = 1.6;

constexpr int kLeastTimings = 5;
constexpr int kMostTimings = 30;

// Other work can only slow a copy, so the best time counts.
class BestTime {
 public:
  void add(double seconds) {
    second_best_ = std::min(second_best_, std::max(best_, seconds));
    best_ = std::min(best_, seconds);
  }
  double seconds() const { return best_; }
  // Two copies that were both slowed rarely take the same time.
  bool is_confirmed() const { return second_best_ < 1.1 * best_; }

 private:
  double best_ = std::numeric_limits<double>::infinity();
  double second_best_ = best_;
};

PeerSpeed speed_of(double ratio) {
  return ratio < kLeastPcieRatio     ? PeerSpeed::too_slow
         : ratio < kLeastNvlinkRatio ? PeerSpeed::pcie
                                     : PeerSpeed::nvlink;
}

}  // namespace

// Near a bound, and before a link is dropped, all `kMostTimings` are taken.
PeerSpeed classify_peer_link(const std::function<double()>& seconds_to_peer,
                             const std::function<double()>& seconds_to_host) {
  constexpr double kMargin = 1.3;
  BestTime to_peer;
  BestTime to_host;
  double ratio = 0;
  for (int timings = 1; timings <= kMostTimings; ++timings) {
    to_peer.add(seconds_to_peer());
    to_host.add(seconds_to_host());
    ratio = to_host.seconds() / to_peer.seconds();
    const PeerSpeed at_least = speed_of(ratio / kMargin);
    const bool is_clear = at_least != PeerSpeed::too_slow && at_least == speed_of(ratio * kMargin);
    if (timings >= kLeastTimings && to_peer.is_confirmed() && to_host.is_confirmed() && is_clear) break;
  }
  return speed_of(ratio);
}

}  // namespace wefft
