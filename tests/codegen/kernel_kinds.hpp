// A plan for each kind of kernel that wefft generates.
#pragma once

#include "tests/codegen/common.hpp"

namespace wefft::test {

struct KernelKind {
  std::string name;
  /// What the source of such a kernel has.
  std::vector<std::string> phrases;
  Problem problem;
  int ranks = 1;
  Choices choices = {};
};

inline std::vector<KernelKind> small_kernel_kinds() {
  const Choices library{.engines = {Engine::cufft}};
  const Problem real_slabs{.shape = {6, 10}, .kind = r2c};
  const Problem pencils{.shape = {12, 70, 66}, .decomposition = {2, 2}};
  const Problem even = lines_problem(LineKind::real, 200, 7, f32);
  const Problem odd = lines_problem(LineKind::real, 117, 7, f64);
  const Tile pairs{.radices = {8, 6}, .threads_per_line = 8, .lines = 16, .vector_width = 2};
  const Problem cosines{.shape = {30, 48}, .kind = Kind::dct2, .pad = 1.5};
  const Storage uneven{.blocks = {{.box = {{0, 0}, {5, 201}}}, {.box = {{0, 201}, {5, 32}}}}, .ghosts = {1}};
  const Sphere modes{.lattice = {{{12, 0, 0}, {0, 12, 0}, {0, 0, 12}}}, .cutoff = 1.5};
  const auto factors = [](const Factoring& forward) { return Choices{.factors = {{"forward", forward}}}; };
  return {
      {"CopyRows", {"CopyRows<"}, real_slabs, 2, library},
      {"CopyTransposed",
       {"CopyTransposed<"},
       {.shape = {70, 40}},
       2,
       {.engines = {Engine::cufft}, .orders = {{0, 1, 2}, {0, 2, 1}}}},
      {"Symmetrize", {"Symmetrize<"}, real_slabs, 2, library},
      {"Contiguous", {"TransformLines<", "kContiguous = true", "kRealLength = 0"}, pencils, 4},
      {"Strided", {"TransformLines<", "kContiguous = false", "kLength = 70"}, pencils, 4},
      {"EvenR2c", {"kLength = 100, kRealLength = 200", "kForward = true"}, even},
      {"EvenC2r", {"kLength = 100, kRealLength = 200", "kForward = false"}, even},
      {"SharedInputs", {"kSharesInputs = true"}, {.shape = {3, 6144}, .kind = r2c}, 2},
      {"OddR2c", {"kLength = 117, kRealLength = 117", "kForward = true"}, odd},
      {"OddC2r", {"kLength = 117, kRealLength = 117", "kForward = false"}, odd},
      {"Vectors",
       {"TransformLines<", "kWidth = 2"},
       lines_problem(LineKind::strided, 48, 22, f32),
       1,
       {.tiles = {{"forward.0", pairs}, {"backward.0", pairs}}}},
      {"Planes", {"TransformPlanes<"}, {.shape = {5, 48, 40}, .kind = {Kind::none, c2c, c2c}}, 1, {.plane_lead = 2}},
      {"MapInTable", {"const* store"}, {.shape = {36, 35}}, 34},
      {"Segments",
       {"Rotated<CopySegments<", "store_along"},
       {.shape = {5, 233}, .kind = Kind::none, .output = uneven, .element_bytes = 2},
       2},
      {"Turned",
       {"kContiguous = true, kStoresContiguous = false"},
       {.shape = {40, 48}, .output = {.order = fortran_order}}},
      {"Ghosts",
       {"kHasRaggedGaps = true"},
       {.shape = {40, 9}, .precision = f32, .output = {.ghosts = {1}}},
       1,
       kWholeAxes},
      {"Cosines", {"TransformLines<", "Formula::dct3"}, cosines},
      {"LoneEnds", {"Lines<Sweep>", "Formula::dct2"}, cosines, 1, library},
      {"HalfSphere", {"kIsHalfSphere = true"}, {.shape = {12, 12, 12}, .kind = r2c, .sphere = modes}, 2},
      {"Rader", {"Rader<"}, {.shape = {37, 41}}},
      {"Bluestein", {"Bluestein<"}, {.shape = {83, 111}, .kind = r2c}},
      {"Looped",
       {"Looped<"},
       {.shape = {83, 120}, .kind = r2c},
       1,
       {.tiles = {{"forward.0", {.radices = {83}, .threads_per_line = 83, .lines = 2, .looped = true}},
                  {"forward.1", {.radices = {5, 3, 4}, .threads_per_line = 25, .lines = 3, .looped = true}}}}},
      {"Factors", {"FactorEnds<"}, {.shape = {480}, .kind = r2c}, 1, factors({{{0, 8}}, {{0, 6}}, {{0, 10}}})},
      {"Rationed", {"Rationed<"}, {.shape = {8, 16, 64}, .decomposition = slab}, 2, {.chunks = 2}},
      {"Legs",
       {"TransformLegs<", "FactorEnds<"},
       {.shape = {12, 24, 40}, .kind = r2c},
       1,
       factors({{{2, 40}, {1, 4}}, {{1, 6}, {0, 12}}})},
  };
}

/// With those that need more memory than a test should take, lose accuracy, or are no plain transform.
inline std::vector<KernelKind> all_kernel_kinds() {
  std::vector<KernelKind> kinds = small_kernel_kinds();
  const Problem huge{.shape = {2048, 2048, 1024}, .precision = f32};
  kinds.push_back({"WideIndices", {"using Index = long long"}, huge, 1, {.plane_lead = 0}});
  const Problem long_line{.shape = {32768}, .kind = r2c};
  kinds.push_back({"ReverseDigits", {"ReverseDigits<"}, long_line, 1, {.reversal = true}});
  kinds.push_back({"Untangle", {"Untangle<"}, long_line, 1, {.reversal = true}});
  kinds.push_back({"Filtered", {"Filtered<"}, {.shape = {kPrimeBeyondBlocks}}});
  kinds.push_back({"Chirp", {"ChirpEnds<"}, {.shape = {kPrimeBeyondBlocks}, .kind = r2c, .precision = f32}});
  kinds.push_back({"Shuffled", {"shuffled<"}, {.shape = {61, 250}, .kind = r2c, .in_place = true}, 3, {.ring = 2}});
  kinds.push_back({"Bf16Wire",
                   {"Target = Narrow<Real, Bf16>"},
                   {.shape = {6, 5}, .kind = {r2c, Kind::none}, .wire = Wire::bf16},
                   2});
  kinds.push_back({"ScaledWire", {"ScaledPair"}, {.shape = {6, 4}, .precision = f32, .wire = Wire::scaled16}, 2});
  kinds.push_back({"Halo", {"MovePieces<"}, {.shape = {8, 6}, .input = {.ghosts = {2}}, .halo = Halo{}}, 2});
  const auto add_pipeline = [&](const char* name, const char* kernel, std::vector<PipelineStage> stages) {
    kinds.push_back({name, {kernel}, {.shape = {6, 8}, .kind = {c2c, Kind::none}, .pipeline = std::move(stages)}});
  };
  const Operator damp{.body = "out[0] *= std::exp(-rate * std::abs(in[0])); total += std::norm(out[0]);",
                      .ports = {{"rate"}, {"total", Role::sum}}};
  add_pipeline("PointOperator", "ApplyToPoints<", {damp});
  add_pipeline("LineOperator", "ApplyToLines<", {Operator{.line_axis = 1}});
  add_pipeline("FusedOperator", "ApplyBetweenTransforms<", {Direction::forward, damp, Direction::backward});
  return kinds;
}

/// Only GPUs from sm_90 on run it.
inline KernelKind cluster_kind() {
  const Tile cluster{.radices = {8, 6, 8, 5}, .threads_per_line = 96, .blocks = 4};
  return {"Cluster",
          {"WEFFT_CLUSTER(4)"},
          {.shape = {40, 48}, .batch = 3},
          1,
          {.tiles = {{"forward.1+0", cluster}}, .factors = {{"forward", {{{1, 48}, {0, 40}}}}}}};
}

}  // namespace wefft::test
