// NVRTC accepts each kind of kernel. This needs no GPU.
#include "codegen/compiler.hpp"
#include "codegen/kernel_cache.hpp"
#include "tests/codegen/kernel_kinds.hpp"

namespace wefft::test {
namespace {

struct CompileCase {
  KernelKind kind;
  int arch = 0;
};

std::ostream& operator<<(std::ostream& out, const CompileCase& one) {
  return out << one.kind.name << "_sm" << one.arch;
}

std::vector<CompileCase> compile_cases() {
  std::vector<CompileCase> cases;
  for (const KernelKind& kind : all_kernel_kinds()) {
    for (int arch : {80, 90}) cases.push_back({kind, arch});
    // It includes the most templates, and has the instructions that depend on the architecture.
    if (kind.name != "Planes") continue;
    for (int arch : {75, 120}) cases.push_back({kind, arch});
  }
  for (int arch : {90, 120}) cases.push_back({cluster_kind(), arch});
  return cases;
}

using Nvrtc = testing::TestWithParam<CompileCase>;

TEST_P(Nvrtc, Compiles) {
  const auto& [kind, arch] = GetParam();
  const Blueprint blueprint = make_blueprint(kind.problem, {kind.ranks, Ranks::local, typical_gpu(arch)}, kind.choices);
  const std::vector<KernelSource> sources = kernels_with(blueprint, kind.phrases);
  ASSERT_FALSE(sources.empty()) << "the plan has no such kernel";
  if (!WEFFT_HAVE_CUDA) GTEST_SKIP() << "this build has no CUDA";
  for (const KernelSource& source : sources) {
    const std::string cubin = make_nvrtc_compiler(arch)->compile(source);
    EXPECT_TRUE(cubin.starts_with("\177ELF")) << source.name;
    EXPECT_NE(cubin.find(source.name), std::string::npos) << source.name;
  }
}

INSTANTIATE_TEST_SUITE_P(, Nvrtc, testing::ValuesIn(compile_cases()), testing::PrintToStringParamName());

TEST(SourceKey, ChangesOnlyWithTheTemplatesThatAKernelIncludes) {
  const Blueprint blueprint = make_blueprint(lines_problem(LineKind::contiguous, 8, 2, f64), {});
  const KernelSource source = kernels_with(blueprint, {"TransformLines<"}).at(0);
  std::vector<std::string> outdating;
  for (const EmbeddedHeader& header : embedded_headers()) {
    std::vector templates(embedded_headers().begin(), embedded_headers().end());
    const std::string edited = std::string(header.text) + "// An edit.\n";
    templates[&header - embedded_headers().data()].text = edited.c_str();
    if (source_key(source, templates) != source_key(source))
      outdating.push_back(std::filesystem::path(header.name).stem());
  }
  std::ranges::sort(outdating);
  EXPECT_EQ(outdating, (std::vector<std::string>{"butterfly", "device", "indexing", "line_ends", "line_threads",
                                                 "numbers", "stockham", "transform"}));
}

}  // namespace
}  // namespace wefft::test
