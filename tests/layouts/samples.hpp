// One small problem for each feature, on two ranks. Tests share them so as to share compiled kernels.
#pragma once

#include <ostream>
#include <vector>

#include "tests/runtime/common.hpp"

namespace wefft::test {

struct Sample {
  const char* name;
  Problem problem;
  Device device = Device::cpu;
};

inline std::ostream& operator<<(std::ostream& out, const Sample& sample) {
  return out << Backend{sample.device} << sample.name;
}

inline constexpr int kSampleRanks = 2;

inline Problem sample_sphere() {
  return {.shape = {6, 5, 8},
          .batch = 2,
          .sphere = Sphere{.lattice = {{{6, 0, 0}, {0, 5, 0}, {1, 0, 8}}}, .cutoff = 2.5, .k_point = {0.25, 0, -0.1}}};
}

inline std::vector<Sample> samples_on_each_device() {
  const Storage boxes{.blocks = {{.box = {{0, 2}, {5, 4}}, .strides = {3, 23}}, {.box = {{0, 0}, {5, 2}}}},
                      .order = fortran_order,
                      .interleaved = true,
                      .ghosts = {1}};
  const Sphere lists{.wave_vectors = {{{0, 0, 0}, {1, -2, 1}, {0, 0, -1}}, {{-1, 0, 0}, {1, 1, 1}}}};
  std::vector<Sample> samples;
  for (Device device : {Device::cpu, Device::gpu}) {
    for (Sample sample : std::initializer_list<Sample>{
             {"Storage", {.shape = {5, 6}, .kind = {r2c, c2c}, .batch = 3, .input = boxes}},
             {"Reshape", {.shape = {5, 6}, .kind = Kind::none, .batch = 3, .input = boxes, .element_bytes = 2}},
             {"Kinds", {.shape = {5, 6}, .kind = {Kind::dst2, Kind::halfcomplex}, .norm = Norm::ortho}},
             {"Padding", {.shape = {4, 6}, .kind = r2c, .precision = f32, .pad = 1.5, .nyquist = Nyquist::split}},
             {"Sphere", sample_sphere()},
             {"HalfSphere", {.shape = {4, 5, 3}, .kind = r2c, .sphere = lists}}}) {
      sample.device = device;
      samples.push_back(sample);
    }
  }
  return samples;
}

class SampleTest : public testing::TestWithParam<Sample> {
 protected:
  void SetUp() override { skip_without(GetParam().device); }

  static Context make_context() { return local_context(GetParam().device, kSampleRanks); }
  static const Problem& problem() { return GetParam().problem; }
};

}  // namespace wefft::test
