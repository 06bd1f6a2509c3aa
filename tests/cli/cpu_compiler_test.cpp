// How the command runs the host's compiler for the CPU back end.
#include <filesystem>

#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"

namespace wefft::test {
namespace {

class CpuCompiler : public ShellTest {
 protected:
  void SetUp() override { skip_without(Device::cpu); }

  // With an empty cache and a compiler that runs `first`.
  Outcome check(const std::string& first, const std::string& folder = "temporary") const {
    write("compiler.sh", "#!/bin/sh\n" + first + "\nexec c++ \"$@\"");
    return shell(
        "chmod +x compiler.sh; mkdir temporary; WEFFT_CXX=./compiler.sh WEFFT_CACHE_DIR=$PWD/cache TMPDIR=$PWD/" +
        folder + " wefft check --device cpu --shape 4x6 --ranks 2");
  }
};

TEST_F(CpuCompiler, GetsAllKernelsOfAPlanInOneCall) {
  EXPECT_TRUE(succeeds(check("tee -a sources > source; echo '// end of call' >> sources; exec < source")));
  const std::string sources = read("sources");
  const std::string first_call = sources.substr(0, sources.find("// end of call"));
  EXPECT_EQ(occurrences(first_call, "using Kernel = TransformLines"), 4);
  EXPECT_EQ(occurrences(sources, "using Kernel = TransformLines"), 4);
}

TEST_F(CpuCompiler, NamesAFolderForTemporaryFilesThatIsMissing) {
  EXPECT_TRUE(fails(check("", "missing"), 1, {"TMPDIR", "/missing'"}));
}

TEST_F(CpuCompiler, LeavesNothingBehindWhenTheCommandIsKilled) {
  EXPECT_NE(check("kill -KILL $PPID; exit 1").status, 0);
  EXPECT_TRUE(std::filesystem::is_empty(path("temporary")));
}

}  // namespace
}  // namespace wefft::test
