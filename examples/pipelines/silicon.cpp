// The lowest bands of silicon at k = 0, in plane waves, with the kinetic energy and a local pseudopotential. One
// pipeline applies the Hamiltonian to all bands: they are its batch, and their modes a sphere. Units are atomic.
//
//   silicon --bands 5 --ranks 4
//   mpirun -n 4 silicon

#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <numbers>
#include <vector>

#include "davidson.hpp"
#include "driver.hpp"

namespace {

using namespace wefft::op;
using example::Complex;
using std::numbers::pi;
using wefft::Direction;
using wefft::operator_of;

constexpr double kA = 5.131570667152971;  // the lattice vectors are (0, a, a), (a, 0, a) and (a, a, 0)
constexpr double kCutoff = 25;
constexpr int kPoints = 33;  // enough for the difference of any two modes

// |G|^2, from its coordinates in the reciprocal lattice.
double squared_length(double i, double j, double k) {
  const double x = j + k - i, y = k + i - j, z = i + j - k;
  return pi * pi / (kA * kA) * (x * x + y * y + z * z);
}

// V(G), of two atoms at +-(1, 1, 1) / 8.
WEFFT_OPERATOR Complex pseudopotential(const Mode<3>& at, Complex /*unread*/) {
  constexpr double kRadius = 0.44, kCharge = 4, kC1 = -7.33610297, kVolume = 2 * kA * kA * kA;
  const double t2 = squared_length(at.k[0], at.k[1], at.k[2]) * kRadius * kRadius;
  if (t2 == 0) return 0;
  const double atom =
      4 * pi * kRadius * kRadius * (-kCharge / t2 + kC1 * std::sqrt(pi / 2) * kRadius) * std::exp(-t2 / 2);
  return atom * 2 * std::cos(2 * pi * (at.k[0] + at.k[1] + at.k[2]) / 8) / kVolume;
}

WEFFT_OPERATOR Complex apply_potential(const Point<3>& /*at*/, Complex psi, Field<double> potential) {
  return potential * psi;
}

WEFFT_OPERATOR Complex add_kinetic(const Mode<3>& at, Complex v_psi, BatchField<Complex> psi) {
  return v_psi + squared_length(at.k[0], at.k[1], at.k[2]) / 2 * psi;
}

// V(r), in the boxes in which the Hamiltonian reads it.
wefft::Array<double> make_potential(const wefft::Context& context, const wefft::Plan& hamiltonian) {
  wefft::Problem problem{.shape = {kPoints, kPoints, kPoints},
                         .kind = wefft::r2c,
                         .norm = wefft::Norm::forward,
                         .pipeline = {operator_of<pseudopotential>(), Direction::backward}};
  for (int rank = 0; rank < context.size(); ++rank) {
    problem.input.blocks.push_back({hamiltonian.layout("potential", rank).box()});
  }
  wefft::Plan plan(context, problem);
  const auto unread = plan.make_input<Complex>();
  auto potential = hamiltonian.make_array<double>("potential");
  plan.run(unread, potential);
  context.synchronize();
  return potential;
}

void solve(const wefft::Context& context, const example::Flags& flags) {
  const int bands = flags.count("--bands");
  wefft::Plan hamiltonian(
      context, {.shape = {kPoints, kPoints, kPoints},
                .batch = bands,
                .norm = wefft::Norm::forward,
                .sphere = wefft::Sphere{.lattice = {{{0, kA, kA}, {kA, 0, kA}, {kA, kA, 0}}}, .cutoff = kCutoff},
                .pipeline = {Direction::backward, operator_of<apply_potential>(), Direction::forward,
                             operator_of<add_kinetic>()}});
  const auto potential = make_potential(context, hamiltonian);
  auto psi = hamiltonian.make_input<Complex>();
  auto h_psi = hamiltonian.make_output<Complex>();

  // The eigensolver works on the host, where a band has the modes of this process's ranks one after another.
  struct Place {
    int local;
    std::int64_t first, band_stride;
  };
  std::vector<Place> places;
  std::vector<double> preconditioner;
  for (int local = 0; local < context.local_ranks(); ++local) {
    const wefft::Layout layout = hamiltonian.input_layout(context.first_rank() + local);
    std::int64_t element = 0;
    for (const auto& [i, j, k] : layout.wave_vectors()) {
      places.push_back({local, element++, layout.batch_stride()});
      preconditioner.push_back(1 / (1 + squared_length(i, j, k) / 2));
    }
  }
  const auto apply = [&](example::Vectors block) {
    std::vector<std::vector<Complex>> host;
    const auto for_each_value = [&](const auto& visit) {
      for (int band = 0; band < bands; ++band) {
        for (int mode = 0; const Place& place : places) {
          visit(block[band][mode++], host[place.local][place.first + band * place.band_stride]);
        }
      }
    };
    for (int local = 0; local < psi.local_ranks(); ++local) host.emplace_back(psi.size(local));
    for_each_value([](Complex in_block, Complex& in_array) { in_array = in_block; });
    for (int local = 0; local < psi.local_ranks(); ++local) psi.copy_from_host(host[local], local);

    hamiltonian.run(psi, h_psi, {{"potential", potential}, {"psi", psi}});

    for (int local = 0; local < psi.local_ranks(); ++local) h_psi.copy_to_host(host[local], local);
    for_each_value([](Complex& in_block, Complex in_array) { in_block = in_array; });
    return block;
  };

  const std::vector<double> energies = example::lowest_eigenvalues(context, apply, preconditioner, bands);
  if (context.first_rank() != 0) return;
  std::printf("plane waves %ld\n", static_cast<long>(hamiltonian.input_layout().global_shape()[0]));
  for (int band = 0; band < bands; ++band) std::printf("band %d: %.12f Ha\n", band + 1, energies[band]);
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, {{{"--bands", "5"}}}, solve); }
