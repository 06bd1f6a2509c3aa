// The fixture of the tests that tests/launch runs on several processes.
//
// A test that leaves early on one rank would hang the others, so these use EXPECT and never ASSERT.
#pragma once

#include <mpi.h>

#include <memory>
#include <string>
#include <string_view>

#include "tests/runtime/common.hpp"
#include "tests/runtime/mpi/transports.hpp"

namespace wefft::test {

/// `main` destroys these once it has called `MPI_Finalize`.
void keep_until_after_finalize(std::shared_ptr<void> object);

class MpiTest : public BackendTest {
 protected:
  /// All processes, on the test's device. Tests share it, since NCCL takes seconds to start.
  static const Context& world(std::string_view machine = {});

  static bool on_gpu() { return GetParam().device == Device::gpu; }
  static bool has_nccl() { return on_gpu() && WEFFT_HAVE_NCCL; }
  /// What joins ranks that are not peers, unless a plan asks for something else.
  static Transport best_link() { return has_nccl() ? Transport::nccl : Transport::mpi; }
  static Transport best_mix() { return has_nccl() ? Transport::peer_and_nccl : Transport::peer_and_mpi; }

  struct Link {
    std::string machine;
    Transport transport;
  };

  /// Each transport that there is here, with a machine that has it.
  static std::vector<Link> each_transport() {
    std::vector<Link> all{{"", Transport::peer}, {"", Transport::mpi}, {even_nodes(ranks()), Transport::peer_and_mpi}};
    if (!on_gpu()) all.push_back({with_staging(uneven_nodes(ranks())), Transport::peer_and_mpi});
    if (has_nccl()) all.insert(all.end(), {{"", Transport::nccl}, {even_nodes(ranks()), Transport::peer_and_nccl}});
    return all;
  }

  static void expect_same_on_all_ranks(const std::string& text);

  static int rank();
  static int ranks();
  static bool is_last_rank() { return rank() == ranks() - 1; }

  /// Uneven, with two exchanges on four processes and one on two or three.
  static Problem pencils() { return {.shape = {5, 7, 6}, .kind = r2c, .decomposition = pencil}; }
};

inline constexpr Backend kGpuOnly[] = {{Device::gpu}};

}  // namespace wefft::test
