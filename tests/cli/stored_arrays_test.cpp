// What the files of `wefft run` mean does not depend on the run: a sphere has one order, and a reshape keeps its bits.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "build_config.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

template <class Item>
std::string array_file(std::string_view descr, std::string_view shape, const std::vector<Item>& items) {
  return npy_bytes(fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", descr, shape),
                   {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)});
}

class StoredArrays : public ShellTest {
 protected:
  void SetUp() override { skip_without(Device::cpu); }

  Outcome run(const std::string& flags) const { return shell("wefft run --device cpu " + flags); }
};

// Half of the 33 modes with |G|^2 <= 4. Ranks that split the second axis hold -G for some of those in the files.
class SphereFiles : public StoredArrays {
 protected:
  void SetUp() override {
    StoredArrays::SetUp();
    write("p.json", fmt::format("{{{}}}", kKeys));
    for (int y = -2; y <= 2; ++y) {
      for (int z = 0; z <= 2; ++z) {
        for (int x = -2; x <= 2; ++x) {
          if (x * x + y * y + z * z <= 4 && std::tuple(z, y, x) >= std::tuple(0, 0, 0)) modes.push_back({x, y, z});
        }
      }
    }
  }

  Problem listed() const { return {.shape = {6, 6, 6}, .kind = r2c, .batch = 2, .sphere = Sphere{{modes}}}; }
  std::string modes_file() const { return array_file("<i4", fmt::format("{}, 3", modes.size()), modes); }

  // As another number of ranks left them in the files of wefft 0.1.0.
  void scramble() {
    std::ranges::shuffle(modes, std::mt19937(1));
    for (std::size_t row = 0; row < modes.size(); row += 3)
      modes[row] = {-modes[row][0], -modes[row][1], -modes[row][2]};
    write("g.npy", modes_file());
  }

  static constexpr const char* kKeys = R"("shape": [6, 6, 6], "kind": "r2c", "batch": 2,
      "sphere": {"lattice": [[6.28, 0, 0], [0, 6.28, 0], [0, 0, 6.28]], "cutoff": 2.2})";
  static constexpr const char* kAcross = "--decomposition 1x2";
  std::vector<WaveVector> modes;
};

TEST_F(SphereFiles, HaveOneOrderOnAnyRanks) {
  const Field grid = random_source(listed(), Direction::forward, 1);
  save("u.npy", grid, false);
  const std::string command = "wefft run --device cpu --problem p.json -i u.npy -o v.npy --wave-vectors g.npy ";
  for (const std::string& whole : {command + "--order fortran", command + kAcross, command + "--memory-limit 1MB",
                                   (WEFFT_HAVE_MPI ? "launch 2 " : "") + command + kAcross}) {
    ASSERT_TRUE(succeeds(shell("rm -f v.npy g.npy; " + whole)));
    EXPECT_TRUE(read("g.npy") == modes_file()) << whole;
    EXPECT_TRUE(holds("v.npy", reference_dft(listed(), Direction::forward, grid), "<c16")) << whole;
  }
}

TEST_F(SphereFiles, AreReadInTheOrderOfTheirList) {
  const auto expect_field = [&](const std::string& flags) {
    const Field spectrum = random_source(listed(), Direction::backward, 1);
    save("v.npy", spectrum, true);
    ASSERT_TRUE(succeeds(run("--problem p.json --backward -i v.npy -o u.npy " + flags)));
    EXPECT_TRUE(holds("u.npy", reference_dft(listed(), Direction::backward, spectrum), "<f8")) << flags;
  };
  expect_field("");
  expect_field(std::string(kAcross) + " --mode-order sorted");
  scramble();
  for (const std::string flags : {kAcross, "--memory-limit 1MB"}) expect_field(flags + " --wave-vectors g.npy");
  EXPECT_TRUE(read("g.npy") == modes_file());
}

TEST_F(SphereFiles, WithoutAMarkAreRefusedWhereTwoOrdersArePossible) {
  // This is the list that wefft 0.1.0 has for two ranks.
  modes = {{-1, -1, 1}, {0, -1, 1}, {1, -1, 1}, {-1, 1, 0}, {0, 1, 0}, {1, 1, 0}, {-1, 1, 1}, {0, 1, 1}, {1, 1, 1},
           {0, 0, 0},   {1, 0, 0},  {2, 0, 0},  {-1, 0, 1}, {0, 0, 1}, {1, 0, 1}, {0, 0, 2},  {0, 2, 0}};
  const Field spectrum = random_source(listed(), Direction::backward, 1);
  save("v.npy", spectrum, true);
  const std::string backward = "--problem p.json --backward -i v.npy -o u.npy ";
  for (const char* flags : {"--ranks 2", "--order fortran", "--ranks 2 --memory-limit 1MB"})
    EXPECT_TRUE(
        fails(run(backward + flags), 2, {"'v.npy'", "--wave-vectors", "--mode-order sorted", "--mode-order ranks"}));
  EXPECT_FALSE(files().contains("u.npy"));
  ASSERT_TRUE(succeeds(run(backward + "--ranks 2 --mode-order ranks")));
  EXPECT_TRUE(holds("u.npy", reference_dft(listed(), Direction::backward, spectrum), "<f8"));
  EXPECT_TRUE(fails(run("-i u.npy -o w.npy --mode-order ranks"), 2, {"no file is a sphere"}));
}

TEST_F(SphereFiles, WithAMarkAreReadOnAnyRanksButOnlyInTheirOwnOrder) {
  const Field grid = random_source(listed(), Direction::forward, 1);
  save("u.npy", grid, false);
  const std::string forward = "--problem p.json -i u.npy -o v.npy ";
  const std::string backward = "--problem p.json --backward -i v.npy -o w.npy ";
  ASSERT_TRUE(succeeds(run(forward + "--memory-limit 1MB")));
  EXPECT_EQ(occurrences(read("v.npy"), "} # wefft-modes-eb91eeb7bf6625c8e868ca68289891f3"), 1)
      << "stored files have this mark";
  ASSERT_TRUE(succeeds(run(backward + kAcross)));
  const Field spectrum = reference_dft(listed(), Direction::forward, grid);
  EXPECT_TRUE(holds("w.npy", reference_dft(listed(), Direction::backward, spectrum), "<f8"));

  scramble();
  EXPECT_TRUE(fails(run(backward + "--wave-vectors g.npy"), 2, {"'v.npy'", "another order"}));
  ASSERT_TRUE(succeeds(run(forward + kAcross + " --wave-vectors g.npy")));
  EXPECT_TRUE(fails(run(backward), 2, {"'v.npy'", "another order"}));
  ASSERT_TRUE(succeeds(run("--kind none -i v.npy -o v.npy")));
  EXPECT_TRUE(fails(run(backward), 2, {"'v.npy'", "another order"})) << "a reshape keeps the mark";
}

TEST_F(SphereFiles, AreWrittenInTheOrderOfAListThatIsThere) {
  const Field grid = random_source(listed(), Direction::forward, 1);
  save("u.npy", grid, false);
  const auto expect_spectrum = [&](const std::string& flags) {
    ASSERT_TRUE(succeeds(run("--problem p.json -i u.npy -o v.npy --wave-vectors g.npy " + flags)));
    EXPECT_TRUE(read("g.npy") == modes_file()) << flags;
    EXPECT_TRUE(holds("v.npy", reference_dft(listed(), Direction::forward, grid), "<c16")) << flags;
  };
  write("g.npy", array_file("<i4", "1, 3", std::vector{0, 0, 0}));  // another sphere's, which is replaced
  expect_spectrum(kAcross);
  scramble();
  for (const char* flags : {kAcross, "--memory-limit 1MB"}) expect_spectrum(flags);
}

TEST_F(SphereFiles, GiveAPortTheValueOfItsOwnMode) {
  // The port is odd in G, and the operator makes it the derivative.
  write("d.json", fmt::format(R"({{{}, "pipeline": ["forward", {{"body": "out[0] *= Complex(0, gx);",
                                  "ports": [{{"name": "gx", "role": "field"}}]}}]}})",
                              kKeys));
  const Field grid = random_source(listed(), Direction::forward, 1);
  save("u.npy", grid, false);
  Field expected = reference_dft(listed(), Direction::forward, grid);
  Field gx(1, {std::ssize(modes)});
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    gx.values[i % modes.size()] = modes[i % modes.size()][0];
    expected.values[i] *= Exact(0, modes[i % modes.size()][0]);
  }
  save("gx.npy", gx, false);
  EXPECT_TRUE(
      fails(run("--problem d.json -i u.npy -o v.npy --bind gx=gx.npy --ranks 2"), 2, {"'gx.npy' does not say"}));
  ASSERT_TRUE(
      succeeds(run(std::string("--problem d.json -i u.npy -o v.npy --bind gx=gx.npy --mode-order sorted ") + kAcross)));
  EXPECT_TRUE(holds("v.npy", expected, "<c16"));
}

TEST_F(SphereFiles, RefuseAListOfOtherModes) {
  save("v.npy", Field(2, {std::ssize(modes)}), true);
  const auto backward = [&](const std::string& output) {
    return run("--problem p.json --backward -i v.npy --wave-vectors g.npy -o " + output);
  };
  EXPECT_TRUE(fails(backward("u.npy"), 2, {"cannot read 'g.npy'"}));
  write("g.npy", modes_file());
  EXPECT_TRUE(fails(backward("g.npy"), 2, {"would replace the list"}));
  modes[5] = {-modes[4][0], -modes[4][1], -modes[4][2]};
  write("g.npy", modes_file());
  EXPECT_TRUE(fails(backward("u.npy"), 2, {"row 5", "repeats"}));
  modes[5] = {2, 2, 0};
  write("g.npy", modes_file());
  EXPECT_TRUE(fails(backward("u.npy"), 2, {"(2, 2, 0), is not in the sphere"}));
  save("g.npy", Field(1, {std::ssize(modes), 3}, 0.5), false);
  EXPECT_TRUE(fails(backward("u.npy"), 2, {"0.5", "integers"}));
  modes.pop_back();
  write("g.npy", modes_file());
  EXPECT_TRUE(fails(backward("u.npy"), 2, {"(16, 3)", "(17, 3)"}));
  EXPECT_FALSE(files().contains("u.npy"));
}

TEST_F(StoredArrays, AReshapeKeepsTheTypeAndEveryBit) {
  const auto expect_kept = [&](const std::string& file) {
    write("a.npy", file);
    for (const std::string flags : {"--ranks 2", "--memory-limit 1MB"}) {
      ASSERT_TRUE(succeeds(run("--kind none -i a.npy -o b.npy " + flags)));
      EXPECT_TRUE(read("b.npy") == file) << flags << " " << file.substr(10, 20);
    }
  };
  // As big-endian doubles, the last is a signalling NaN.
  const std::vector<std::uint64_t> large{(1ULL << 53) + 1, ~0ULL, 1ULL << 63, 0x0100'0000'0000'f07f};
  for (const char* descr : {"<i8", "<u8", ">f8"}) expect_kept(array_file(descr, "2, 2", large));
  expect_kept(array_file("|i1", "2, 2", std::vector<std::int8_t>{-128, 127, -1, 3}));
  expect_kept(array_file("|b1", "2, 2", std::vector<char>{1, 0, 0, 1}));
}

TEST_F(StoredArrays, AConversionThatLosesAValueIsRefused) {
  write("a.npy", array_file("<i8", "2, 2", std::vector<std::int64_t>{1, 2, 3, (1LL << 53) + 1}));
  write("p.json", R"({"precision": "f64"})");
  for (const std::string flags : {"--problem p.json", "--precision f64 --memory-limit 1MB"})
    EXPECT_TRUE(fails(run("--kind none -i a.npy -o b.npy " + flags), 2, {"9007199254740993", "would round"}));
  save("huge.npy", Field(1, {2, 2}, 1e300), false);
  EXPECT_TRUE(fails(run("--kind none --precision f32 -i huge.npy -o b.npy"), 2, {"1e+300", "range of f32"}));
  EXPECT_FALSE(files().contains("b.npy"));

  write("a.npy", array_file("<i8", "2, 2", std::vector<std::int64_t>(4, 1LL << 60)));
  ASSERT_TRUE(succeeds(run("--kind none --precision f64 -i a.npy -o b.npy")));
  EXPECT_TRUE(holds("b.npy", Field(1, {2, 2}, 0x1p60), "<f8"));
}

}  // namespace
}  // namespace wefft::test
