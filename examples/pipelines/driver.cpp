#include "driver.hpp"

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <vector>

namespace example {
namespace {

using wefft::BadRequest;
using wefft::Device;

void parse(const std::vector<std::string>& words, Flags& flags) {
  for (std::size_t i = 0; i < words.size(); i += 2) {
    if (!flags.values.contains(words[i])) throw BadRequest("unknown flag '" + words[i] + "'; see --help");
    if (i + 1 == words.size()) throw BadRequest(words[i] + " needs a value");
    flags.values[words[i]] = words[i + 1];
  }
}

Device device_of(const Flags& flags) {
  const std::string& name = flags.values.at("--device");
  if (name == "auto") return Device::automatic;
  if (name == "gpu") return Device::gpu;
  if (name == "cpu") return Device::cpu;
  throw BadRequest("--device is '" + name + "'; choose auto, gpu or cpu");
}

bool launched_by_mpi() {
  return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMI_RANK") != nullptr ||
         std::getenv("PMIX_RANK") != nullptr;
}

wefft::Context make_context(const Flags& flags) {
  const Device device = device_of(flags);
  const int ranks = flags.count("--ranks");
  if (launched_by_mpi()) {
#ifdef WEFFT_WITH_MPI
    if (ranks != 1) throw BadRequest("under mpirun each process is one rank; leave --ranks out");
    wefft::select_gpu();
    int threading = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
    return wefft::Context::mpi(MPI_COMM_WORLD, device);
#else
    throw wefft::Unsupported("this build has no MPI; use --ranks, without mpirun");
#endif
  }
  const int gpu_count = device == Device::cpu ? 0 : wefft::gpu_count();
  if (gpu_count == 0 && device != Device::gpu) return wefft::Context::cpu(ranks);
  std::vector<int> gpus(ranks);
  for (int rank = 0; rank < ranks && gpu_count > 0; ++rank) gpus[rank] = rank % gpu_count;
  return wefft::Context::local(gpus);
}

}  // namespace

double Flags::number(const std::string& name) const {
  const std::string& word = values.at(name);
  char* end = nullptr;
  const double value = std::strtod(word.c_str(), &end);
  if (*end == '\0' && value > 0 && std::isfinite(value)) return value;
  throw BadRequest(name + " is '" + word + "'; it takes a positive number");
}

int Flags::count(const std::string& name) const {
  const double value = number(name);
  if (value == std::floor(value) && value <= 1e9) return static_cast<int>(value);
  throw BadRequest(name + " is '" + values.at(name) + "'; it takes a whole number, up to 10^9");
}

int run(int argc, char** argv, Flags flags, void (*solve)(const wefft::Context&, const Flags&)) {
  flags.values.insert({{"--ranks", "1"}, {"--device", "auto"}});
  if (argc == 2 && std::string(argv[1]) == "--help") {
    std::printf("usage: %s [FLAG VALUE]...\nThe flags, and their defaults:\n", argv[0]);
    for (const auto& [name, value] : flags.values) std::printf("  %-12s %s\n", name.c_str(), value.c_str());
    return 0;
  }
  try {
    parse({argv + 1, argv + argc}, flags);
    const wefft::Context context = make_context(flags);
    if (context.first_rank() == 0) std::puts(context.describe().c_str());
    solve(context, flags);
  } catch (const std::exception& error) {
    // Leaving without MPI_Finalize has the launcher end the other processes, which may be waiting for this one.
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return dynamic_cast<const BadRequest*>(&error) != nullptr ? 2 : 1;
  }
#ifdef WEFFT_WITH_MPI
  if (launched_by_mpi()) MPI_Finalize();
#endif
  return 0;
}

void write_lines(const std::string& path, std::span<const double> values) {
  if (path.empty()) return;
  std::ofstream file(path);
  for (double value : values) file << value << '\n';
  if (!file.flush()) throw std::runtime_error("cannot write '" + path + "'");
}

void sum_over_processes([[maybe_unused]] const wefft::Context& context, [[maybe_unused]] std::span<double> values) {
#ifdef WEFFT_WITH_MPI
  if (context.local_ranks() == context.size()) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#endif
}

}  // namespace example
