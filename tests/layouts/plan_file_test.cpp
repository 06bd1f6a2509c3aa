// Each feature through a plan file. Making one needs NVRTC, and no GPU.
#include <filesystem>

#include "codegen/files.hpp"
#include "codegen/plan_file.hpp"
#include "planner/problem/problem_json.hpp"
#include "runtime/plan/state.hpp"
#include "tests/layouts/samples.hpp"

namespace wefft::test {
namespace {

class LayoutInAPlanFile : public SampleTest {};
WEFFT_TEST_ON(samples_on_each_device(), LayoutInAPlanFile);

TEST_P(LayoutInAPlanFile, LoadsWithItsProblemAndKernels) {
  if (!WEFFT_HAVE_CUDA) GTEST_SKIP() << "this build has no NVRTC";
  const Context context = make_context();
  const int arch = context.on_gpu() ? detail::Access::state(context)->machine.gpu.arch : 90;
  const ScratchFolder folder(std::filesystem::temp_directory_path());
  const std::filesystem::path path = folder.path() / "a.plan";
  compile_plan(path, problem(), {.ranks = kSampleRanks, .architectures = {arch}});

  Plan plan = Plan::load(context, path);
  EXPECT_EQ(to_json(plan.problem()), to_json(problem()));
  expect_right(context, plan, problem());
  const PlanFile file = parse_plan_file(read_file(path), "the file");
  for (const PlanFile::Target& target : file.targets) {
    for (const KernelSource& source : generate_kernels(file.plan(target, file.machine_of(target)))) {
      EXPECT_NE(file.cubin_for(source, arch), nullptr) << source.name;
    }
  }
}

}  // namespace
}  // namespace wefft::test
