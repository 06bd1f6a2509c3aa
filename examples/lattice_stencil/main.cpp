// Diffusion of a field with three components on a periodic 4-D lattice. Each step updates the interior while the halo
// travels, and the boundary afterwards. The components are plane waves, whose decay is known exactly.
//
//   lattice_stencil 16             sixteen ranks in this process
//   mpirun -n 4 lattice_stencil    one rank in each process

#include <wefft/wefft.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "stencil.hpp"

namespace {

using Index = std::int64_t;

constexpr std::array<Index, kAxes> kShape{16, 12, 12, 10};
constexpr int kSteps = 20;
constexpr double kTolerance = 1e-13;

// ---- The solver.

// From the corner of the rank's box.
struct Sites {
  std::array<Index, kAxes> lower;
  std::array<Index, kAxes> extent;
};

// The interior, which needs no ghosts, and then the faces that were peeled off it.
std::vector<Sites> split_block(const wefft::Layout& layout) {
  std::vector<Sites> parts(1, Sites{});
  std::copy_n(layout.box().extent.begin(), kAxes, parts[0].extent.begin());
  for (int face = 0; face < 2 * kAxes; ++face) {
    const int axis = face / 2;
    if (parts[0].extent[axis] == 0) break;
    Sites peeled = parts[0];
    peeled.extent[axis] = 1;
    --parts[0].extent[axis];
    peeled.lower[axis] = face % 2 == 0 ? parts[0].lower[axis]++ : parts[0].lower[axis] + parts[0].extent[axis];
    parts.push_back(peeled);
  }
  return parts;
}

void update(const Sites& sites, const wefft::Layout& layout, const double* from, double* to, [[maybe_unused]] int gpu) {
  Region region{from + layout.offset(), to + layout.offset(), {}, {}};
  for (int axis = 0; axis < kAxes; ++axis) {
    region.extent[axis] = sites.extent[axis];
    region.strides[axis] = layout.strides()[axis];
    region.from += sites.lower[axis] * region.strides[axis];
    region.to += sites.lower[axis] * region.strides[axis];
  }
#ifdef KERNELS_ON_GPU
  if (gpu >= 0) return update_on_gpu(region, gpu);
#endif
  for (Index number = 0; number < region.numbers(); ++number) region.update(number);
}

void step(const wefft::Context& context, wefft::Plan& halo, wefft::Array<double>& from, wefft::Array<double>& to) {
  const auto update_all = [&](bool interior) {
    for (int local = 0; local < context.local_ranks(); ++local) {
      const wefft::Layout layout = halo.input_layout(context.first_rank() + local);
      if (layout.size() == 0) continue;
      const std::vector<Sites> parts = split_block(layout);
      for (std::size_t part = interior ? 0 : 1; part < (interior ? 1 : parts.size()); ++part) {
        update(parts[part], layout, from.data(local), to.data(local), context.gpu(local));
      }
    }
  };
  halo.start(wefft::Direction::forward, from);
  update_all(/*interior=*/true);
  halo.finish();
  update_all(/*interior=*/false);
}

// ---- The exact solution.

// Calls `visit(element, value)` for each number in the rank's box.
template <class Visit>
void for_each_exact_value(const wefft::Layout& layout, int steps, Visit visit) {
  const wefft::Box& box = layout.box();
  const Index sites = box.extent[0] * box.extent[1] * box.extent[2] * box.extent[3];
  for (Index number = 0; number < sites * kComponents; ++number) {
    const Index component = number / sites;
    Index element = layout.offset() + component * layout.batch_stride();
    double phase = 0;
    double gain = 1;
    for (Index axis = 0, rest = number % sites; axis < kAxes; rest /= box.extent[axis++]) {
      const Index index = rest % box.extent[axis];
      const double wavenumber = 2 * std::numbers::pi * static_cast<double>(1 + (component + axis) % 3) / kShape[axis];
      element += index * layout.strides()[axis];
      phase += wavenumber * static_cast<double>(box.lower[axis] + index);
      gain -= 2 * kRate * (1 - std::cos(wavenumber));
    }
    visit(element, std::pow(gain, steps) * std::cos(phase));
  }
}

// Returns the largest error of this process's ranks, relative to the largest value.
double solve(const wefft::Context& context) {
  wefft::Plan halo(context, {.shape = {kShape.begin(), kShape.end()},
                             .batch = kComponents,
                             .input = {.interleaved = true, .ghosts = {1}},
                             .numbers = wefft::Numbers::real,
                             .halo = wefft::Halo{.corners = false}});
  auto field = halo.make_input<double>();
  auto next = halo.make_input<double>();
  for (int local = 0; local < context.local_ranks(); ++local) {
    std::vector<double> host(field.size(local));
    for_each_exact_value(halo.input_layout(context.first_rank() + local), 0,
                         [&](Index element, double value) { host[element] = value; });
    field.copy_from_host(host, local);
  }

  for (int done = 0; done < kSteps; ++done) {
    step(context, halo, field, next);
    std::swap(field, next);
  }

  double error = 0;
  double largest = 0;
  for (int local = 0; local < context.local_ranks(); ++local) {
    const std::vector<double> host = field.to_host(local);
    for_each_exact_value(halo.input_layout(context.first_rank() + local), kSteps, [&](Index element, double value) {
      error = std::isfinite(host[element]) ? std::max(error, std::abs(host[element] - value)) : INFINITY;
      largest = std::max(largest, std::abs(value));
    });
  }
  return error == 0 ? 0 : error / largest;
}

// ---- Starting.

#ifdef KERNELS_ON_GPU
constexpr bool kHasKernel = true;
#else
constexpr bool kHasKernel = false;
#endif

wefft::Context local_context(const std::string& count) {
  if (count.empty() || count.size() > 6 || count.find_first_not_of("0123456789") != std::string::npos) {
    throw wefft::BadRequest("'" + count + "' is not a number of ranks; run it as in: lattice_stencil 16");
  }
  std::vector<int> gpus(std::stoi(count));
  if (!kHasKernel || wefft::gpu_count() == 0) return wefft::Context::cpu(static_cast<int>(gpus.size()));
  for (int rank = 0; rank < std::ssize(gpus); ++rank) gpus[rank] = rank % wefft::gpu_count();
  return wefft::Context::local(gpus);
}

int run(const wefft::Context& context) {
  const double error = solve(context);
  const bool is_right = error <= kTolerance;
  if (context.first_rank() == 0 || !is_right) {
    std::printf("%d steps, %s: error %.1e. %s\n", kSteps, context.describe().c_str(), error,
                is_right ? "Verified." : "Verification FAILED.");
  }
  return is_right ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
#ifdef WEFFT_WITH_MPI
    if (std::getenv("OMPI_COMM_WORLD_SIZE") || std::getenv("PMI_RANK") || std::getenv("PMIX_RANK")) {
      wefft::select_gpu();
      int threading = 0;
      MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
      const int status =
          run(wefft::Context::mpi(MPI_COMM_WORLD, kHasKernel ? wefft::Device::automatic : wefft::Device::cpu));
      MPI_Finalize();
      return status;
    }
#endif
    return run(local_context(argc > 1 ? argv[1] : "1"));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lattice_stencil: %s\n", error.what());
    return dynamic_cast<const wefft::BadRequest*>(&error) != nullptr ? 2 : 1;
  }
}
