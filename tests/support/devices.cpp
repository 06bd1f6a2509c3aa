#include "tests/support/devices.hpp"

#include <vector>

#include "build_config.hpp"

namespace wefft::test {

std::ostream& operator<<(std::ostream& out, const Backend& backend) {
  out << (backend.device == Device::gpu ? "Gpu" : "Cpu");
  if (backend.engine != Engine::automatic) out << (backend.engine == Engine::cufft ? "Cufft" : "Generated");
  return out;
}

void skip_without(Device device) {
  if (device == Device::gpu && gpu_count() == 0) GTEST_SKIP() << "there is no GPU";
  if (device == Device::cpu && !WEFFT_HAVE_CPU) GTEST_SKIP() << "this build has no CPU back end";
}

Context local_context(Device device, int ranks, const ContextOptions& options) {
  if (device == Device::cpu) return Context::cpu(ranks, options);
  std::vector<int> gpus(ranks);
  for (int rank = 0; rank < ranks; ++rank) gpus[rank] = rank % gpu_count();
  return Context::local(gpus, options);
}

}  // namespace wefft::test
