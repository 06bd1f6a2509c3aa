// Smooth particle-mesh Ewald (Essmann and others, 1995) in a periodic cube of side 1. Each rank spreads its own atoms
// into its block and the ghosts behind that. One plan then adds the ghosts, solves for the potential with its energy
// and virial, and fills the ghosts, from which the rank gathers its forces.
//
//   particle_mesh_ewald --ranks 4
//   mpirun -n 4 particle_mesh_ewald --points 64
#include <algorithm>
#include <cstdio>
#include <random>
#include <wefft/wefft.hpp>

#include "direct_sums.hpp"
#include "driver.hpp"

namespace {

using std::numbers::pi;

constexpr const char* kSolve = R"(
    const double pi = std::numbers::pi, x = at.k[0], y = at.k[1], z = at.k[2], m2 = x * x + y * y + z * z;
    if (m2 == 0) {
      out[0] = 0;
      return;
    }
    const double damping = pi * pi * m2 / (beta * beta);
    const double green = std::exp(-damping) / (pi * m2 * moduli[at.index[0]] * moduli[at.index[1]] * moduli[at.index[2]]);
    energy = at.weight * green * std::norm(in[0]) / 2;
    const double f = -2 * energy * (1 + damping) / m2;
    virial = {energy + f * x * x, energy + f * y * y, energy + f * z * z, f * x * y, f * x * z, f * y * z};
    out[0] *= green;)";

// The squared modulus of the splines' own transform, at each mode of an axis.
std::vector<double> spline_moduli(int points) {
  const Spline spline(0);
  std::vector<double> moduli;
  for (int mode = 0; mode < points; ++mode) {
    std::complex<double> sum;
    for (int j = 0; j < kOrder; ++j) sum += spline.weight[j] * std::polar(1.0, 2 * pi * mode * j / points);
    moduli.push_back(std::norm(sum));
  }
  return moduli;
}

wefft::Problem mesh_problem(int points, double beta) {
  using wefft::Direction, wefft::Ghosts, wefft::Role;
  const wefft::Operator solve{.name = "solve",
                              .body = kSolve,
                              .ports = {{.name = "beta", .value = beta},
                                        {.name = "moduli", .role = Role::table, .length = points},
                                        {"energy", Role::sum},
                                        {.name = "virial", .role = Role::sum, .count = 6}}};
  return {.shape = {points, points, points},
          .kind = wefft::r2c,
          .norm = wefft::Norm::none,
          .in_place = true,
          .input = {.upper_ghosts = {kOrder - 1}},
          .pipeline = {Ghosts::add, Direction::forward, solve, Direction::backward, Ghosts::fill}};
}

// The atoms whose cells are in a rank's box, as `Mesh` has them, and their numbers among all.
struct OwnAtoms {
  std::vector<Atom> atoms;
  std::vector<int> numbers;

  OwnAtoms(const wefft::Box& box, const std::vector<Atom>& all, int points) {
    for (int number = 0; number < std::ssize(all); ++number) {
      Atom atom = all[number];
      bool is_inside = true;
      for (int axis = 0; axis < 3; ++axis) {
        atom.position[axis] = atom.position[axis] * points - box.lower[axis];
        is_inside = is_inside && atom.position[axis] >= 0 && atom.position[axis] < box.extent[axis];
      }
      if (!is_inside) continue;
      atoms.push_back(atom);
      numbers.push_back(number);
    }
  }
};

void run(const Mesh& mesh, Task task, int gpu) {
  if (gpu >= 0) {
#ifdef KERNELS_ON_GPU
    return run_on_gpu(mesh, task, gpu);
#else
    throw wefft::BadRequest("this example was built without nvcc; give it --device cpu");
#endif
  }
  for (int number = 0; number < mesh.count; ++number) task == Task::spread ? mesh.spread(number) : mesh.gather(number);
}

Coulomb far_part_on_mesh(const wefft::Context& context, wefft::Plan& plan, const std::vector<Atom>& atoms) {
  const auto points = static_cast<int>(plan.problem().shape[0]);
  auto grid = plan.make_input<double>();
  std::vector<OwnAtoms> ranks;
  std::vector<Mesh> meshes;
  for (int local = 0; local < context.local_ranks(); ++local) {
    const wefft::Layout layout = plan.input_layout(context.first_rank() + local);
    std::vector<Atom>& own = ranks.emplace_back(layout.box(), atoms, points).atoms;
    meshes.push_back({own.data(),
                      static_cast<int>(own.size()),
                      grid.data(local) + layout.offset(),
                      {layout.strides()[0], layout.strides()[1], layout.strides()[2]}});
    grid.copy_from_host(std::vector<double>(grid.size(local)), local);
    run(meshes[local], Task::spread, context.gpu(local));
  }

  const auto moduli = plan.make_table("moduli", spline_moduli(points));
  auto energy = plan.make_array<double>("energy"), virial = plan.make_array<double>("virial");
  plan.run(grid, grid, {{"moduli", moduli}, {"energy", energy}, {"virial", virial}});

  Coulomb sums{.energy = energy.to_host()[0], .forces = std::vector<double>(3 * atoms.size())};
  std::ranges::copy(virial.to_host(), sums.virial.begin());
  for (int local = 0; local < context.local_ranks(); ++local) {
    run(meshes[local], Task::gather, context.gpu(local));
    const auto& [own, numbers] = ranks[local];
    for (int at = 0; at < 3 * meshes[local].count; ++at)
      sums.forces[3 * numbers[at / 3] + at % 3] = points * own[at / 3].force[at % 3];
  }
  example::sum_over_processes(context, sums.forces);
  return sums;
}

// One cell, whose nearest neighbours are 1/2 apart. Each ion moves at random by up to `shake` along each axis.
std::vector<Atom> rock_salt(double shake) {
  std::minstd_rand random(1);
  const auto place = [&](int half) {
    return 0.26 + 0.5 * half + shake * (2.0 * random() / std::minstd_rand::max() - 1);
  };
  std::vector<Atom> atoms;
  for (int ion = 0; ion < 8; ++ion) {
    const int i = ion / 4, j = ion / 2 % 2, k = ion % 2;
    atoms.push_back({{place(i), place(j), place(k)}, (i + j + k) % 2 == 0 ? 1.0 : -1.0, {}});
  }
  return atoms;
}

template <class List>
double relative_error(const List& found, const List& exact) {
  double error = 0, size = 0;
  for (std::size_t at = 0; at < exact.size(); ++at) {
    error = std::hypot(error, found[at] - exact[at]);
    size = std::hypot(size, exact[at]);
  }
  return error / size;
}

void solve(const wefft::Context& context, const example::Flags& flags) {
  const double beta = flags.number("--beta");
  wefft::Plan plan(context, mesh_problem(flags.count("--points"), beta));
  const std::vector<Atom> still = rock_salt(0), shaken = rock_salt(0.2);
  Coulomb crystal = far_part_on_mesh(context, plan, still), found = far_part_on_mesh(context, plan, shaken);
  Coulomb exact = far_part_directly(shaken, beta);
  add_near_part(still, beta, crystal);
  for (Coulomb* sums : {&found, &exact}) add_near_part(shaken, beta, *sums);
  if (context.first_rank() != 0) return;
  std::printf("madelung %.15f\n", -crystal.energy / 8);
  std::printf("energy %.12f\nvirial trace %.12f\n", found.energy, found.virial[0] + found.virial[1] + found.virial[2]);
  std::printf("force error %.1e\nvirial error %.1e\n", relative_error(found.forces, exact.forces),
              relative_error(found.virial, exact.virial));
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, {{{"--points", "48"}, {"--beta", "3"}}}, solve); }
