// Executions are ordered by the caller's streams alone.
#include "tests/runtime/common.hpp"
#include "tests/runtime/cuda/cuda_tools.hpp"

namespace wefft::test {
namespace {

// A slow producer feeds each execution, and a consumer files each result in the next slot of a log.
class StreamOrderTrial {
 public:
  static constexpr int kRounds = 300;
  static constexpr int kInputs = 3;

  StreamOrderTrial(const Context& context, Plan& plan, const Problem& problem)
      : plan_(plan), working_(context, plan, problem, Direction::forward), log_(context, log_bytes(context.size())) {
    for (int seed = 0; seed < kInputs; ++seed) {
      Trial& known = known_.emplace_back(context, plan, problem, Direction::forward, seed);
      known.run(plan);
      known.expect_right();
    }
  }

  /// There is one stream for each rank; they may all be the same.
  void run_without_waiting(const std::vector<cudaStream_t>& streams) {
    const int ranks = static_cast<int>(streams.size());
    std::vector<Arguments> arguments = working_.arguments();
    for (int round = 0; round < kRounds; ++round) {
      delay(streams[round % ranks]);
      GuardedArray& input = known_[round % kInputs].source();
      for (int rank = 0; rank < ranks; ++rank) {
        copy_on(streams[rank], working_.source().data(rank), input.data(rank), input.bytes(rank));
        arguments[rank].stream = streams[rank];
      }
      plan_.execute(Direction::forward, arguments);
      for (int rank = 0; rank < ranks; ++rank) {
        const std::size_t bytes = working_.target().bytes(rank);
        copy_on(streams[rank], static_cast<std::byte*>(log_.data(rank)) + round * bytes, arguments[rank].target, bytes);
      }
    }
  }

  void expect_every_round_right() {
    std::vector<std::vector<Bytes>> results;
    for (Trial& known : known_) results.push_back(known.target().contents());
    const std::vector<Bytes> log = log_.contents();
    for (std::size_t rank = 0; rank < log.size(); ++rank) {
      for (int round = 0; round < kRounds; ++round) {
        const Bytes& right = results[round % kInputs][rank];
        ASSERT_TRUE(std::equal(right.begin(), right.end(), log[rank].data() + round * right.size()))
            << "round " << round << " on rank " << rank;
      }
    }
  }

 private:
  std::vector<std::size_t> log_bytes(int ranks) {
    std::vector<std::size_t> bytes(ranks);
    for (int rank = 0; rank < ranks; ++rank) bytes[rank] = kRounds * working_.target().bytes(rank);
    return bytes;
  }

  Plan& plan_;
  Trial working_;
  GuardedArray log_;
  std::vector<Trial> known_;
};

class Streams : public BackendTest {
 protected:
  static Context four_ranks_on_one_card() { return Context::local({0, 0, 0, 0}); }
  /// Large enough for two executions to overlap if nothing orders them.
  static Problem medium_pencils() { return {.shape = {64, 48, 40}, .decomposition = {2, 2}}; }

  static void expect_right_on_two_streams(const Context& context, Plan& first, Plan& second) {
    const OwnedStream streams[] = {make_stream(), make_stream()};
    Trial trials[] = {{context, first, medium_pencils(), Direction::forward, 1},
                      {context, second, medium_pencils(), Direction::forward, 2}};
    for (int round = 0; round < 5; ++round) {
      for (Trial& trial : trials) trial.reset();
      start_together(streams[0].get(), streams[1].get());
      trials[0].run(first, streams[0].get());
      trials[1].run(second, streams[1].get());
      for (const Trial& trial : trials) trial.expect_right();
    }
  }

 private:
  static void start_together(cudaStream_t a, cudaStream_t b) {
    cudaEvent_t gate = nullptr;
    check_cuda(cudaEventCreateWithFlags(&gate, cudaEventDisableTiming));
    delay(a);
    check_cuda(cudaEventRecord(gate, a));
    check_cuda(cudaStreamWaitEvent(b, gate));
    check_cuda(cudaEventDestroy(gate));
  }
};
WEFFT_TEST_ON(kEachGpuEngine, Streams);

TEST_P(Streams, OneOrdersProducerTransformAndConsumer) {
  const Context context = four_ranks_on_one_card();
  Plan plan(context, uneven_pencils(), options());
  const OwnedStream stream = make_stream();
  StreamOrderTrial trial(context, plan, uneven_pencils());
  trial.run_without_waiting(std::vector<cudaStream_t>(4, stream.get()));
  trial.expect_every_round_right();
}

TEST_P(Streams, EachRankMayHaveItsOwn) {
  const Context context = four_ranks_on_one_card();
  Plan plan(context, uneven_pencils(), options());
  const OwnedStream streams[] = {make_stream(), make_stream(), make_stream(), make_stream()};
  StreamOrderTrial trial(context, plan, uneven_pencils());
  trial.run_without_waiting({streams[0].get(), streams[1].get(), streams[2].get(), streams[3].get()});
  trial.expect_every_round_right();
}

TEST_P(Streams, OnePlanOnTwoIsSerialised) {
  const Context context = four_ranks_on_one_card();
  Plan plan(context, medium_pencils(), options());
  expect_right_on_two_streams(context, plan, plan);
}

TEST_P(Streams, ASharedWorkspaceSerialisesTwoPlans) {
  const Context context = four_ranks_on_one_card();
  Plan first(context, medium_pencils(), options());
  Plan second(context, medium_pencils(), {.engine = GetParam().engine, .workspace = first.workspace()});
  expect_right_on_two_streams(context, first, second);
}

// With one card this can only show that no call leaves an error behind.
TEST_P(Streams, NoCallChangesTheCurrentDevice) {
  const int callers = gpu_count() - 1;
  check_cuda(cudaSetDevice(callers));
  cudaGetLastError();
  const auto expect_unchanged_by = [&](const char* call) {
    int current = -1;
    check_cuda(cudaGetDevice(&current));
    EXPECT_EQ(current, callers) << "after " << call;
    EXPECT_EQ(cudaGetLastError(), cudaSuccess) << "after " << call;
  };
  {
    const Context context = four_ranks_on_one_card();
    expect_unchanged_by("making a context");
    Plan plan(context, uneven_pencils(), options());
    expect_unchanged_by("planning");
    expect_right(context, plan, uneven_pencils());
    expect_unchanged_by("allocating, copying and executing");
    context.synchronize();
    expect_unchanged_by("waiting");
  }
  expect_unchanged_by("teardown");
  check_cuda(cudaSetDevice(0));
}

}  // namespace
}  // namespace wefft::test
