// Plan files through the library. Making one needs NVRTC, and no GPU.
#include "codegen/plan_file.hpp"

#include <fmt/core.h>

#include <set>

#include "codegen/files.hpp"
#include "codegen/guard_kernels.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/problem/choices_json.hpp"
#include "tests/plan_files/same_bits.hpp"
#include "tests/support/process.hpp"
#include "tests/support/random.hpp"

namespace wefft::test {
namespace {

namespace fs = std::filesystem;

// Where the envelope keeps its numbers.
constexpr std::size_t kVersionAt = 8;
constexpr std::size_t kChecksumBytes = 32;

Problem stored_problem() { return {.shape = {8, 6}, .kind = r2c}; }
fs::path stored_file() { return this_program().parent_path() / "version-1.plan"; }
PlanFile stored_plan() { return parse_plan_file(read_file(stored_file()), "it"); }

// With a checksum that suits its altered contents.
std::string sealed(std::string bytes) {
  bytes.resize(bytes.size() - kChecksumBytes);
  return bytes + digest(bytes);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

testing::AssertionResult is_refused(std::string_view bytes, std::string_view cause) {
  return throws<BadRequest>([&] { parse_plan_file(bytes, "the file"); }, {"the file", cause});
}

TEST(PlanFormat, OpensVersion1Whole) {
  const PlanFile file = stored_plan();
  EXPECT_EQ(file.format_version, 1);
  EXPECT_EQ(file.writer, "0.1.0");
  EXPECT_EQ(file.problem.shape, stored_problem().shape);
  EXPECT_EQ(file.made_for(), "2 ranks that are all peers, on sm_90");
  ASSERT_EQ(file.targets.size(), 2U);
  EXPECT_NE(file.targets[0].is_local, file.targets[1].is_local);
  EXPECT_EQ(file.targets[0].choices.grid, std::vector{2});
  EXPECT_EQ(file.kernels.size(), 4U);
  for (const PlanFile::Kernel& kernel : file.kernels) {
    EXPECT_TRUE(kernel.cubin->starts_with("\177ELF"));
    EXPECT_NE(kernel.cubin->find(kernel.name), std::string::npos);
  }
}

TEST(PlanFormat, RefusesEveryTruncation) {
  const std::string bytes = read_file(stored_file());
  EXPECT_TRUE(is_refused("", "is empty"));
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    ASSERT_TRUE(is_refused(std::string_view(bytes).substr(0, size), "cut short")) << size;
  }
}

TEST(PlanFormat, RefusesAChangedByte) {
  const std::string bytes = read_file(stored_file());
  constexpr int kEnvelope = 24;
  Random random(1);
  for (int trial = 0; trial < 400; ++trial) {
    const int at = trial < kEnvelope ? trial : random.between(kEnvelope, count(bytes) - 1);
    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ random.between(1, 255));
    const char* cause = at < 8 ? "not a wefft plan" : at >= 16 && at < kEnvelope ? "is damaged" : "checksum";
    ASSERT_TRUE(is_refused(changed, cause)) << at;
  }
  EXPECT_TRUE(is_refused(bytes.substr(0, bytes.size() - 1) + 'x', "checksum"));
}

TEST(PlanFormat, RefusesAHeaderWhoseValuesHaveOtherTypes) {
  const auto with = [](std::string_view from, std::string to) {
    to.resize(from.size(), ' ');
    return sealed(replaced(read_file(stored_file()), from, to));
  };
  for (const std::string arch : {"1e30", "90.5", "true", "4294967386"})
    EXPECT_TRUE(is_refused(with(R"(90,"choices":{"chunks":1,)", arch + R"(,"choices":{)"), "a whole number")) << arch;
  EXPECT_TRUE(is_refused(with(R"("arch":90,"bytes")", R"("arch":-9,"bytes")"), "a whole number"));
  EXPECT_TRUE(is_refused(with(R"("context":"local")", R"("context":"lcl")"), "local or mpi"));
}

TEST(PlanFormat, RefusesALaterVersion) {
  std::string bytes = read_file(stored_file());
  bytes[kVersionAt] = 99;
  EXPECT_TRUE(throws<Unsupported>([&] { parse_plan_file(sealed(bytes), "it"); }, {"version 99", "update wefft"}));
}

TEST(PlanFormat, SaysWhatItWasMadeFor) {
  PlanFile file = stored_plan();
  const auto refuses = [&](const Machine& machine, std::string_view here) {
    return throws<BadRequest>([&] { file.target_for(machine, true, "it"); }, {"made for " + file.made_for(), here});
  };
  EXPECT_TRUE(file.target_for({.ranks = 2}, true, "it").is_local);
  EXPECT_FALSE(file.target_for({2, Ranks::gpu_processes}, true, "it").is_local);
  EXPECT_TRUE(refuses({.ranks = 3}, "--ranks 3"));
  EXPECT_TRUE(refuses({.ranks = 2, .gpu = typical_gpu(80)}, "--arch sm_80"));
  EXPECT_EQ(file.target_for({.ranks = 2, .gpu = typical_gpu(80)}, false, "it").arch, 90);
  const Groups apart = Groups::of_size(1);
  EXPECT_TRUE(refuses({.ranks = 2, .nodes = apart, .peers = apart}, "none are peers: they are on different nodes"));

  file.fixed.transport = Transport::mpi;
  std::erase_if(file.targets, [](const PlanFile::Target& target) { return target.is_local; });
  EXPECT_NO_THROW(file.target_for({.ranks = 2, .driven_as = Ranks::gpu_processes, .peers = apart}, true, "it"));
  EXPECT_TRUE(refuses({.ranks = 2}, "is local"));
}

class PlanCompiler : public testing::Test {
 protected:
  void SetUp() override {
    if (!WEFFT_HAVE_CUDA) GTEST_SKIP() << "this build has no CUDA";
  }
};

TEST_F(PlanCompiler, HoldsEveryKernelOfEveryContext) {
  // Peer stores within a node, and messages in chunks between nodes.
  const PlanFile file = parse_plan_file(
      to_bytes(compile_plan_file(uneven_pencils(), 4, R"({"ranks_per_node": 2})", {90, 80, 90}, {.chunks = 2})), "it");
  EXPECT_EQ(file.targets.size(), 4U);
  std::set<const std::string*> used;
  for (int arch : {80, 90}) {
    const Machine local{.ranks = 4, .gpu = typical_gpu(arch), .nodes = Groups::of_size(2), .peers = Groups::of_size(2)};
    Machine with_nccl = local;
    with_nccl.driven_as = Ranks::gpu_processes;
    Machine staged = with_nccl;
    staged.why_no_nccl = "there is none";
    staged.gpu_aware_mpi = false;
    staged.peer_loads = false;
    for (const Machine& machine : {local, with_nccl, staged}) {
      const PlanFile::Target& target = file.target_for(machine, true, "it");
      const Blueprint blueprint = file.plan(target, machine);
      for (Direction direction : kDirections) {
        for (int rank = 0; rank < machine.ranks; ++rank) {
          const Program program = make_program(blueprint, direction, rank);
          std::vector<KernelSource> sources = guard_sources(machine, program);
          for (const Step& step : program.steps) {
            if (std::holds_alternative<KernelStep>(step.work)) sources.push_back(generate_kernel(step));
          }
          for (const KernelSource& source : sources) {
            const auto cubin = file.cubin_for(source, arch);
            ASSERT_NE(cubin, nullptr) << source.name << " of rank " << rank << " on " << to_json(machine);
            used.insert(cubin.get());
          }
        }
      }
    }
  }
  EXPECT_GE(used.size(), 12U);
  EXPECT_EQ(used.size(), file.kernels.size());
}

TEST_F(PlanCompiler, NeedsNvrtcOnlyForKernelsThatHaveChanged) {
  PlanFile file = compile_plan_file(stored_problem(), 2, "", {90}, {});
  const Blueprint blueprint = file.plan(file.targets.front(), file.machine_of(file.targets.front()));
  const auto no_compiler = [] { throw Unsupported("cannot load libnvrtc"); };
  EXPECT_NO_THROW(file.require_kernels(blueprint, 90, "it", no_compiler));
  file.kernels.back().key = digest("another template");
  EXPECT_TRUE(throws<Unsupported>([&] { file.require_kernels(blueprint, 90, "it", no_compiler); },
                                  {"run 'wefft compile'", "cannot load libnvrtc"}));
}

TEST_F(PlanCompiler, RefusesAnIncompleteRequest) {
  const ScratchFolder folder(testing::TempDir());
  const auto refuses = [&](const CompileOptions& options, std::string_view cause) {
    return throws<BadRequest>([&] { compile_plan(folder.path() / "p", stored_problem(), options); }, {cause});
  };
  EXPECT_TRUE(refuses({.architectures = {90}}, "number of ranks"));
  EXPECT_TRUE(refuses({.ranks = 2}, "architecture"));
  EXPECT_TRUE(refuses({.ranks = 2, .architectures = {60}}, "too old"));
  EXPECT_TRUE(refuses({.ranks = 2, .architectures = {90}, .machine = R"({"ranks": 4})"}, "4 ranks"));
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

class PlanLoading : public BackendTest {
 protected:
  void SetUp() override {
    if (!WEFFT_HAVE_CUDA) GTEST_SKIP() << "this build has no CUDA";
    BackendTest::SetUp();
  }

  static PlanFile compile_for(const Context& context) {
    return compile_plan_file(stored_problem(), 0, context.machine(), {}, {});
  }
  static Plan load(const Context& context, const std::string& bytes) {
    return Plan::load(context, std::as_bytes(std::span(bytes)));
  }

  ScratchFolder folder_{testing::TempDir()};
  fs::path file_ = folder_.path() / "a.plan";
};
WEFFT_TEST_ON(kEachDevice, PlanLoading);

TEST_P(PlanLoading, GivesTheBitsOfAFreshPlan) {
  const Context context = make_context(4);
  for (Engine engine : {Engine::automatic, Engine::cufft}) {
    compile_plan(file_, uneven_pencils(), {.machine = context.machine(), .engine = engine});
    Plan loaded = Plan::load(context, file_);
    expect_bits_of_a_fresh_plan(context, loaded, uneven_pencils(), {.engine = engine});
  }
}

// The file's kernels may be out of date by now, and then they are compiled.
TEST_P(PlanLoading, RunsVersion1) {
  const Context context = make_context(2);
  if (context.on_gpu() && parse_machine(context.machine()).arch != 90) GTEST_SKIP() << "the file is for sm_90";
  Plan plan = Plan::load(context, stored_file());
  expect_right(context, plan, stored_problem());
}

TEST_P(PlanLoading, CompilesKernelsThatHaveChanged) {
  const Context context = make_context(2);
  PlanFile file = compile_for(context);
  for (PlanFile::Kernel& kernel : file.kernels) {
    kernel.key = digest(kernel.key);
    kernel.cubin = std::make_shared<const std::string>("not a cubin");
  }
  Plan plan = load(context, to_bytes(file));
  expect_right(context, plan, stored_problem());
}

TEST_P(PlanLoading, PlansAgainWithTheSameLayouts) {
  const Context context = make_context(2);
  const PlanFile file = compile_for(context);
  PlanFile with_bad_tiles = file;
  for (PlanFile::Target& target : with_bad_tiles.targets) target.choices.tiles.begin()->second.radices = {97};
  const std::string with_unknown_key = sealed(replaced(to_bytes(file), R"("plane_lead")", R"("lost_knob_")"));
  ASSERT_NE(with_unknown_key, to_bytes(file));

  const Plan usual = load(context, to_bytes(file));
  for (const std::string& bytes : {to_bytes(with_bad_tiles), with_unknown_key}) {
    Plan plan = load(context, bytes);
    expect_right(context, plan, stored_problem());
    for (int rank = 0; rank < 2; ++rank) {
      EXPECT_EQ(plan.output_layout(rank).box().lower, usual.output_layout(rank).box().lower);
      EXPECT_EQ(plan.output_layout(rank).strides(), usual.output_layout(rank).strides());
    }
  }
}

TEST(PlanFormat, KeepsItsGridWhenItPlansAgain) {
  PlanFile file = stored_plan();
  file.problem = {.shape = {16, 16, 16}};
  const Machine machine{.ranks = 4};
  for (const std::vector<int>& grid : {std::vector{4}, {2, 2}}) {
    PlanFile::Target target{90, true, make_blueprint(file.problem, machine, {.grid = grid}).choices};
    target.choices.orders.pop_back();
    const Blueprint blueprint = file.plan(target, machine);
    EXPECT_EQ(blueprint.choices.grid, grid);
    EXPECT_NE(blueprint.notes.at(0).find("made anew"), std::string::npos);
  }
}

TEST_P(PlanLoading, RefusesWhatIsNotAWholeFile) {
  const Context context = make_context(2);
  const auto refuses = [&](const fs::path& path, std::string_view cause) {
    return throws<BadRequest>([&] { Plan::load(context, path); }, {path.native(), cause});
  };
  EXPECT_TRUE(refuses(file_, "No such file"));
  EXPECT_TRUE(refuses(folder_.path(), "Is a directory"));
  const std::string bytes = read_file(stored_file());
  for (const auto& [contents, cause] :
       std::vector<std::pair<std::string, const char*>>{{"", "is empty"},
                                                        {R"({"shape": [8, 6], "kind": "r2c"})", "not a wefft plan"},
                                                        {bytes.substr(0, 10), "cut short"},
                                                        {bytes.substr(0, bytes.size() - 1), "cut short"},
                                                        {bytes + '\n', "goes on after"},
                                                        {replaced(bytes, "\n", "\r\n"), "as a binary file"}}) {
    write_file(file_, contents);
    EXPECT_TRUE(refuses(file_, cause));
  }
}

TEST_P(PlanLoading, RefusesAnotherContext) {
  const auto refuses = [](const Context& context, std::string_view here) {
    return throws<BadRequest>([&] { Plan::load(context, stored_file()); }, {"2 ranks that are all peers", here});
  };
  EXPECT_TRUE(refuses(make_context(3), "has 3 ranks"));
  EXPECT_TRUE(refuses(local_context(GetParam().device, 2, {.machine = R"({"ranks_per_peer_group": 1})"}), "--machine"));
}

}  // namespace
}  // namespace wefft::test
