// `wefft compile`, and `--plan` and `--effort` in the other commands.
#include <dlfcn.h>
#include <fmt/core.h>

#include "build_config.hpp"
#include "cli/machine/diagnosis.hpp"
#include "codegen/kernel_cache.hpp"
#include "codegen/plan_file.hpp"
#include "planner/base/json_text.hpp"
#include "runtime/plan/tuning_file.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

class PlanFileCommand : public ShellTest {
 protected:
  void SetUp() override {
    if (!WEFFT_HAVE_CUDA) GTEST_SKIP() << "this build has no CUDA";
    skip_without(Device::cpu);
  }

  static std::string compile(int arch = 90) {
    return fmt::format("wefft compile --shape 8x6 --kind r2c --ranks 2 --arch sm_{} ", arch);
  }

  nlohmann::json json_of(const std::string& command) const {
    const Outcome outcome = shell(command + " --json");
    EXPECT_TRUE(succeeds(outcome));
    return parse_json(outcome.out, "the output");
  }

  // As if a wefft with other templates had written it.
  void write_stale_copy(const std::string& from, const std::string& to) const {
    PlanFile file = parse_plan_file(read(from), from);
    file.kernels.front().key = digest("other templates");
    write(to, to_bytes(file));
  }

  // The start of a command, in which the C library stands where NVRTC should be.
  std::string without_nvrtc() const {
    Dl_info library{};
    dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library);
    std::filesystem::create_directory(path("lib"));
    for (int version = 12; version < 20; ++version) {
      std::filesystem::create_symlink(library.dli_fname, path(fmt::format("lib/libnvrtc.so.{}", version)));
    }
    return R"(export LD_LIBRARY_PATH="$PWD/lib:$LD_LIBRARY_PATH" WEFFT_CACHE_DIR=cache; )";
  }
};

TEST_F(PlanFileCommand, WritesTheSameBytesForTheSameInput) {
  write("sub/p.json", "{\"kind\": \"r2c\", // a comment\n \"shape\": \"8x6\"}");
  ASSERT_TRUE(succeeds(shell("WEFFT_CACHE_DIR=cache " + compile() + "-o cold.plan")));
  ASSERT_TRUE(succeeds(shell("WEFFT_CACHE_DIR=cache " + compile() + "--arch sm_90,sm_90 -o warm.plan")));
  ASSERT_TRUE(
      succeeds(shell("cd sub && WEFFT_CACHE_DIR=other wefft compile --problem p.json --ranks 2 "
                     "--arch sm_90 -o 'a \"b\".plan'")));
  EXPECT_FALSE(read("cold.plan").empty());
  EXPECT_TRUE(read("warm.plan") == read("cold.plan"));
  EXPECT_TRUE(read("sub/a \"b\".plan") == read("cold.plan"));
}

TEST_F(PlanFileCommand, RefusesABadRequestBeforeItCompiles) {
  const std::string command = "WEFFT_CACHE_DIR=cache wefft compile --shape 8x6 ";
  EXPECT_TRUE(fails(shell(command + "--arch sm_90 -o absent/a.plan"), 2, {"absent/a.plan", "No such file"}));
  EXPECT_TRUE(fails(shell(command + "--arch sm_90 -o ."), 2, {"is a folder"}));
  EXPECT_TRUE(fails(shell(command + "-o a.plan"), 2, {"--arch sm_90"}));
  EXPECT_TRUE(fails(shell(command + "--arch sm_90,hopper -o a.plan"), 2, {"'hopper'"}));
  EXPECT_TRUE(fails(shell(command + "--arch sm_90 --ranks 0 -o a.plan"), 2, {"ranks"}));
  EXPECT_TRUE(files().empty());
}

TEST_F(PlanFileCommand, KeepsTheOldFileIfItCannotCompile) {
  write("a.plan", "old");
  EXPECT_TRUE(fails(shell(without_nvrtc() + compile() + "-o a.plan"), 1, {"nvrtc"}));
  EXPECT_EQ(read("a.plan"), "old");
}

TEST_F(PlanFileCommand, ShowsWhatIsInside) {
  ASSERT_TRUE(succeeds(shell(compile() + "--arch sm_80 -o a.plan")));
  const Outcome text = shell("wefft plan --plan a.plan");
  for (const char* phrase :
       {"format version 2", "8x6 r2c", "2 ranks that are all peers, on sm_80 or sm_90", "loading compiles nothing"}) {
    EXPECT_GT(occurrences(text.out, phrase), 0) << phrase << '\n' << text;
  }

  const nlohmann::json json = json_of("wefft plan --plan a.plan --arch sm_80 --rank 1");
  const nlohmann::json& contents = json["plan_file"];
  EXPECT_EQ(json["steps"], json_of("wefft plan --shape 8x6 --kind r2c --ranks 2 --arch sm_80 --rank 1")["steps"]);
  EXPECT_EQ(contents["kernels_match"], true);
  EXPECT_EQ(contents["targets"].size(), 4U);
  const PlanFile file = parse_plan_file(read("a.plan"), "it");
  ASSERT_EQ(contents["kernels"].size(), file.kernels.size());
  EXPECT_EQ(contents["kernels"][0]["bytes"], file.kernels[0].cubin->size());

  write_stale_copy("a.plan", "stale.plan");
  EXPECT_EQ(json_of("wefft plan --plan stale.plan")["plan_file"]["kernels_match"], false);
  EXPECT_EQ(occurrences(shell("wefft plan --plan stale.plan").out, "out of date"), 1);
}

TEST_F(PlanFileCommand, FollowsTheFileOnTheCpu) {
  ASSERT_TRUE(succeeds(shell(compile() + "-o a.plan")));
  const Problem problem{.shape = {8, 6}, .kind = r2c};
  const Field source = random_source(problem, Direction::forward, 1);
  save("u.npy", source, false);
  ASSERT_TRUE(succeeds(shell("wefft run --device cpu --plan a.plan -i u.npy -o v.npy")));
  EXPECT_TRUE(holds("v.npy", reference_dft(problem, Direction::forward, source), "<c16"));
  EXPECT_TRUE(fails(shell("wefft run --device cpu --plan a.plan -i u.npy -o v.npy --backward"), 2,
                    {"(8, 6)", "(8, 4)", "'a.plan'"}));

  // A pipe can be read only once.
  const Outcome checked = shell("cat a.plan | wefft check --device cpu --plan /dev/stdin");
  EXPECT_TRUE(succeeds(checked));
  EXPECT_EQ(occurrences(checked.out, "2 ranks"), 1) << checked;
  EXPECT_EQ(occurrences(shell("wefft emit --plan a.plan -o kernels").out, ".cu\n"), 4);

  ASSERT_TRUE(succeeds(shell(compile() + "--transport copy -o copy.plan")));
  EXPECT_EQ(json_of("wefft bench --device cpu --plan copy.plan")[0]["transport"], "copy");
}

TEST_F(PlanFileCommand, RefusesWhatContradictsTheFile) {
  ASSERT_TRUE(succeeds(shell(compile() + "-o a.plan")));
  for (const std::string flag : {"--shape 8x6", "--in-place", "--engine auto", "--transport peer", "--chunks 2",
                                 "--choices c.json", "--effort tune", "--suite core"}) {
    EXPECT_TRUE(fails(shell("wefft bench --plan a.plan " + flag), 2, {flag.substr(0, flag.find(' ')), "with --plan"}));
  }
  write("m.json", R"({"ranks_per_node": 1})");
  for (const std::string command : {"wefft plan --plan a.plan ", "wefft check --device cpu --plan a.plan "}) {
    EXPECT_TRUE(fails(shell(command + "--ranks 3"), 2, {"'a.plan' was made for 2 ranks", "--ranks 3"}));
    EXPECT_TRUE(fails(shell(command + "--machine m.json"), 2, {"all peers", "different nodes"}));
  }
  EXPECT_TRUE(fails(shell("wefft plan --plan a.plan --arch sm_80"), 2, {"on sm_90", "--arch sm_80"}));
  EXPECT_TRUE(fails(shell("wefft check --plan m.json"), 2, {"'m.json' is not a wefft plan"}));
}

TEST_F(PlanFileCommand, ReadsTheFileOnOneProcess) {
  if (!WEFFT_HAVE_MPI) GTEST_SKIP() << "this build has no MPI";
  ASSERT_TRUE(succeeds(shell(compile() + "-o a.plan")));
  write("other/elsewhere.sh", R"([ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || cd other; exec "$@")");
  const Outcome outcome = shell("launch 2 sh other/elsewhere.sh wefft check --device cpu --plan a.plan");
  EXPECT_TRUE(succeeds(outcome));
  EXPECT_EQ(occurrences(outcome.out, "  ok\n"), 2) << outcome;
}

TEST_F(PlanFileCommand, PlanShowsASavedTuningUnlessItIsToldToEstimate) {
  const Problem problem{.shape = {8, 6}, .kind = r2c};
  const Machine machine{.ranks = 2};
  TuningFolder(path("tunings"))
      .save({{.key = tuning_key(problem, machine, "the CPU"),
              .fixed = {},
              .choices = make_blueprint(problem, machine, {.transport = Transport::copy}).choices,
              .ms = 1}});
  const std::string flags = "--shape 8x6 --kind r2c --ranks 2 --device cpu ";
  const std::string plan = "WEFFT_TUNING_DIR=tunings wefft plan " + flags;
  const std::string bench = "WEFFT_TUNING_DIR=tunings wefft bench " + flags;
  EXPECT_EQ(json_of(plan)["choices"]["transport"], "copy");
  EXPECT_EQ(json_of(plan + "--effort estimate")["choices"]["transport"], "peer");
  EXPECT_EQ(json_of(plan + "--arch sm_90")["choices"]["transport"], "peer");
  EXPECT_EQ(json_of(bench)[0]["transport"], "copy");
  EXPECT_EQ(json_of(bench + "--effort estimate")[0]["transport"], "peer");
  EXPECT_TRUE(fails(shell(plan + "--effort tune"), 2, {"--effort"}));
  EXPECT_TRUE(fails(shell(bench + "--effort tune --budget soon"), 2, {"'soon'"}));
  EXPECT_TRUE(fails(shell("wefft bench --suite accuracy --effort saved"), 2, {"heuristics"}));
}

class PlanFileOnGpu : public PlanFileCommand {
 protected:
  void SetUp() override {
    skip_without(Device::gpu);
    if (IsSkipped()) return;
    ASSERT_TRUE(succeeds(shell(compile(gpu_to_plan_for().arch) + "-o a.plan")));
  }
};

TEST_F(PlanFileOnGpu, LoadingWritesNothingAndLeavesNvrtcUnmapped) {
  const Outcome outcome = shell("WEFFT_CACHE_DIR=cache WEFFT_TUNING_DIR=tunings load_only a.plan");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_GT(occurrences(outcome.out, "libcuda.so"), 0);
  EXPECT_EQ(occurrences(outcome.out, "libnvrtc"), 0);
  EXPECT_EQ(files(), std::set<std::string>{"a.plan"});
}

TEST_F(PlanFileOnGpu, RunsWithoutNvrtcUnlessItsKernelsHaveChanged) {
  write_stale_copy("a.plan", "stale.plan");
  const std::string setting = without_nvrtc();
  EXPECT_TRUE(succeeds(shell(setting + "wefft check --device gpu --plan a.plan")));
  if (WEFFT_HAVE_MPI) {
    EXPECT_TRUE(succeeds(shell(setting + "launch 2 wefft check --device gpu --timeout 30 --plan a.plan")));
  }
  EXPECT_TRUE(fails(shell(setting + "wefft check --device gpu --plan stale.plan"), 1, {"run 'wefft compile' again"}));
  EXPECT_FALSE(std::filesystem::exists(path("cache")));
}

}  // namespace
}  // namespace wefft::test
