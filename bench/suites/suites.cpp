#include "bench/suites/suites.hpp"

#include "bench/suites/accuracy.hpp"
#include "bench/suites/shapes_suite.hpp"
#include "planner/lower/process_grid.hpp"
#include "planner/problem/names.hpp"

namespace wefft::bench {
namespace {

Case on_grid(const Extents& shape, Kind kind, Precision precision, const std::vector<int>& grid) {
  return {{.shape = shape, .kind = kind, .precision = precision, .decomposition = grid},
          static_cast<int>(product({grid.begin(), grid.end()}))};
}

template <class Visit>
void for_each_type(Visit visit) {
  for (Precision precision : {f32, f64}) {
    for (Kind kind : {c2c, r2c}) visit(kind, precision);
  }
}

// The pipeline around cuFFT: its copy kernels, and what the runtime adds.
std::vector<Case> core_suite() {
  std::vector<Case> cases;
  for (Index n : {384, 512}) {
    for_each_type([&](Kind kind, Precision precision) {
      const bool headline = n == 512 && kind == c2c && precision == f64;
      const auto add = [&](const std::vector<int>& grid, Engine engine, Transport transport = Transport::automatic) {
        Case& added = cases.emplace_back(on_grid({n, n, n}, kind, precision, grid));
        added.options = {.engine = engine, .transport = transport};
        added.times_calls = added.times_planning = added.times_loading = headline;
      };
      add({2, 4}, Engine::cufft);
      add({2, 4}, Engine::cufft, Transport::copy);
      add({8}, Engine::cufft);
      add({1}, Engine::cufft);
      cases.back().directions = {Direction::forward};
      if (!headline) return;
      for (const std::vector<int>& grid : {std::vector{2, 4}, {8}, {1}}) add(grid, Engine::automatic);
    });
  }
  return cases;
}

std::vector<Case> default_plans(const std::vector<Extents>& shapes) {
  std::vector<Case> cases;
  for (const Extents& shape : shapes) {
    for_each_type([&](Kind kind, Precision precision) {
      cases.emplace_back(on_grid(shape, kind, precision, {2, 4})).group = fmt::format("2x4 pencils, {}", name_of(kind));
      cases.emplace_back(on_grid(shape, kind, precision, {8})).group = "8 slabs";
      cases.emplace_back(on_grid(shape, kind, precision, {1})).group = "one rank";
    });
  }
  return cases;
}

std::vector<Case> cubes_suite() {
  std::vector<Extents> shapes;
  for (Index n : {256, 384, 512, 768, 1024}) shapes.push_back({n, n, n});
  std::vector<Case> cases = default_plans(shapes);
  cases.push_back(on_grid({128, 128, 128}, c2c, f32, {2, 4}));
  return cases;
}

// Sizes that the tile model was not fitted on.
std::vector<Case> neighbours_suite() { return default_plans({{320, 320, 320}, {448, 512, 384}, {640, 640, 640}}); }

}  // namespace

std::string Case::name(Direction direction) const {
  std::string text = fmt::format("{} on {}", summary(problem), shape_text(choose_grid(problem, ranks)));
  if (options.engine != Engine::automatic) text += fmt::format(", {}", name_of(options.engine));
  if (options.transport != Transport::automatic) text += fmt::format(", {}", name_of(options.transport));
  if (across_nodes) text += " across nodes";
  return fmt::format("{}{}, {}", is_named_by_group ? group + ": " : "", text, name_of(direction));
}

std::string Case::mean_name(Direction direction) const {
  return is_named_by_group ? fmt::format("{}, {}", group, name_of(direction)) : group;
}

std::vector<Case> suite_cases(const std::string& suite) {
  if (suite == "accuracy") return accuracy_suite();
  if (suite == "core") return core_suite();
  if (suite == "cubes") return cubes_suite();
  if (suite == "neighbours") return neighbours_suite();
  if (suite == "shapes") return shapes_suite();
  fail<BadRequest>(
      "unknown suite '{}'; choose one of accuracy, core, cubes, host, layouts, memory, neighbours, overlap, "
      "pipelines, published, scaling, shapes, transports, tuning",
      suite);
}

}  // namespace wefft::bench
