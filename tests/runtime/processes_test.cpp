// Contexts that start from an all-gather. Threads stand in for the processes.
#include <barrier>
#include <filesystem>
#include <thread>

#include "runtime/team/sockets.hpp"
#include "runtime/team/tcp_communicator.hpp"
#include "runtime/team/team.hpp"
#include "tests/runtime/common.hpp"
#include "tests/support/threads.hpp"

namespace wefft::test {
namespace {

TEST(TcpTeams, HaveCollectivesAtAnySize) {
  for (int size : {1, 2, 3, 5, 8}) {
    on_threads(size, [size](int rank, const AllGather& all_gather) {
      Team team(make_tcp_communicator(rank, size, all_gather), {});
      EXPECT_EQ(team.minimum(100 - rank), 101 - size);
      const std::vector<std::int64_t> numbers = team.gather(Index{7} * rank);
      const std::vector<std::string> texts =
          team.gather_texts(std::string(std::size_t{300'000} * rank, char('a' + rank)));
      for (int other = 0; other < size; ++other) {
        EXPECT_EQ(numbers[other], 7 * other);
        EXPECT_TRUE(texts[other] == std::string(std::size_t{300'000} * other, char('a' + other)));
      }
    });
  }
}

TEST(TcpTeams, TellWhenARankHasGone) {
  on_threads(2, [](int rank, const AllGather& all_gather) {
    Team team(make_tcp_communicator(rank, 2, all_gather), {.log = [](const std::string&) {}});
    team.barrier();
    if (rank == 1) return;
    EXPECT_TRUE(throws<LinkError>([&] { team.barrier(); }, {"rank 1 has died or left"}));
  });
}

TEST(TcpTeams, TellWhenARankGoesBeforeItsFirstMessage) {
  const auto open_files = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  const auto before = open_files();
  std::barrier has_sent(2);
  on_threads(2, [&](int rank, const AllGather& all_gather) {
    std::unique_ptr<detail::Communicator> communicator = make_tcp_communicator(rank, 2, all_gather);
    if (rank == 1) return has_sent.arrive_and_wait();
    std::int64_t number = 0;
    const std::unique_ptr<detail::Request> first = communicator->minimum(number);
    EXPECT_FALSE(first->is_done());
    has_sent.arrive_and_wait();
    const auto wait = [&] {
      while (!first->is_done()) std::this_thread::yield();
    };
    EXPECT_TRUE(throws<LinkError>(wait, {"rank 1 has died or left"}));
    Team team(std::move(communicator), {.log = [](const std::string&) {}});
    EXPECT_TRUE(throws<LinkError>([&] { team.barrier(); }, {"rank 1 has died or left"}));
  });
  EXPECT_EQ(open_files(), before);
}

TEST(TcpTeams, RefuseRanksOutOfOrder) {
  on_threads(2, [](int rank, const AllGather& all_gather) {
    EXPECT_TRUE(throws<BadRequest>([&] { Context::processes(1 - rank, 2, all_gather); }, {"entry 0", "from rank 1"}));
  });
}

TEST(Listeners, TakeOnlyThoseWithTheSecret) {
  Listener listener(true);
  Endpoint guessed = listener.endpoint();
  ++guessed.secret[0];
  const Socket stranger = connect_to(guessed, true, 1, std::chrono::seconds(2));
  const Socket rank = connect_to(listener.endpoint(), true, 2, std::chrono::seconds(2));
  std::optional<std::pair<int, Socket>> accepted;
  while (!accepted) accepted = listener.accept();
  EXPECT_EQ(accepted->first, 2);
  EXPECT_FALSE(listener.accept());
}

TEST(ContextsOfProcesses, TransformOverPeersAndMessages) {
  skip_without(Device::cpu);
  on_threads(3, [](int rank, const AllGather& all_gather) {
    const Context context =
        Context::processes(rank, 3, all_gather, Device::cpu, {.machine = R"({"ranks_per_node": 2})"});
    EXPECT_NE(context.describe().find("3 ranks over TCP"), std::string::npos);
    expect_right(context, {.shape = {12, 10, 6}, .kind = r2c});
  });
}

}  // namespace
}  // namespace wefft::test
