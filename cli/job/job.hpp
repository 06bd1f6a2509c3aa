// The processes that run one command: this one alone, or all that an MPI launcher started.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "wefft/context.hpp"

namespace wefft {
class Team;
}

namespace wefft::cli {

/// An error that every process of the job has, and the exit status for it.
class Failure : public std::runtime_error {
 public:
  Failure(int status, const std::string& message) : std::runtime_error(message), status_(status) {}
  static Failure from(const std::exception& error);

  int status() const { return status_; }

 private:
  int status_;
};

/// All of the command's use of MPI is behind this class. No collective waits longer than the time-out: once it, or a
/// context of the job, has given up on a process, the job is aborted with status 1.
class Job {
 public:
  /// Makes a job of this process alone.
  Job();
  /// Starts MPI if the environment shows a launcher; starting it otherwise is slow, and fails on many login nodes.
  Job(Device device, std::chrono::duration<double> timeout);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  int size() const;
  int rank() const;
  bool is_first() const { return rank() == 0; }
  /// Names the MPI library and this job, in one line.
  std::string describe() const;

  /// Throws `Unsupported` if the launcher started processes that MPI did not join, which would each do all the work.
  void require_all_processes() const;

  /// Calls `work`, and returns its result. If it throws on any process, all throw the same `Failure`. Collective.
  template <class Work>
  auto together(const Work& work) const {
    if constexpr (std::is_void_v<decltype(work())>) {
      agree(work);
    } else {
      std::optional<decltype(work())> result;
      agree([&] { result.emplace(work()); });
      return std::move(*result);
    }
  }

  /// Calls `work` as `together` does, but on the first process only. The others return an empty result. Collective.
  template <class Work>
  auto on_first_process(const Work& work) const {
    return together([&] { return is_first() ? work() : decltype(work())(); });
  }

  /// Writes the first process's `text` to standard output. Collective.
  void print(std::string_view text) const;
  /// Returns the `text` of `root`. Collective.
  std::string broadcast(std::string text, int root = 0) const;
  /// Calls `work` as `together` does. It may make the team's collective calls, so it must throw on all or on none.
  void as_team(const std::function<void(Team&)>& work) const;

  /// Calls `work` on the first `processes` processes, with a job of their own, as `together` does. The others sleep
  /// meanwhile, for however long it takes. Collective.
  void on_part(int processes, const std::function<void(const Job&)>& work) const;

  /// The context has one rank for each process or, in a job of one, `ranks` ranks dealt over the GPUs. Collective.
  Context make_context(int ranks, Device device, ContextOptions options = {}) const;

  /// Ends all processes at once, for an error that the others cannot be told of. It prints the error first, unless
  /// this process has already given a reason.
  [[noreturn]] void abort(const Failure& failure) const;

 private:
  /// Holds the MPI communicator, so that this header needs no MPI.
  struct Processes;

  void join(const Processes& processes, std::chrono::duration<double> timeout);
  void agree(const std::function<void()>& work) const;
  /// Every use of the team goes through this.
  void abort_if_link_fails(const std::function<void()>& collective) const;

  /// It is 0 unless a launcher started this job, which then starts and ends MPI.
  int launched_size_ = 0;
  std::chrono::duration<double> timeout_ = ContextOptions{}.timeout;
  /// It is null unless MPI has been started.
  std::unique_ptr<Processes> processes_;
  std::unique_ptr<Team> team_;
};

}  // namespace wefft::cli
