#include "cli/job/job.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <future>
#include <mutex>
#include <system_error>
#include <thread>

#include "build_config.hpp"
#include "cli/job/output_file.hpp"
#include "planner/base/fail.hpp"
#include "planner/base/geometry.hpp"
#include "runtime/plan/state.hpp"

#if WEFFT_HAVE_MPI
#include "wefft/mpi.hpp"
#endif

namespace wefft::cli {
namespace {

// Returns how many processes a launcher says it started, or 0 if there is no launcher.
int launched_processes() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name)) return std::max(1, std::atoi(size));
  }
  // A Slurm step of one task is often an interactive shell, whose commands are not MPI jobs.
  if (const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS")) return std::atoi(tasks) > 1 ? std::atoi(tasks) : 0;
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr ? 1 : 0;
}

std::atomic<bool> has_given_up = false;

// One failure may be reported by the job's watchdog, by a context's and by the command. Only the first is printed.
void give_reason(const std::string& reason) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!has_given_up.exchange(true)) std::fprintf(stderr, "wefft: %s\n", reason.c_str());
}

#if WEFFT_HAVE_MPI
// Starting, dividing and ending MPI wait for all processes, and can be neither polled nor aborted. The launcher ends
// the others once this process has failed.
void exit_if_stuck(std::string_view verb, std::chrono::duration<double> timeout, const std::function<void()>& call) {
  constexpr std::chrono::seconds kForMpiItself{2};
  constexpr std::chrono::duration<double> kLongestWait = std::chrono::years(1);  // A clock cannot hold infinity.
  std::promise<void> returned;
  const std::future<void> guard = std::async(std::launch::async, [&, done = returned.get_future()] {
    if (done.wait_for(std::min(timeout, kLongestWait) + kForMpiItself) == std::future_status::ready) return;
    give_reason(fmt::format(
        "waited {:g} s for the other processes to {} MPI. One has died or stalled; if it is only slow, raise --timeout",
        timeout.count(), verb));
    std::_Exit(1);
  });
  call();
  returned.set_value();
}

// MPI's own waits spin, which would slow the processes that are being timed.
void sleep_until_woken(MPI_Comm comm) {
  constexpr std::chrono::milliseconds kNap{20};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(nullptr, 0, MPI_BYTE, 0, 0, comm, &request);
  for (int woken = 0; woken == 0; MPI_Test(&request, &woken, MPI_STATUS_IGNORE)) std::this_thread::sleep_for(kNap);
}

// The send is not waited for, so that a sleeper which has died is found by the next collective, within the time-out.
void wake(int rank, MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(nullptr, 0, MPI_BYTE, rank, 0, comm, &request);
  MPI_Request_free(&request);
}
#endif

}  // namespace

struct Job::Processes {
#if WEFFT_HAVE_MPI
  MPI_Comm comm = MPI_COMM_WORLD;
#endif
};

Failure Failure::from(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) return *failure;
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return {1, "out of host memory; use a smaller problem, or more ranks on more nodes"};
  }
  const bool is_refused =
      dynamic_cast<const BadRequest*>(&error) != nullptr || dynamic_cast<const OverLimit*>(&error) != nullptr;
  return {is_refused ? 2 : 1, error.what()};
}

Job::Job() : team_(std::make_unique<Team>(nullptr, ContextOptions{})) {}

Job::Job([[maybe_unused]] Device device, [[maybe_unused]] std::chrono::duration<double> timeout) : Job() {
  launched_size_ = launched_processes();
#if WEFFT_HAVE_MPI
  if (launched_size_ == 0) return;
  if (device != Device::cpu) select_gpu();  // A GPU-aware MPI binds to the current GPU as it starts.
  int threading = 0;
  exit_if_stuck("start", timeout, [&] { MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading); });
  join({}, timeout);
#endif
}

void Job::join(const Processes& processes, std::chrono::duration<double> timeout) {
  processes_ = std::make_unique<Processes>(processes);
  timeout_ = timeout;
#if WEFFT_HAVE_MPI
  abort_if_link_fails([&] {
    team_ = std::make_unique<Team>(detail::MpiAdapter<MPI_Comm>::adapt(processes.comm),
                                   ContextOptions{.timeout = timeout, .log = give_reason});
  });
#endif
}

Job::~Job() {
  if (launched_size_ == 0) return;
#if WEFFT_HAVE_MPI
  // A launcher kills the job at the first process that fails, so none leaves before the message is out.
  abort_if_link_fails([&] { team_->barrier(); });
  exit_if_stuck("end", timeout_, [&] {
    team_.reset();
    MPI_Finalize();
  });
#endif
}

int Job::size() const { return team_->size(); }
int Job::rank() const { return team_->rank(); }

std::string Job::describe() const {
#if WEFFT_HAVE_MPI
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  const std::string_view library(version.data(), std::strcspn(version.data(), ",\n"));
  if (!processes_) return fmt::format("{}; this process was not started by a launcher", library);
  return fmt::format("{}; a job of {} process{}", library, size(), size() == 1 ? "" : "es");
#else
  return "not in this build; install MPI 3 (libopenmpi-dev) or load its module, and build again";
#endif
}

void Job::require_all_processes() const {
  if (launched_size_ <= size()) return;
  if (!processes_) fail<Unsupported>("a launcher started {} processes, but MPI is {}", launched_size_, describe());
  fail<Unsupported>(
      "a launcher started {} processes, but MPI joined only {}; use the launcher of the MPI that wefft was built "
      "with, or srun --mpi=pmix",
      launched_size_, size());
}

void Job::abort_if_link_fails(const std::function<void()>& collective) const {
  if (has_given_up) abort({1, "a context has failed"});
  try {
    collective();
  } catch (const LinkError& error) {
    abort(Failure::from(error));
  }
}

void Job::agree(const std::function<void()>& work) const {
  std::string outcome;  // After a failure, it holds the status as one digit and then the message.
  try {
    work();
  } catch (const LinkError& error) {
    abort(Failure::from(error));
  } catch (const std::exception& error) {
    const Failure failure = Failure::from(error);
    const std::string place = is_first() ? "" : fmt::format("on rank {}: ", team_->rank());
    outcome = fmt::format("{}{}{}", failure.status(), place, failure.what());
  }
  abort_if_link_fails([&] { outcome = team_->first_text(outcome); });
  if (!outcome.empty()) throw Failure(outcome.front() - '0', outcome.substr(1));
}

void Job::print(std::string_view text) const {
  together([&] {
    if (is_first() && (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
  });
}

std::string Job::broadcast(std::string text, int root) const {
  abort_if_link_fails([&] { team_->broadcast(text, root); });
  return text;
}

void Job::as_team(const std::function<void(Team&)>& work) const {
  together([&] { abort_if_link_fails([&] { work(*team_); }); });
}

void Job::on_part([[maybe_unused]] int processes, const std::function<void(const Job&)>& work) const {
  together([&] {
#if WEFFT_HAVE_MPI
    if (processes < size()) {
      const MPI_Comm all = processes_->comm;
      Processes part;
      const int colour = team_->rank() < processes ? 0 : MPI_UNDEFINED;
      exit_if_stuck("regroup in", timeout_, [&] { MPI_Comm_split(all, colour, 0, &part.comm); });
      if (part.comm == MPI_COMM_NULL) return sleep_until_woken(all);
      std::optional<Failure> failure;
      try {
        Job job;
        job.join(part, timeout_);
        job.together([&] { work(job); });
      } catch (const Failure& shared) {
        failure = shared;
      }
      MPI_Comm_free(&part.comm);
      for (int sleeper = processes; is_first() && sleeper < size(); ++sleeper) wake(sleeper, all);
      if (failure) throw Failure(*failure);
      return;
    }
#endif
    work(*this);
  });
}

Context Job::make_context(int ranks, Device device, ContextOptions options) const {
  // The log gets both warnings and the reasons for a failure. Until the context exists, only an exception can tell them
  // apart, so messages are held back.
  struct Log {
    std::mutex mutex;
    Watchdog* watchdog = nullptr;
    std::vector<std::string> held;
  };
  const auto log = std::make_shared<Log>();
  options.log = [log](const std::string& text) {
    std::unique_lock lock(log->mutex);
    if (log->watchdog == nullptr) return log->held.push_back(text);
    lock.unlock();
    if (log->watchdog->has_failed()) return give_reason(text);
    std::fprintf(stderr, "wefft: %s\n", text.c_str());
  };
  Context context = together([&] {
#if WEFFT_HAVE_MPI
    try {
      if (processes_ && ranks == size()) return Context::mpi(processes_->comm, device, options);
    } catch (const LinkError&) {
      if (!log->held.empty()) give_reason(log->held.back());
      throw;
    }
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
  std::unique_lock lock(log->mutex);
  log->watchdog = &detail::Access::state(context)->team.watchdog();
  lock.unlock();
  for (const std::string& text : log->held) options.log(text);
  return context;
}

void Job::abort(const Failure& failure) const {
  give_reason(failure.what());
  OutputFiles::remove_unfinished();
#if WEFFT_HAVE_MPI
  if (processes_) MPI_Abort(MPI_COMM_WORLD, failure.status());
#endif
  std::_Exit(failure.status());
}

}  // namespace wefft::cli
