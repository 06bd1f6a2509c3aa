// One job whose last rank does something wrong. failure_test.cpp runs it, and so can you:
//
//   WEFFT_LAUNCH_SURVIVE=1 tests/launch 4 failure_job cpu|gpu TRANSPORT FAULT [replayed]
//
// `kFaults` lists the faults. With `replayed`, the ranks launch graphs of their own in place of calls. Each other rank
// says whether it passed. Unless the fault is to call MPI_Finalize, none does, since that would wait for the lost one.
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <optional>
#include <thread>

#include "planner/problem/links.hpp"
#include "planner/problem/names.hpp"
#include "runtime/plan/state.hpp"
#include "tests/runtime/common.hpp"
#include "tests/runtime/mpi/callers_stream.hpp"
#include "tests/runtime/mpi/transports.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

constexpr double kGraceSeconds = 5;
constexpr int kQueuedExecutions = 6;
constexpr unsigned kLongestLifeSeconds = 120;

struct Fault {
  std::string_view name;
  /// Only the time-out can show it. For the others the time-out stays at its default, which outlasts the job.
  bool takes_time_out;
  /// What each other rank's log must match.
  const char* log;
};

constexpr const char* kDifferentCalls = "have made different calls";
constexpr const char* kLeft = "rank [0-9]+ has left without making this call";
constexpr Fault kFaults[] = {
    {"killed", false, "rank [0-9]+ has died"},
    {"stalled", true, R"(in (forward|backward) step [0-9]+ \(.+\) for .*ranks? [0-9])"},
    {"absent", true, "waited .* to make the same .*plan"},
    {"closed", false, kLeft},
    {"finalized", false, kLeft},
    {"interrupted", false, "was interrupted while it waited"},
    {"other-plan", false, kDifferentCalls},
    {"other-direction", false, kDifferentCalls},
    {"planning", false, kDifferentCalls},
};

template <class Work>
double seconds_for(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// A barrier that needs neither MPI nor a context, and serves once.
class Meeting {
 public:
  explicit Meeting(Team& team) : arrived_(team.share_memory(Groups(), sizeof(int))) {}

  void attend(int ranks) const {
    const std::atomic_ref arrived(*reinterpret_cast<int*>(arrived_.get()));
    for (++arrived; arrived < ranks;) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

 private:
  Memory arrived_;
};

class FailingJob {
 public:
  FailingJob(Device device, Transport transport, const Fault& fault, bool replays)
      : fault_(fault),
        timeout_seconds_(!fault.takes_time_out   ? 0
                         : device == Device::gpu ? 1
                                                 : 0.3) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
    const bool is_mixed = transport == Transport::peer_and_nccl || transport == Transport::peer_and_mpi;
    const auto log = [this](const std::string& reason) {
      const std::lock_guard lock(log_mutex_);
      log_.push_back(reason);
    };
    // Without peers the ranks are on nodes of their own, so that they share no memory through which to fail.
    const char* apart = transport == Transport::peer ? "" : R"({"ranks_per_node": 1})";
    context_ = Context::mpi(MPI_COMM_WORLD, device,
                            {.machine = is_mixed ? even_nodes(ranks_) : apart, .log = log, .interrupted = [this] {
                               return is_interrupted_;
                             }});
    problem_ = uneven_slabs(ranks_);
    // Every message then has the same size in both directions, and nothing but its stamp tells it apart.
    if (fault.name == "other-direction") problem_.shape = {2 * ranks_, 2 * ranks_, 6};
    options_ = in_chunks(transport, is_mixed ? 3 : 1);
    plan_.emplace(*context_, problem_, options_);
    expect_transport(*plan_, transport);
    expect_right(*context_, *plan_, problem_);
    if (fault.name == "other-plan") twin_.emplace(*context_, problem_, options_);
    const bool is_reversed = is_culprit() && fault.name == "other-direction";
    trial_.emplace(*context_, *plan_, problem_, is_reversed ? Direction::backward : Direction::forward);
    stream_.emplace(*context_);
    launch_ = [this] { trial_->run(is_culprit() && twin_ ? *twin_ : *plan_, stream_->get()); };
    if (replays) launch_ = stream_->capture(launch_);
    // Numbers in the target, which a failed call must not leave there.
    if (!fault.name.starts_with("other")) launch_();
    stream_->wait();
  }

  void run() {
    Team& team = detail::Access::state(*context_)->team;
    const Meeting before(team);
    const Meeting after(team);
    before.attend(ranks_);
    if (is_culprit()) {
      misbehave([&] { after.attend(ranks_); });
    } else {
      if (fault_.takes_time_out) team.watchdog().set_timeout(std::chrono::duration<double>(timeout_seconds_));
      survive();
    }
    // No process ends before all have their verdicts, since that could release the others.
    after.attend(ranks_);
    // The lost rank's own context may not have failed, and would then wait for the others as it closes NCCL.
    if (is_culprit()) _exit(0);
  }

 private:
  bool is_culprit() const { return rank_ == ranks_ - 1; }

  void misbehave(const std::function<void()>& all_survivors) {
    if (fault_.name == "killed") {
      // A worker that it has forked outlives it.
      if (fork() == 0) {
        alarm(kLongestLifeSeconds);
        all_survivors();
        _exit(0);
      }
      std::raise(SIGKILL);
    }
    if (fault_.name == "closed") context_->close();
    if (fault_.name == "finalized") MPI_Finalize();
    if (fault_.name == "planning") {
      EXPECT_TRUE(throws<LinkError>([&] { Plan(*context_, problem_, options_); }));
    }
    if (fault_.name.starts_with("other")) {
      EXPECT_TRUE(throws<LinkError>([&] { wait_for_all(); }));
    }
  }

  void survive() {
    is_interrupted_ = fault_.name == "interrupted" && rank_ == 0;
    const double released = seconds_for([&] { EXPECT_TRUE(throws<LinkError>([&] { wait_for_all(); })); });
    EXPECT_LE(released, timeout_seconds_ + kGraceSeconds);
    expect_no_result();
    const double refused = seconds_for([&] { expect_later_calls_to_fail(); });
    const double destroyed = seconds_for([&] {
      launch_ = {};
      plan_.reset();
      twin_.reset();
      trial_.reset();
      context_.reset();
    });
    EXPECT_LE(refused + destroyed, kGraceSeconds);

    std::unique_lock lock(log_mutex_);
    EXPECT_EQ(log_.size(), 1U);
    const std::string log = fmt::format("{}", fmt::join(log_, "; "));
    lock.unlock();
    EXPECT_TRUE(testing::internal::RE::PartialMatch(log, fault_.log)) << "the log does not match " << fault_.log;
    fmt::print("rank {} {}: time-out {} s, released after {:.2f} s, later calls {:.2f} s, teardown {:.2f} s; log: {}\n",
               rank_, testing::Test::HasFailure() ? "FAILED" : "passed", timeout_seconds_, released, refused, destroyed,
               log);
    std::fflush(stdout);
    if (fault_.name == "finalized") MPI_Finalize();
  }

  void wait_for_all() {
    if (fault_.name == "absent") {
      const Plan never(*context_, problem_, options_);
      return;
    }
    for (int execution = 0; execution < kQueuedExecutions; ++execution, has_enqueued_ = true) launch_();
    if (is_interrupted_) context_->synchronize();
    stream_->wait();
    context_->check();
  }

  // A call that returned, and whose stream then ends well, must have left nothing but NaN.
  void expect_no_result() {
    if (!has_enqueued_ || sends_over_mpi(options_.transport) || !context_->on_gpu()) return;
    const std::vector<double> values = stream_->read(trial_->target().data(), trial_->target().bytes());
    EXPECT_FALSE(values.empty());
    EXPECT_TRUE(std::ranges::all_of(values, [](double value) { return std::isnan(value); }));
  }

  void expect_later_calls_to_fail() {
    const auto fails = [](const auto& call) { return throws<LinkError>(call, {"the context has failed"}); };
    EXPECT_TRUE(fails([&] { trial_->run(*plan_, stream_->get()); }));
    EXPECT_TRUE(fails([&] { Plan(*context_, problem_, options_); }));
    EXPECT_TRUE(fails([&] { Workspace(*context_, 1024); }));
    EXPECT_TRUE(fails([&] { context_->synchronize(); }));
    EXPECT_TRUE(fails([&] { context_->check(); }));
    EXPECT_TRUE(fails([&] { trial_->result(); }));
  }

  Fault fault_;
  double timeout_seconds_;
  int rank_ = 0;
  int ranks_ = 0;
  bool is_interrupted_ = false;
  bool has_enqueued_ = false;
  std::mutex log_mutex_;
  std::vector<std::string> log_;
  Problem problem_;
  PlanOptions options_;
  std::optional<Context> context_;
  std::optional<Plan> plan_;
  std::optional<Plan> twin_;
  std::optional<Trial> trial_;
  std::optional<CallersStream> stream_;
  std::function<void()> launch_;
};

}  // namespace
}  // namespace wefft::test

int main(int argc, char** argv) {
  using namespace wefft;
  alarm(test::kLongestLifeSeconds);
  test::initialize_tests(argc, argv);
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto* fault = std::ranges::find(test::kFaults, words.size() > 2 ? words[2] : "", &test::Fault::name);
  const bool replays = words.size() == 4 && words[3] == "replayed";
  if (fault == std::end(test::kFaults) || (words[0] != "cpu" && words[0] != "gpu") ||
      words.size() != (replays ? 4 : 3)) {
    std::fputs("usage: failure_job cpu|gpu TRANSPORT FAULT [replayed]\n", stderr);
    return 2;
  }
  if (words[0] == "gpu") select_gpu();
  MPI_Init(&argc, &argv);
  fmt::print("process {}\n", getpid());
  std::fflush(stdout);
  try {
    test::FailingJob(words[0] == "gpu" ? Device::gpu : Device::cpu, parse_name<Transport>(words[1]), *fault, replays)
        .run();
  } catch (const std::exception& error) {
    fmt::print(stderr, "FAILED: {}\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return testing::Test::HasFailure() ? 1 : 0;
}
