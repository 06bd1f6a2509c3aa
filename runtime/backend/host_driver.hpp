// Runs one rank's program from the host, starting each step once what it waits for has happened.
//
// MPI moves only while the host calls it, and may itself use the GPU. So with MPI no stream is ever made to wait.
#pragma once

#include <string>
#include <vector>

#include "runtime/backend/mpi_exchanges.hpp"

namespace wefft {

/// The device's side of an execution, which runs all steps but the exchanges, in order.
class StepQueue {
 public:
  virtual ~StepQueue() = default;

  /// Starts the step's work after the earlier steps', and then does `signals`, which are all writes.
  virtual void enqueue(int step, const std::vector<FlagOperation>& signals) = 0;
  virtual bool is_done(int step) = 0;
};

class HostDriver {
 public:
  /// `addresses` may be without the call's arguments, since exchanges touch only the workspace.
  HostDriver(Team& team, Backend& backend, const Addresses& addresses, const Wiring& wiring);

  /// Returns once all steps are enqueued and all exchanges are done. The spans are by the host's clock, from the call.
  /// A start stops before the first exchange, so that no message is under way between calls.
  void run(StepQueue& queue, Timeline* timeline, Part part = Part::whole);

 private:
  /// Where one of the two queues stands.
  struct Cursor {
    int step = -1;
    /// How many of the flag operations before the step are done.
    std::size_t operation = 0;
    bool started = false;
  };

  void move_on(Cursor& cursor, bool of_exchanges) const;
  bool may_start(Cursor& cursor, StepQueue& queue);
  bool advance_kernels(StepQueue& queue);
  bool advance_exchanges(StepQueue& queue);
  std::string wait() const;
  void note(double StepSpan::*end, int step);

  Watchdog& watchdog_;
  detail::Communicator& communicator_;
  const Program& program_;
  /// The board is null if the program has no signals.
  const SignalBoard* board_;
  /// The stamp is `kNoPlan` if the program waits for no other rank, so that its runs stay out of the call log.
  Stamp stamp_;
  /// The flag operations before and after each step.
  std::vector<std::vector<FlagOperation>> before_;
  std::vector<std::vector<FlagOperation>> after_;
  MpiExchanges exchanges_;

  // The rest describes the execution that is running.
  Cursor kernels_;
  Cursor messages_;
  int last_enqueued_ = 0;
  Timeline* timeline_ = nullptr;
  Watchdog::Clock::time_point start_;
};

}  // namespace wefft
