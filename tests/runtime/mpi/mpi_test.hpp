// The fixture of the tests that tests/launch runs on several processes.
//
// A test that leaves early on one rank would hang the others, so these use EXPECT and never ASSERT.
#pragma once

#include <mpi.h>

#include <memory>

#include "tests/runtime/common.hpp"

namespace wefft::test {

/// `main` destroys these once it has called `MPI_Finalize`.
void keep_until_after_finalize(std::shared_ptr<void> object);

class MpiTest : public BackendTest {
 protected:
  void SetUp() override;

  /// All processes, on the test's device. Tests share it, since NCCL takes seconds to start.
  static const Context& world();

  static int rank();
  static int ranks();
  static bool is_last_rank() { return rank() == ranks() - 1; }

  /// Uneven, with two exchanges on four processes and one on two or three.
  static Problem pencils() { return {.shape = {5, 7, 6}, .kind = r2c, .decomposition = pencil}; }
};

}  // namespace wefft::test
