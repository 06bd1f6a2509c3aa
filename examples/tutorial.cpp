// The finished program of docs/tutorial-cpp.md.
#include <cmath>
#include <iostream>
#include <numbers>
#include <wefft/wefft.hpp>

using Complex = std::complex<double>;
constexpr int kSide = 32;

double wave(int x, int y, int z) { return std::cos(2 * std::numbers::pi * (x + 2 * y + 3 * z) / kSide); }
Complex peak(int x, int y, int z) { return x == 1 && y == 2 && z == 3 ? 0.5 : 0.0; }

// Evaluates a function of the global indices at each point that the layout holds.
auto sample(const wefft::Layout& layout, auto function) {
  const auto& [lower, extent] = layout.box();
  const auto& strides = layout.strides();
  std::vector<decltype(function(0, 0, 0))> values(layout.size());
  for (int i = 0; i < extent[0]; ++i)
    for (int j = 0; j < extent[1]; ++j)
      for (int k = 0; k < extent[2]; ++k)
        values[i * strides[0] + j * strides[1] + k * strides[2]] = function(lower[0] + i, lower[1] + j, lower[2] + k);
  return values;
}

void check(const std::string& what, const auto& found, const auto& expected) {
  for (std::size_t i = 0; i < found.size(); ++i)
    if (!(std::abs(found[i] - expected[i]) < 1e-12)) throw std::runtime_error(what + " is wrong");
  std::cout << what << " is right\n";
}

int main() {
  const int gpus = wefft::gpu_count();
  wefft::Problem problem{.shape = {kSide, kSide, kSide}, .kind = wefft::r2c, .norm = wefft::Norm::forward};
  wefft::Plan plan(gpus > 0 ? wefft::Context::local({0}) : wefft::Context::cpu(), problem);
  auto u = plan.make_input<double>();
  auto u_hat = plan.make_output<Complex>();
  u.copy_from_host(sample(plan.input_layout(), wave));
  plan.forward(u, u_hat);
  check("the spectrum", u_hat.to_host(), sample(plan.output_layout(), peak));

  const auto context = gpus > 0 ? wefft::Context::local({0, 1 % gpus, 2 % gpus, 3 % gpus}) : wefft::Context::cpu(4);
  problem.decomposition = wefft::pencil;
  plan = wefft::Plan(context, problem);
  u = plan.make_input<double>();
  u_hat = plan.make_output<Complex>();
  for (int rank = 0; rank < 4; ++rank) u.copy_from_host(sample(plan.input_layout(rank), wave), rank);
  plan.forward(u, u_hat);
  for (int rank = 0; rank < 4; ++rank)
    check("a block of the spectrum", u_hat.to_host(rank), sample(plan.output_layout(rank), peak));

  const wefft::Operator diffuse{
      .body = "out[0] *= std::exp(-time * (at.k[0] * at.k[0] + at.k[1] * at.k[1] + at.k[2] * at.k[2]));",
      .ports = {{"time"}}};
  problem.pipeline = {wefft::Direction::forward, diffuse, wefft::Direction::backward};

  const auto solve_and_check = [&](const std::string& what, wefft::Plan solver) {
    auto later = solver.make_output<double>();
    solver.run(u, later, {{"time", 0.01}});
    const auto damped = [](int x, int y, int z) { return std::exp(-14 * 0.01) * wave(x, y, z); };
    for (int rank = 0; rank < 4; ++rank) check(what, later.to_host(rank), sample(solver.output_layout(rank), damped));
  };
  solve_and_check("a block from the pipeline", wefft::Plan(context, problem));

  const wefft::Plan tuned(context, problem, {.effort = wefft::Effort::tune, .tuning_budget = std::chrono::seconds(2)});
  wefft::compile_plan("heat.plan", problem, {.machine = context.machine(), .choices = tuned.choices()});
  solve_and_check("a block from the plan file", wefft::Plan::load(context, "heat.plan"));
}
