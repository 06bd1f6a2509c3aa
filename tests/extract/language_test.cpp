// A kernel computes what the same function does on the host.
#include "build_config.hpp"
#include "tests/extract/language_cases.hpp"
#include "tests/extract/pipeline_runs.hpp"

namespace wefft::test {
namespace {

struct LanguageCase {
  Operator extracted;
  double (*on_host)(const language::At&, double);
};

template <auto... kFunctions>
std::vector<LanguageCase> cases_of() {
  return {{operator_of<kFunctions>(), kFunctions}...};
}

std::vector<LanguageCase> language_cases() {
  using namespace language;
  return cases_of<headers, macros, constants, enums, namespaces, templates, classes, statements, real_functions,
                  complex_functions, utilities, Holder::member, instance<-2, Side::right, with_c_linkage>>();
}

using Language = BackendTest;
WEFFT_TEST_ON(kEachDevice, Language);

TEST_P(Language, MeansTheSameInAKernel) {
  const Context context = make_context(1);
  for (const auto& [extracted, on_host] : language_cases()) {
    SCOPED_TRACE(extracted.name);
    Plan plan(context, real_pipeline(extracted));
    auto in = plan.make_input<double>();
    auto out = plan.make_output<double>();
    const std::vector<double> given = samples(in.size());
    in.copy_from_host(given);
    plan.run(in, out);
    const std::vector<double> found = out.to_host();
    ASSERT_EQ(found.size(), 24);
    for (int at = 0; at < 24; ++at) {
      const double expected = on_host({{at / 6, at % 6}, {4, 6}, 0}, given[at]);
      EXPECT_NEAR(found[at], expected, 1e-13 * (1 + std::abs(expected))) << "at " << at;
    }
  }
}

// In one kernel, where their copies of the same helpers must not collide.
TEST(LanguageInNvrtc, Compiles) {
  if (!WEFFT_HAVE_CUDA) GTEST_SKIP() << "this build has no NVRTC";
  Problem problem = real_pipeline(operator_of<language::headers>());
  for (const LanguageCase& one : language_cases()) problem.pipeline.emplace_back(one.extracted);
  EXPECT_GT(compile_for_gpu(problem), 0);
}

}  // namespace
}  // namespace wefft::test
