// Fixtures that run a test on the CPU back end and on a GPU, and skip it where that device is missing.
//
// ctest takes a test to need a GPU if its suite's name starts or ends with "Gpu", or its parameter starts with that.
#pragma once

#include <gtest/gtest.h>

#include <ostream>

#include "wefft/wefft.hpp"

namespace wefft::test {

struct Backend {
  Device device = Device::cpu;
  Engine engine = Engine::automatic;
};

/// Such as "Cpu" or "GpuCufft".
std::ostream& operator<<(std::ostream& out, const Backend& backend);

/// Call it from `SetUp`, where a skip keeps the test from running.
void skip_without(Device device);

/// On a GPU, the ranks take this machine's cards in turn.
Context local_context(Device device, int ranks, const ContextOptions& options = {});

class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override { skip_without(GetParam().device); }

  static bool on_gpu() { return GetParam().device == Device::gpu; }
  static Context make_context(int ranks) { return local_context(GetParam().device, ranks); }
  static PlanOptions options(Transport transport = Transport::automatic) {
    return {.engine = GetParam().engine, .transport = transport};
  }
};

inline constexpr Backend kEachDevice[] = {{Device::cpu}, {Device::gpu}};
inline constexpr Backend kEachGpuEngine[] = {{Device::gpu}, {Device::gpu, Engine::cufft}};
inline constexpr Backend kEachDeviceAndEngine[] = {
    {Device::cpu}, {Device::cpu, Engine::cufft}, {Device::gpu}, {Device::gpu, Engine::cufft}};

}  // namespace wefft::test

/// Runs each `TEST_P` of a suite derived from `BackendTest` on each of `backends`.
#define WEFFT_TEST_ON(backends, Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(backends), testing::PrintToStringParamName())
