// The processes of a context, kept in step: they all go on, they all get the same error, or they time out.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "planner/base/groups.hpp"
#include "runtime/team/watchdog.hpp"
#include "wefft/communicator.hpp"

namespace wefft {

/// All but the accessors are collective, and throw `LinkError` once the context has failed.
class Team {
 public:
  /// Without a communicator, the process is alone.
  Team(std::unique_ptr<detail::Communicator> communicator, const ContextOptions& options);
  ~Team();

  int rank() const { return rank_; }
  int size() const { return size_; }
  Watchdog& watchdog() { return watchdog_; }
  /// Sends a line to the log of rank 0 alone. It is not collective.
  void log_once(const std::string& message) const {
    if (rank_ == 0) watchdog_.log(message);
  }
  /// The process must not be alone.
  detail::Communicator& communicator() { return *communicator_; }

  std::int64_t minimum(std::int64_t value);
  std::int64_t maximum(std::int64_t value) { return -minimum(-value); }
  bool all(bool holds) { return minimum(holds ? 1 : 0) == 1; }
  bool any(bool holds) { return !all(!holds); }
  void barrier() { minimum(0); }
  /// Returns every rank's value.
  std::vector<std::int64_t> gather(std::int64_t value);
  void broadcast(std::string& text, int root = 0);
  /// Returns the text that `make` gives on `root`, where alone it runs. If it throws there, all ranks throw.
  std::string text_from(int root, const std::function<std::string()>& make);
  /// Returns every rank's text, of any length.
  std::vector<std::string> gather_texts(std::string text);
  /// Returns the text of the lowest rank that has one.
  std::string first_text(std::string text);
  /// Returns the texts of `members`, which must have one length. Only they take part.
  std::vector<std::string> share(const std::vector<int>& members, const std::string& text);
  /// Returns zeroed host memory, which the ranks of each group share.
  Memory share_memory(const Groups& groups, std::size_t bytes);

  /// Runs `work`, which must not use the team. If it throws anywhere, all processes throw the lowest rank's error.
  void together(const std::function<void()>& work);
  /// Tries something that may fail or hang on any rank, without failing the context. Returns the first error, or
  /// nothing. `call` runs on a thread that may be left behind, so it must own all that it uses.
  std::string attempt(std::chrono::seconds limit, std::function<void()> call);
  /// Throws `BadRequest` on all, unless all have rank 0's text. The text completes "this one ...".
  void require_same(const std::string& text, std::string_view remedy);

 private:
  using Start = std::function<std::unique_ptr<detail::Request>()>;

  /// Finishes a request that all ranks start, and so notes it in the call log.
  void finish_with_all(const Start& start, const std::shared_ptr<void>& buffer);
  /// `buffer` is kept if the request is given up.
  void finish(const Start& start, const std::shared_ptr<void>& buffer, std::string_view wait);

  std::unique_ptr<detail::Communicator> communicator_;
  int rank_;
  int size_;
  Watchdog watchdog_;
};

}  // namespace wefft
