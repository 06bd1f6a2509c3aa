// What the tests that run extracted operators share.
#pragma once

#include <vector>

#include "codegen/files.hpp"
#include "tests/support/devices.hpp"

namespace wefft::test {

/// Real fields of 4 x 6 points, which can have lines along axis 1.
inline Problem real_pipeline(const Operator& user) {
  return {.shape = {4, 6}, .kind = {r2c, Kind::none}, .pipeline = {user}};
}

/// Between -1 and 1, and all different.
inline std::vector<double> samples(std::size_t size, double phase = 0) {
  std::vector<double> values(size);
  for (std::size_t at = 0; at < size; ++at) values[at] = 0.9 * std::sin(phase + 1 + static_cast<double>(at));
  return values;
}

/// Has NVRTC compile the kernels. Returns the size of the plan file.
inline std::uintmax_t compile_for_gpu(const Problem& problem) {
  const ScratchFolder folder(testing::TempDir());
  compile_plan(folder.path() / "a.plan", problem, {.ranks = 1, .architectures = {90}});
  return std::filesystem::file_size(folder.path() / "a.plan");
}

}  // namespace wefft::test
