#include "cli/job.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "build_config.hpp"
#include "planner/fail.hpp"
#include "planner/geometry.hpp"

#if WEFFT_HAVE_MPI
#include "wefft/mpi.hpp"
#endif

namespace wefft::cli {
namespace {

// The processes that a launcher says it started; 0 if there is no launcher.
int launched_processes() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name)) return std::max(1, std::atoi(size));
  }
  // A Slurm step of one task is often an interactive shell, whose commands are not MPI jobs.
  if (const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS")) return std::atoi(tasks) > 1 ? std::atoi(tasks) : 0;
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr ? 1 : 0;
}

}  // namespace

Failure Failure::from(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) return *failure;
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return {1, "out of host memory; use a smaller problem, or more ranks on more nodes"};
  }
  return {dynamic_cast<const BadRequest*>(&error) != nullptr ? 2 : 1, error.what()};
}

Job::Job([[maybe_unused]] Device device) : launched_size_(launched_processes()) {
#if WEFFT_HAVE_MPI
  if (launched_size_ == 0) return;
  if (device != Device::cpu) select_gpu();  // a GPU-aware MPI binds to the current GPU as it starts
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
  started_mpi_ = true;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
#endif
}

Job::~Job() {
  if (!started_mpi_) return;
#if WEFFT_HAVE_MPI
  // A launcher kills the job at the first process that fails, so none leaves before the message is out.
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
#endif
}

std::string Job::describe() const {
#if WEFFT_HAVE_MPI
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  const std::string_view library(version.data(), std::strcspn(version.data(), ",\n"));
  if (!started_mpi_) return fmt::format("{}; this process was not started by a launcher", library);
  return fmt::format("{}; a job of {} process{}", library, size_, size_ == 1 ? "" : "es");
#else
  return "not in this build; install MPI 3 (libopenmpi-dev) or load its module, and build again";
#endif
}

void Job::require_all_processes() const {
  if (launched_size_ <= size_) return;
  if (!started_mpi_) fail<Unsupported>("a launcher started {} processes, but MPI is {}", launched_size_, describe());
  fail<Unsupported>(
      "a launcher started {} processes, but MPI joined only {}; use the launcher of the MPI that wefft was built "
      "with, or srun --mpi=pmix",
      launched_size_, size_);
}

void Job::agree(const std::function<void()>& work) const {
  std::optional<Failure> failure;
  try {
    work();
  } catch (const std::exception& error) {
    failure = Failure::from(error);
  }
#if WEFFT_HAVE_MPI
  if (size_ > 1) {
    int culprit = failure ? rank_ : size_;
    MPI_Allreduce(MPI_IN_PLACE, &culprit, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (culprit == size_) return;
    int status = failure ? failure->status() : 0;
    MPI_Bcast(&status, 1, MPI_INT, culprit, MPI_COMM_WORLD);
    const std::string message = broadcast(failure ? failure->what() : "", culprit);
    throw Failure(status, culprit == 0 ? message : fmt::format("on rank {}: {}", culprit, message));
  }
#endif
  if (failure) throw Failure(*failure);
}

void Job::print(std::string_view text) const {
  together([&] {
    if (is_first() && (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
  });
}

std::string Job::broadcast(std::string text, [[maybe_unused]] int root) const {
  if (size_ == 1) return text;
#if WEFFT_HAVE_MPI
  int length = count(text);
  MPI_Bcast(&length, 1, MPI_INT, root, MPI_COMM_WORLD);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, root, MPI_COMM_WORLD);
#endif
  return text;
}

void Job::sum([[maybe_unused]] std::span<double> values) const {
  if (size_ == 1) return;
#if WEFFT_HAVE_MPI
  MPI_Allreduce(MPI_IN_PLACE, values.data(), count(values), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#endif
}

Context Job::make_context(int ranks, Device device, ContextOptions options) const {
  return together([&] {
#if WEFFT_HAVE_MPI
    if (started_mpi_ && ranks == size_) return Context::mpi(MPI_COMM_WORLD, device, options);
#endif
    const int gpus = device == Device::cpu ? 0 : gpu_count();
    if (gpus == 0 && device == Device::gpu) {
      throw Unsupported("--device gpu needs a GPU, and there is none; 'wefft doctor' says why, or use --device cpu");
    }
    if (gpus == 0) return Context::cpu(ranks, options);
    std::vector<int> gpu_of_rank(ranks);
    for (int rank = 0; rank < ranks; ++rank) gpu_of_rank[rank] = rank % gpus;
    return Context::local(gpu_of_rank, options);
  });
}

void Job::abort_others([[maybe_unused]] int status) const {
  if (size_ == 1) return;
#if WEFFT_HAVE_MPI
  MPI_Abort(MPI_COMM_WORLD, status);
#endif
}

}  // namespace wefft::cli
