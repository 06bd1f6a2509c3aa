// Each kind of kernel, in one short test that suits compute-sanitizer.
#include "tests/codegen/kernel_kinds.hpp"

namespace wefft::test {
namespace {

using SanitizerRun = BackendTest;

TEST_P(SanitizerRun, EachKindOfKernelIsRight) {
  std::vector<KernelKind> kinds = small_kernel_kinds();
  if (most_cluster_blocks(machine_of(make_context(1)).gpu) > 1) kinds.push_back(cluster_kind());
  for (const KernelKind& kind : kinds) {
    SCOPED_TRACE(kind.name);
    const Context context = make_context(kind.ranks);
    Plan plan(context, kind.problem, {.choices = to_json(kind.choices)});
    EXPECT_FALSE(kernels_with(blueprint_of(plan), kind.phrases).empty());
    expect_right(context, plan, kind.problem);
  }
}

WEFFT_TEST_ON(kEachDevice, SanitizerRun);

}  // namespace
}  // namespace wefft::test
