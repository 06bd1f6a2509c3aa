#include "tests/support/trial.hpp"

#include <gtest/gtest.h>

#include <utility>

#include "planner/problem/names.hpp"
#include "tests/support/random_problem.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

GuardedArray make_array(const Context& context, const Layouts& layouts, int shift) {
  std::vector<std::size_t> bytes;
  for (const Layout& layout : layouts) bytes.push_back(layout.bytes());
  return {context, bytes, shift * layouts.front().element_bytes()};
}

std::vector<Bytes> gaps_of(std::vector<Bytes> blocks, const Layouts& layouts, Index batch) {
  for (int local = 0; local < count(blocks); ++local) {
    const Layout& layout = layouts[local];
    if (volume(layout.box()) * batch * layout.element_bytes() == layout.bytes()) {
      blocks[local].clear();
    } else {
      clear_points(layout, batch, blocks[local]);
    }
  }
  return blocks;
}

}  // namespace

Problem with_wave_vectors(const Context& context, const Plan& plan, Problem problem) {
  if (!problem.sphere || !problem.sphere->wave_vectors.empty()) return problem;
  for (int rank = 0; rank < context.size(); ++rank) {
    problem.sphere->wave_vectors.push_back(plan.output_layout(rank).wave_vectors());
  }
  return problem;
}

void expect_close(const Field& actual, const Field& expected, const Layouts& layouts) {
  const std::vector<double> errors = relative_errors(actual, expected, layouts);
  for (std::size_t member = 0; member < errors.size(); ++member) {
    ASSERT_LE(errors[member], error_bound(layouts.front().precision())) << "in batch member " << member;
  }
}

Trial::Trial(const Context& context, const Plan& plan, const Problem& problem, Direction direction, Field source,
             int shift)
    : context_(context),
      problem_(problem),
      direction_(direction),
      source_layouts_(source_layouts(context, plan, direction)),
      target_layouts_(target_layouts(context, plan, direction)),
      source_field_(std::move(source)),
      expected_(reference_dft(with_wave_vectors(context, plan, problem), direction, source_field_)),
      target_(make_array(context, target_layouts_, shift)) {
  if (!problem.in_place) source_ = make_array(context, source_layouts_, shift);
  reset();
}

Trial::Trial(const Context& context, const Plan& plan, const Problem& problem, Direction direction, std::uint64_t seed)
    : Trial(context, plan, problem, direction,
            random_source(with_wave_vectors(context, plan, problem), direction, seed)) {}

void Trial::reset() {
  target_.fill_with_nan();
  source().scatter(source_field_, source_layouts_);
  source_before_ = source().contents();
  if (source_) target_gaps_ = gaps_of(target_.contents(), target_layouts_, problem_.batch);
}

std::vector<Arguments> Trial::arguments(Stream stream) {
  std::vector<Arguments> per_rank(context_.local_ranks());
  for (int local = 0; local < context_.local_ranks(); ++local) {
    per_rank[local] = {source().data(local), target_.data(local), stream};
  }
  return per_rank;
}

Field Trial::result() const { return target_.gather(target_layouts_, problem_.batch, expected_.holds_bits); }

std::vector<double> Trial::errors() const { return relative_errors(result(), expected_, target_layouts_); }

void Trial::expect_right() const {
  SCOPED_TRACE(fmt::format("{}: {}; {}", name_of(direction_), describe(problem_), context_.describe()));
  if (is_reshape(problem_)) {
    EXPECT_EQ(errors(), std::vector<double>(problem_.batch)) << "a reshape has changed bits";
  } else {
    expect_close(result(), expected_, target_layouts_);
  }
  EXPECT_TRUE(target_.guards_are_intact());
  if (context_.local_ranks() == context_.size()) {
    Index held = 0;
    for (const Layout& layout : target_layouts_) held += volume(layout.box());
    EXPECT_EQ(held, expected_.points_per_member()) << "the boxes do not add up to the array";
  }
  if (!source_) return;
  EXPECT_TRUE(source_->guards_are_intact());
  EXPECT_TRUE(gaps_of(target_.contents(), target_layouts_, problem_.batch) == target_gaps_)
      << "the target's gaps or ghosts have changed";
  if (problem_.overwrite_source) {
    EXPECT_TRUE(gaps_of(source_->contents(), source_layouts_, problem_.batch) ==
                gaps_of(source_before_, source_layouts_, problem_.batch))
        << "the source's gaps or ghosts have changed";
  } else {
    EXPECT_TRUE(source_->contents() == source_before_) << "the source has changed";
  }
}

void expect_right(const Context& context, Plan& plan, const Problem& problem, std::uint64_t seed) {
  for (Direction direction : kDirections) {
    Trial trial(context, plan, problem, direction, seed);
    trial.run(plan);
    trial.expect_right();
  }
}

void expect_right(const Context& context, const Problem& problem, const PlanOptions& options) {
  Plan plan(context, problem, options);
  expect_right(context, plan, problem);
}

}  // namespace wefft::test
