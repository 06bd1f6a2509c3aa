// One job that loses its last rank. failure_test.cpp runs it, and so can you:
//
//   WEFFT_LAUNCH_SURVIVE=1 tests/launch 4 failure_job cpu|gpu TRANSPORT killed|stalled|absent
//
// A stalled rank stops executing, and an absent one never comes to make a plan. Each other rank says whether it passed.
// None calls MPI_Finalize, which would wait for the lost one.
#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <optional>
#include <thread>

#include "planner/names.hpp"
#include "runtime/state.hpp"
#include "tests/runtime/common.hpp"
#include "tests/runtime/mpi/callers_stream.hpp"
#include "tests/runtime/mpi/transports.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

constexpr double kGraceSeconds = 5;
constexpr int kQueuedExecutions = 6;
constexpr unsigned kLongestLifeSeconds = 120;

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
  FailingJob(Device device, Transport transport, std::string fault)
      : fault_(std::move(fault)), timeout_seconds_(device == Device::gpu ? 1 : 0.3) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
    const bool is_mixed = transport == Transport::peer_and_nccl || transport == Transport::peer_and_mpi;
    const auto log = [this](const std::string& reason) {
      const std::lock_guard lock(log_mutex_);
      log_.push_back(reason);
    };
    context_ = Context::mpi(MPI_COMM_WORLD, device, {.machine = is_mixed ? even_nodes(ranks_) : "", .log = log});
    problem_ = uneven_slabs(ranks_);
    options_ = in_chunks(transport, is_mixed ? 3 : 1);
    plan_.emplace(*context_, problem_, options_);
    expect_transport(*plan_, transport);
    expect_right(*context_, *plan_, problem_);
    trial_.emplace(*context_, *plan_, problem_, Direction::forward);
  }

  void run() {
    Team& team = detail::Access::state(*context_)->team;
    const Meeting before(team);
    const Meeting after(team);
    before.attend(ranks_);
    if (rank_ < ranks_ - 1) {
      team.watchdog().set_timeout(std::chrono::duration<double>(timeout_seconds_));
      survive();
    } else if (fault_ == "killed") {
      std::raise(SIGKILL);
    }
    // No process ends before all have their verdicts, since that could release the others.
    after.attend(fault_ == "killed" ? ranks_ - 1 : ranks_);
    // The lost rank's own context may not have failed, and would then wait for the others as it closes NCCL.
    if (rank_ == ranks_ - 1) _exit(0);
  }

 private:
  void survive() {
    const CallersStream stream(*context_);
    const double released = seconds_for([&] { EXPECT_TRUE(throws<LinkError>([&] { wait_for_all(stream); })); });
    EXPECT_LE(released, timeout_seconds_ + kGraceSeconds);
    const double refused = seconds_for([&] { expect_later_calls_to_fail(stream); });
    const double destroyed = seconds_for([&] {
      plan_.reset();
      trial_.reset();
      context_.reset();
    });
    EXPECT_LE(refused + destroyed, kGraceSeconds);

    const std::lock_guard lock(log_mutex_);
    EXPECT_EQ(log_.size(), 1U);
    const std::string log = fmt::format("{}", fmt::join(log_, "; "));
    const char* wanted = fault_ == "absent" ? "waited .* to make the same .*plan"
                                            : R"(in (forward|backward) step [0-9]+ \(.+\) for .*ranks? [0-9])";
    EXPECT_TRUE(testing::internal::RE::PartialMatch(log, wanted)) << "the log does not match " << wanted;
    fmt::print("rank {} {}: time-out {} s, released after {:.2f} s, later calls {:.2f} s, teardown {:.2f} s; log: {}\n",
               rank_, testing::Test::HasFailure() ? "FAILED" : "passed", timeout_seconds_, released, refused, destroyed,
               log);
    std::fflush(stdout);
  }

  void wait_for_all(const CallersStream& stream) {
    if (fault_ == "absent") {
      const Plan never(*context_, problem_, options_);
      return;
    }
    for (int execution = 0; execution < kQueuedExecutions; ++execution) trial_->run(*plan_, stream.get());
    stream.wait();
    context_->check();
  }

  void expect_later_calls_to_fail(const CallersStream& stream) {
    const auto fails = [](const auto& call) { return throws<LinkError>(call, {"the context has failed"}); };
    EXPECT_TRUE(fails([&] { trial_->run(*plan_, stream.get()); }));
    EXPECT_TRUE(fails([&] { Plan(*context_, problem_, options_); }));
    EXPECT_TRUE(fails([&] { Workspace(*context_, 1024); }));
    EXPECT_TRUE(fails([&] { context_->synchronize(); }));
    EXPECT_TRUE(fails([&] { context_->check(); }));
    EXPECT_TRUE(fails([&] { trial_->result(); }));
  }

  std::string fault_;
  double timeout_seconds_;
  int rank_ = 0;
  int ranks_ = 0;
  std::mutex log_mutex_;
  std::vector<std::string> log_;
  Problem problem_;
  PlanOptions options_;
  std::optional<Context> context_;
  std::optional<Plan> plan_;
  std::optional<Trial> trial_;
};

}  // namespace
}  // namespace wefft::test

int main(int argc, char** argv) {
  using namespace wefft;
  alarm(test::kLongestLifeSeconds);
  test::initialize_tests(argc, argv);
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 3 || (words[0] != "cpu" && words[0] != "gpu") ||
      (words[2] != "killed" && words[2] != "stalled" && words[2] != "absent")) {
    std::fputs("usage: failure_job cpu|gpu TRANSPORT killed|stalled|absent\n", stderr);
    return 2;
  }
  if (words[0] == "gpu") select_gpu();
  MPI_Init(&argc, &argv);
  fmt::print("process {}\n", getpid());
  std::fflush(stdout);
  try {
    test::FailingJob(words[0] == "gpu" ? Device::gpu : Device::cpu, parse_name<Transport>(words[1]), words[2]).run();
  } catch (const std::exception& error) {
    fmt::print(stderr, "FAILED: {}\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return testing::Test::HasFailure() ? 1 : 0;
}
