// The processes that run one command: this one alone, or all that an MPI launcher started.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "wefft/context.hpp"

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

/// All of the command's use of MPI is behind this class.
class Job {
 public:
  /// This process alone.
  Job() = default;
  /// Starts MPI if the environment shows a launcher; starting it otherwise is slow, and fails on many login nodes.
  explicit Job(Device device);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  int size() const { return size_; }
  bool is_first() const { return rank_ == 0; }
  /// The MPI library and this job, in a line.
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

  /// Writes the first process's `text` to standard output. Collective.
  void print(std::string_view text) const;
  /// Returns the `text` of `root`. Collective.
  std::string broadcast(std::string text, int root = 0) const;
  /// Replaces each value by its sum over the processes. Collective.
  void sum(std::span<double> values) const;

  /// One rank for each process or, in a job of one, `ranks` ranks dealt over the GPUs. Collective.
  Context make_context(int ranks, Device device, ContextOptions options = {}) const;

  /// The last resort, for an error that the others cannot be told of.
  void abort_others(int status) const;

 private:
  void agree(const std::function<void()>& work) const;

  bool started_mpi_ = false;
  int rank_ = 0;
  int size_ = 1;
  int launched_size_ = 1;
};

}  // namespace wefft::cli
