// The FT kernel of the NAS Parallel Benchmarks: a 3-D heat equation, solved by one forward transform and a backward
// one for each time step. It checks its sums against the published ones.
//
//   nas_ft --class A --ranks 4      four ranks in this process
//   mpirun -n 4 nas_ft --class A    one rank in each process
//
// The step between transforms runs on the host, so that this file needs no CUDA compiler. An application would
// launch its own kernel on `Array::data()`, with the same layouts.

#include <wefft/wefft.hpp>

#include <array>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numbers>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Complex = std::complex<double>;
using Index = std::int64_t;

constexpr const char* kUsage =
    "usage: nas_ft [--class S|W|A|B|C] [--ranks P] [--device auto|gpu|cpu]\n"
    "              [--decomposition auto|slab|pencil|2x4] [--engine auto|cufft|generated]\n";

struct Class {
  Index nx, ny, nz;
  int steps;
  std::map<int, Complex> published_sums;  // by step
};

Class find_class(const std::string& name) {
  if (name == "S")
    return {64, 64, 64, 6, {{1, {554.6087004964, 484.5363331978}}, {6, {554.2683411902, 493.2597244941}}}};
  if (name == "W") return {128, 128, 32, 6, {}};
  if (name == "A")
    return {256, 256, 128, 6, {{1, {504.6735008193, 511.4047905510}}, {6, {509.1487099959, 510.7917842803}}}};
  if (name == "B") return {512, 256, 256, 20, {}};
  if (name == "C") return {512, 512, 512, 20, {}};
  throw wefft::BadRequest("unknown class '" + name + "'");
}

// ---- The benchmark. Axes are (z, y, x), since x is the fastest.

// The benchmark's random numbers: x <- 5^13 x mod 2^46.
class Random {
 public:
  /// Starts after the first `skipped` numbers, in O(log skipped).
  explicit Random(std::uint64_t skipped) {
    for (std::uint64_t power = kMultiplier; skipped != 0; skipped /= 2, power *= power) {
      if (skipped % 2 == 1) state_ *= power;
    }
  }
  double next() {
    state_ = state_ * kMultiplier % kModulus;  // overflow is harmless, since 2^46 divides 2^64
    return static_cast<double>(state_) / kModulus;
  }

 private:
  static constexpr std::uint64_t kMultiplier = 1220703125;
  static constexpr std::uint64_t kModulus = std::uint64_t{1} << 46;
  std::uint64_t state_ = 314159265;
};

std::vector<Complex> initial_block(const wefft::Layout& layout) {
  const auto& [lower, extent] = layout.box();
  const auto& shape = layout.global_shape();
  const auto& strides = layout.strides();
  std::vector<Complex> block(layout.size());
  for (Index z = 0; z < extent[0]; ++z) {
    for (Index y = 0; y < extent[1]; ++y) {
      Random random(2 * (((lower[0] + z) * shape[1] + lower[1] + y) * shape[2] + lower[2]));
      for (Index x = 0; x < extent[2]; ++x) {
        block[z * strides[0] + y * strides[1] + x * strides[2]] = {random.next(), random.next()};
      }
    }
  }
  return block;
}

// Advances a block of the spectrum by one step.
void evolve(std::vector<Complex>& block, const wefft::Layout& layout) {
  constexpr double kRate = 4e-6 * std::numbers::pi * std::numbers::pi;
  std::array<std::vector<double>, 3> decay;
  for (int axis = 0; axis < 3; ++axis) {
    for (Index k : layout.wavenumbers(axis)) decay[axis].push_back(std::exp(-kRate * static_cast<double>(k * k)));
  }
  const auto& extent = layout.box().extent;
  const auto& strides = layout.strides();
  for (Index z = 0; z < extent[0]; ++z) {
    for (Index y = 0; y < extent[1]; ++y) {
      for (Index x = 0; x < extent[2]; ++x) {
        block[z * strides[0] + y * strides[1] + x * strides[2]] *= decay[0][z] * decay[1][y] * decay[2][x];
      }
    }
  }
}

// The block's share of the sum of u(5j, 3j, j) for j = 1 to 1024.
Complex partial_sum(const std::vector<Complex>& block, const wefft::Layout& layout) {
  Complex sum;
  for (Index j = 1; j <= 1024; ++j) {
    const std::array point{5 * j, 3 * j, j};
    Index offset = 0;
    bool is_here = true;
    for (int axis = 0; axis < 3; ++axis) {
      const Index index = point[axis] % layout.global_shape()[axis] - layout.box().lower[axis];
      is_here = is_here && index >= 0 && index < layout.box().extent[axis];
      offset += index * layout.strides()[axis];
    }
    if (is_here) sum += block[offset];
  }
  return sum;
}

Complex sum_over_processes(Complex value, [[maybe_unused]] const wefft::Context& context) {
#ifdef WEFFT_WITH_MPI
  if (context.local_ranks() < context.size())
    MPI_Allreduce(MPI_IN_PLACE, &value, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#endif
  return value;
}

template <class Work>
double milliseconds(const wefft::Context& context, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  context.synchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// Returns whether every published sum was met.
bool solve(const Class& size, const wefft::Context& context, wefft::Plan& plan) {
  const int first = context.first_rank();
  auto u = plan.make_input<Complex>();
  auto u_hat = plan.make_output<Complex>();
  for (int local = 0; local < context.local_ranks(); ++local) {
    u.copy_from_host(initial_block(plan.input_layout(first + local)), local);
  }
  double transform_ms = milliseconds(context, [&] { plan.forward(u, u_hat); });

  bool all_match = true;
  for (int step = 1; step <= size.steps; ++step) {
    for (int local = 0; local < context.local_ranks(); ++local) {
      std::vector<Complex> block = u_hat.to_host(local);
      evolve(block, plan.output_layout(first + local));
      u_hat.copy_from_host(block, local);
    }
    transform_ms += milliseconds(context, [&] { plan.backward(u_hat, u); });

    Complex sum;
    for (int local = 0; local < context.local_ranks(); ++local) {
      sum += partial_sum(u.to_host(local), plan.input_layout(first + local));
    }
    sum = sum_over_processes(sum, context);
    const char* verdict = "";
    if (const auto published = size.published_sums.find(step); published != size.published_sums.end()) {
      const bool matches = std::abs(sum - published->second) <= 1e-12 * std::abs(published->second);
      verdict = matches ? "  as published" : "  NOT as published";
      all_match = all_match && matches;
    }
    if (first == 0) std::printf("step %2d  sum %.10f %+.10fi%s\n", step, sum.real(), sum.imag(), verdict);
  }
  if (first == 0) std::printf("%d transforms took %.1f ms\n", size.steps + 1, transform_ms);
  return all_match;
}

// ---- Flags, and where to run.

using Flags = std::map<std::string, std::string>;

Flags parse_flags(const std::vector<std::string>& words) {
  Flags flags{
      {"--class", "S"}, {"--ranks", ""}, {"--device", "auto"}, {"--decomposition", "auto"}, {"--engine", "auto"}};
  for (std::size_t i = 0; i < words.size(); i += 2) {
    if (!flags.contains(words[i])) throw wefft::BadRequest("unknown flag '" + words[i] + "'");
    if (i + 1 == words.size()) throw wefft::BadRequest(words[i] + " needs a value");
    flags[words[i]] = words[i + 1];
  }
  return flags;
}

template <class Value>
Value choose(const std::string& word, const std::map<std::string, Value>& values) {
  if (!values.contains(word)) throw wefft::BadRequest("unknown choice '" + word + "'");
  return values.at(word);
}

int parse_count(const std::string& word) {
  if (word.empty() || word.size() > 7 || word.find_first_not_of("0123456789") != std::string::npos) {
    throw wefft::BadRequest("'" + word + "' is not a number of ranks");
  }
  return std::stoi(word);
}

wefft::Decomposition parse_decomposition(const std::string& word) {
  if (const auto x = word.find('x'); x != std::string::npos) {
    return {parse_count(word.substr(0, x)), parse_count(word.substr(x + 1))};
  }
  return choose<wefft::Decomposition>(word, {{"auto", {}}, {"slab", wefft::slab}, {"pencil", wefft::pencil}});
}

bool launched_by_mpi() {
  return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMI_RANK") != nullptr ||
         std::getenv("PMIX_RANK") != nullptr;
}

wefft::Context make_context(const Flags& flags) {
  using wefft::Device;
  const auto device =
      choose<Device>(flags.at("--device"), {{"auto", Device::automatic}, {"gpu", Device::gpu}, {"cpu", Device::cpu}});
  const std::string& ranks = flags.at("--ranks");
  if (launched_by_mpi()) {
#ifdef WEFFT_WITH_MPI
    auto context = wefft::Context::mpi(MPI_COMM_WORLD, device);
    if (ranks.empty() || parse_count(ranks) == context.size()) return context;
    throw wefft::BadRequest("under mpirun each process is one rank; leave --ranks out");
#else
    throw wefft::Unsupported("this build has no MPI; use --ranks, without mpirun");
#endif
  }
  std::vector<int> gpus(ranks.empty() ? 1 : parse_count(ranks));
  const int gpu_count = device == Device::cpu ? 0 : wefft::gpu_count();
  if (gpu_count == 0 && device != Device::gpu) return wefft::Context::cpu(static_cast<int>(gpus.size()));
  for (int rank = 0; rank < std::ssize(gpus) && gpu_count > 0; ++rank) gpus[rank] = rank % gpu_count;
  return wefft::Context::local(gpus);
}

bool run(const Flags& flags) {
  using wefft::Engine;
  const Class size = find_class(flags.at("--class"));
  const auto engine = choose<Engine>(
      flags.at("--engine"), {{"auto", Engine::automatic}, {"cufft", Engine::cufft}, {"generated", Engine::generated}});
  const wefft::Context context = make_context(flags);
  wefft::Plan plan(context,
                   {.shape = {size.nz, size.ny, size.nx},
                    .kind = wefft::c2c,
                    .decomposition = parse_decomposition(flags.at("--decomposition"))},
                   {.engine = engine});

  const bool prints = context.first_rank() == 0;
  if (prints) std::printf("NAS FT class %s: %s\n", flags.at("--class").c_str(), context.describe().c_str());
  const bool matches = solve(size, context, plan);
  if (prints && size.published_sums.empty()) std::puts("Unverified: this program has no published sums for the class.");
  if (prints && !size.published_sums.empty()) std::puts(matches ? "Verified." : "Verification FAILED.");
  return matches;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && std::string(argv[1]) == "--help") {
    std::fputs(kUsage, stdout);
    return 0;
  }
  try {
    const Flags flags = parse_flags({argv + 1, argv + argc});
#ifdef WEFFT_WITH_MPI
    if (launched_by_mpi()) {
      wefft::select_gpu();
      int threading = 0;
      MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    }
#endif
    const bool matches = run(flags);
#ifdef WEFFT_WITH_MPI
    if (launched_by_mpi()) MPI_Finalize();
#endif
    return matches ? 0 : 1;
  } catch (const wefft::BadRequest& error) {
    // Leaving without MPI_Finalize has the launcher end the other processes, which may be waiting for this one.
    std::fprintf(stderr, "nas_ft: %s\n%s", error.what(), kUsage);
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "nas_ft: %s\n", error.what());
    return 1;
  }
}
