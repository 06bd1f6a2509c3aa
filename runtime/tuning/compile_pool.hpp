// Compiles the kernels of coming candidates on the host's cores while the GPU times others. The processes of a job each
// compile their share, and hand it to the rest.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "runtime/plan/plan_builder.hpp"

namespace wefft {

/// All methods are collective.
class CompilePool {
 public:
  explicit CompilePool(detail::ContextState& context);
  /// Waits only for the kernels that have been begun.
  ~CompilePool();

  /// Puts their kernels, in order, ahead of any that still wait.
  void start(const std::vector<const Blueprint*>& plans);
  /// Waits for the plan's kernels, and throws on all ranks if one does not compile. The pool must outlive the result.
  KnownBinaries finish(const Blueprint& plan);

 private:
  struct Job {
    int owner = 0;
    /// Only the rank that owns the job has a result.
    std::shared_future<std::string> result = {};
    std::shared_ptr<const std::string> binary = {};
  };

  void add(const std::vector<KernelSource>& sources);
  void work(const std::stop_token& stop);

  Team& team_;
  std::unique_ptr<Compiler> compiler_;
  /// All ranks have the same compiler and kind of GPU. If not, plans compile for themselves.
  bool is_uniform_ = false;
  /// There is a job for each source's text.
  std::map<std::string, Job> jobs_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::pair<std::string, std::packaged_task<std::string()>>> waiting_;
  std::vector<std::jthread> workers_;
};

}  // namespace wefft
