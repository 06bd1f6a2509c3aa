// Sorts the link between two GPUs into one of a few classes, so that plans do not depend on the noise of a timing.
#pragma once

#include <functional>

namespace wefft {

/// Each is measured against the GPU's own link to the host, whose width and generation no data sheet can tell.
enum class PeerSpeed {
  too_slow,  ///< Going through the host is faster, as between the sockets of some nodes.
  pcie,      ///< The link is about as fast as the host's.
  nvlink,    ///< The link is far faster.
};

/// Each function times one copy of the same size, and is called several times.
PeerSpeed classify_peer_link(const std::function<double()>& seconds_to_peer,
                             const std::function<double()>& seconds_to_host);

}  // namespace wefft
