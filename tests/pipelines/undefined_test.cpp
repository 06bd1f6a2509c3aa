// Operators whose result is undefined are refused at the user's line, by both compilers. NVRTC needs no GPU.
#include "build_config.hpp"
#include "codegen/compiler.hpp"
#include "tests/planner/programs.hpp"
#include "tests/support/devices.hpp"

namespace wefft::test {
namespace {

KernelSource source_of(Operator user) {
  user.name = "mine";
  return generate_kernels(make_blueprint({.shape = {4, 4}, .pipeline = {std::move(user)}}, {})).at(0);
}

// The text is empty if the operator compiles.
std::string complaints(const Compiler& compiler, const Operator& user) {
  try {
    compiler.compile(source_of(user));
  } catch (const BadRequest& error) {
    return error.what();
  }
  return {};
}

// Whether the log has an error at a line of a string, in the words of either compiler.
testing::AssertionResult has_error_at(const std::string& log, const std::string& place, int line) {
  for (const std::string& start : {fmt::format("{}({})", place, line), fmt::format("{}:{}:", place, line)}) {
    for (auto at = log.find(start); at != std::string::npos; at = log.find(start, at + 1)) {
      if (log.find(" error", at) < log.find('\n', at)) return testing::AssertionSuccess();
    }
  }
  return testing::AssertionFailure() << "no error at line " << line << " of " << place << ":\n" << log;
}

void expect_undefined_refused(const Compiler& compiler) {
  const std::string log = complaints(compiler, {.body = "auto twice = [](double x) -> double { x *= 2; };\n"
                                                        "out[0] *= twice(1) + (at.index[0] << 64);",
                                                .declarations = "double none(double x) { x *= 2; }\n"
                                                                "double& local() { double x = 1; return x; }\n"
                                                                "int rest(int n) { return n % 0; }"});
  for (int line : {1, 2}) EXPECT_TRUE(has_error_at(log, "mine", line));
  for (int line : {1, 2, 3}) EXPECT_TRUE(has_error_at(log, "mine (declarations)", line));

  // The host's compiler finds these two only in code that has no other fault.
  const std::string later = complaints(compiler, {.body = "out[0] *= sign(in[0].real());",
                                                  .declarations = "double sign(double x) { if (x > 0) return 1; }"});
  EXPECT_TRUE(has_error_at(later, "mine (declarations)", 1));
  const std::string unset = complaints(compiler, {.body = "double unset;\nout[0] *= unset + 1;"});
  EXPECT_TRUE(has_error_at(unset, "mine", 2));

  EXPECT_EQ(complaints(compiler,
                       {.body = "double last;\nfor (int n = 0; n <= at.index[0]; ++n) last = n;\n"
                                "out[0] *= std::min(last + one<1>(), 1.0 / 0.0) + 1 / (last / 0.0);",
                        .declarations = "template <int n> int one() { if constexpr (n) return n; else return 1; }"}),
            "");
}

TEST(UndefinedOperators, AreRefusedByNvrtc) {
  if (!WEFFT_HAVE_CUDA) GTEST_SKIP() << "this build has no CUDA";
  expect_undefined_refused(*make_nvrtc_compiler(90));
}

TEST(UndefinedOperators, AreRefusedByTheHostsCompiler) {
  skip_without(Device::cpu);
  if (IsSkipped()) return;
  const auto compiler = make_cpu_compiler();
  expect_undefined_refused(*compiler);
  const std::string log = complaints(*compiler, {.declarations = "int part(int n) { return n / 0; }\n"
                                                                 "int both(int n) { return n++ + n++; }"});
  for (int line : {1, 2}) EXPECT_TRUE(has_error_at(log, "mine (declarations)", line));
}

}  // namespace
}  // namespace wefft::test
