// Uses the installed library as a user would, and fails if a result or an exception does not come through.
#include <complex>
#include <cstdio>
#include <vector>
#include <wefft/wefft.hpp>

namespace {

// A constant's spectrum is one peak, at the start of rank 0's block.
bool transforms_a_constant(const wefft::Context& context) {
  wefft::Plan plan(context, {.shape = {8, 6, 10}, .kind = wefft::r2c, .decomposition = wefft::slab});
  auto u = plan.make_input<double>();
  auto u_hat = plan.make_output<std::complex<double>>();
  for (int local = 0; local < context.local_ranks(); ++local) u.copy_from_host(std::vector(u.size(local), 1.0), local);
  plan.forward(u, u_hat);
  const double expected = plan.output_layout().wavenumbers(1).front() == 0 ? 8 * 6 * 10 : 0;
  return std::abs(u_hat.to_host().front() - expected) < 1e-10;
}

bool catches_a_typed_error(const wefft::Context& context) {
  try {
    const wefft::Plan plan(context, {.shape = {8, 0}});
  } catch (const wefft::BadRequest&) {
    return true;
  }
  return false;
}

bool works(const wefft::Context& context) {
  std::puts(context.describe().c_str());
  return transforms_a_constant(context) && catches_a_typed_error(context);
}

}  // namespace

int main() {
#ifdef WEFFT_WITH_MPI
  MPI_Init(nullptr, nullptr);
  const bool passed = works(wefft::Context::mpi(MPI_COMM_WORLD, wefft::Device::cpu));
  MPI_Finalize();
#else
  const bool passed = works(wefft::Context::cpu(2));
#endif
  return passed ? 0 : 1;
}
