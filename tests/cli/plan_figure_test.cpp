#include "cli/reports/plan_figure.hpp"

#include <regex>

#include "build_config.hpp"
#include "cli/reports/array_picture.hpp"
#include "cli/reports/text_width.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/random_layouts.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

std::string figure_of(const Problem& problem, int ranks, Direction direction = Direction::forward) {
  return cli::plan_figure(make_blueprint(problem, {.ranks = ranks}), direction);
}

TEST(PlanFigure, ShowsEachShapeAndTheStepsBetween) {
  const Problem problem{.shape = {32, 32, 32}, .kind = r2c, .decomposition = {2, 2}, .pad = 1.5};
  const std::string figure = figure_of(problem, 4);
  std::size_t place = 0;
  for (const char* text : {">input layout<", ">48x48x48, real<", ">r2c axis 2<", ">48x48x17, complex<", ">fft axis 1<",
                           ">48x32x17, complex<", ">fft axis 0<", ">output layout<", ">32x32x17, complex<"}) {
    place = figure.find(text, place);
    ASSERT_NE(place, std::string::npos) << text;
  }
  const std::string backward = figure_of(problem, 4, Direction::backward);
  EXPECT_LT(backward.find(">output layout<"), backward.find(">input layout<"));
}

TEST(PlanFigure, DrawsEachBoxWhereItIsInItsRanksColour) {
  const Storage boxes{.blocks = {{.box = {{0, 0}, {8, 2}}}, {}, {.box = {{0, 2}, {8, 6}}}}};
  const std::string figure = figure_of({.shape = {8, 8}, .input = boxes}, 3);
  EXPECT_EQ(occurrences(figure, R"("0.0,0.0 31.0,0.0 31.0,124.0 0.0,124.0" fill=")" + cli::colour_of(0)), 1) << figure;
  EXPECT_EQ(occurrences(figure, R"("31.0,0.0 124.0,0.0 124.0,124.0 31.0,124.0" fill=")" + cli::colour_of(2)), 1);
  EXPECT_GE(occurrences(figure, ">rank 1 is empty<"), 1);
}

TEST(PlanFigure, StaysSmallWithManyRanks) {
  const std::string figure = figure_of({.shape = {4096, 4096, 4096}, .decomposition = {128, 128}}, 128 * 128);
  EXPECT_LT(figure.size(), 500'000U);
  EXPECT_GT(occurrences(figure, "a sample of the ranks"), 0);
}

TEST(PlanFigure, ShowsThePipelinesFields) {
  const Operator curl{.name = "curl", .body = ";", .inputs = 3, .outputs = 6, .ports = {{"mask", Role::field}}};
  const Operator step{.name = "step",
                      .body = ";",
                      .inputs = 6,
                      .outputs = 0,
                      .ports = {{.name = "u", .role = Role::state, .count = 3}}};
  const std::string figure =
      figure_of({.shape = {16, 16, 16}, .batch = 2, .pipeline = {curl, Direction::backward, step}}, 2);
  std::size_t place = 0;
  for (const char* text : {">input<", ">3 fields<", ">3 fields in, 6 out<", ">reads mask<", ">6 fields<",
                           ">6 fields in, 0 out<", ">updates u[3]<", ">output<", ">0 fields<"}) {
    place = figure.find(text, place);
    ASSERT_NE(place, std::string::npos) << text << figure;
  }
}

TEST(PlanFigure, KeepsLongLabelsOverTheirArrows) {
  const Operator op{.name = "a_filter_whose_name_is_much_longer_than_an_arrow_" + std::string(12, 'W'), .body = ";"};
  const std::string figure =
      figure_of({.shape = {16, 16}, .pipeline = {Direction::forward, op, Direction::backward}}, 2);
  const std::regex label(R"(class="step"[^>]*>([^<]*)<)");
  std::string all;
  for (std::sregex_iterator line(figure.begin(), figure.end(), label); line != std::sregex_iterator(); ++line) {
    EXPECT_LE(cli::text_width(line->str(1), 11), 150) << line->str(1);
    all += line->str(1);
  }
  EXPECT_EQ(occurrences(all, op.name), 1) << all;
}

TEST(PlanFigure, WrapsAtSpacesThenAtUnderscoresThenAnywhere) {
  const double width = cli::text_width("00000", 10) + 1;
  using Wrapped = std::vector<std::string>;
  EXPECT_EQ(cli::wrapped("", 10, width), Wrapped{});
  EXPECT_EQ(cli::wrapped("12 34 56789 0", 10, width), (Wrapped{"12 34", "56789", "0"}));
  EXPECT_EQ(cli::wrapped("12_3456 1234567", 10, width), (Wrapped{"12_", "3456", "12345", "67"}));
}

TEST(PlanFigure, DrawsAnyProblem) {
  for (int seed = 0; seed < (WEFFT_SANITIZE ? 10 : 100); ++seed) {
    Random random(seed);
    const Machine machine = random_machine(random);
    const Problem problem = random_problem(random, kFamilies[seed % std::size(kFamilies)], machine.ranks, 4'000);
    SCOPED_TRACE(describe(problem));
    const Blueprint blueprint = make_blueprint(problem, machine, random_choices(random, problem, machine));
    const std::string figure = cli::plan_figure(blueprint, random.pick({Direction::forward, Direction::backward}));
    EXPECT_EQ(occurrences(figure, ">input layout<") + occurrences(figure, ">output layout<"), 2);
    EXPECT_EQ(occurrences(figure, "<g "), occurrences(figure, "</g>"));
    EXPECT_EQ(occurrences(figure, "nan") + occurrences(figure, "inf"), 0);
    EXPECT_EQ(occurrences(figure, " modes, complex<"), problem.sphere ? 1 : 0);
  }
}

using PlanFigureCommand = ShellTest;

TEST_F(PlanFigureCommand, PrintsOnlyTheFigure) {
  const Outcome outcome = shell("wefft plan --shape 8x8x8 --decomposition 2x2x2 --svg");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_TRUE(outcome.out.starts_with("<svg ") && outcome.out.ends_with("</svg>\n")) << outcome;
  EXPECT_TRUE(fails(shell("wefft plan --shape 8x8 --svg --json"), 2, {"--svg", "--json"}));
}

}  // namespace
}  // namespace wefft::test
