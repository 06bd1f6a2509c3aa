// 1-D problems through the command.
#include <nlohmann/json.hpp>

#include "build_config.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

class OneAxisCommands : public ShellTest {
 protected:
  std::string output(const std::string& command) const {
    const Outcome outcome = shell("WEFFT_TUNING_DIR=tunings wefft " + command);
    EXPECT_TRUE(succeeds(outcome));
    return outcome.out;
  }
};

TEST_F(OneAxisCommands, PlanShowsTheCallersRanges) {
  const auto plan = nlohmann::json::parse(output("plan --shape 1048576 --kind r2c --ranks 4 --rank 3 --json"));
  EXPECT_EQ(plan["input_box"], R"({"lower": [786432], "extent": [262144]})"_json);
  EXPECT_EQ(plan["output_box"], R"({"lower": [394240], "extent": [130049]})"_json);
  EXPECT_EQ(occurrences(output("plan --shape 1048576 --ranks 4 --svg"), ">1024x1024, complex"), 4);
  EXPECT_EQ(occurrences(output("plan --shape 1009 --batch 4 --ranks 4 --svg"), ">1009, complex"), 3);
  EXPECT_GT(occurrences(output("emit --shape 1048576 --ranks 4 -o kernels"), "twiddle"), 0);
}

TEST_F(OneAxisCommands, RunTakesAFileOfOneAxis) {
  skip_without(Device::cpu);
  if (IsSkipped()) return;
  const Problem problem{.shape = {90}};
  const Field input = random_source(problem, Direction::forward, 1);
  save("in.npy", input, true);
  std::string options = "--ranks 4";
  if (WEFFT_HAVE_CUDA) {
    output("compile --shape 90 --ranks 4 --arch sm_90 -o line.plan");
    options = "--plan line.plan";
  }
  output("run --device cpu --input in.npy --output out.npy " + options);
  EXPECT_TRUE(holds("out.npy", reference_dft(problem, Direction::forward, input), "<c16"));
  EXPECT_EQ(occurrences(output("check --device cpu --shape 90 --ranks 4"), "  ok"), 2);
}

}  // namespace
}  // namespace wefft::test
