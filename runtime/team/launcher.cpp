#include "runtime/team/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "codegen/files.hpp"

namespace wefft {

std::string hostname() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string boot_id() { return read_file("/proc/sys/kernel/random/boot_id"); }

int rank_on_node() {
  // A process also inherits the variables of whatever started its launcher, so the innermost launchers come first.
  // Containers set LOCAL_RANK too, so it comes first only under torchrun itself.
  const char* torchruns = std::getenv("TORCHELASTIC_RUN_ID") != nullptr ? "LOCAL_RANK" : "";
  for (const char* variable :
       {torchruns, "OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID",
        "FLUX_TASK_LOCAL_ID", "PMI_LOCAL_RANK", "LOCAL_RANK", "SLURM_LOCALID"}) {
    if (const char* value = std::getenv(variable)) return std::max(0, std::atoi(value));
  }
  return 0;
}

}  // namespace wefft
