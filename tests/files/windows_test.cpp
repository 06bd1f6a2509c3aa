// Windows of a few elements, so that their ends fall everywhere in the blocks.
#include "runtime/files/windows.hpp"

#include <array>
#include <cstring>
#include <numeric>

#include "runtime/team/tcp_communicator.hpp"
#include "tests/files/numbered.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/random.hpp"
#include "tests/support/threads.hpp"

namespace wefft::test {
namespace {

template <class List>
List shuffled_list(List list, Random& random) {
  random.shuffle(list);
  return list;
}

// An array of three dimensions on a grid of ranks. Each block has its own order and gaps.
struct SplitArray {
  explicit SplitArray(Random& random)
      : whole{{random.between(1, 3), random.between(1, 9), random.between(1, 9)},
              shuffled_list(natural_order(3), random),
              random.pick({2, 8, 16})},
        expected(numbered_whole(whole)) {
    const int rows = random.between(1, 3);
    const int columns = random.between(1, 2);
    // As in a sphere, the whole array may have dimension 1 in another order.
    Extents places(whole.shape[1]);
    std::iota(places.begin(), places.end(), 0);
    const bool is_listed = random.one_in(3);
    if (is_listed) places = shuffled_list(places, random);
    for (int rank = 0; rank < rows * columns; ++rank) {
      const Box box = block_of(whole.shape, {{}, {rows, columns}, {columns, 1}}, rank);
      Extents room = box.extent;
      for (Index& length : room) length += random.between(0, 1);
      RankBlock& block = blocks.emplace_back();
      block.points = {.box = box, .offset = 1, .strides = dense_strides(room, shuffled_list(natural_order(3), random))};
      std::string& own = contents.emplace_back((product(room) + 1) * whole.element_bytes, kGap);
      for (Index row = box.lower[1]; row < box.lower[1] + box.extent[1]; ++row) {
        if (is_listed) block.places.push_back({places[row]});
        Piece points = block.points.part({{0, row, box.lower[2]}, {box.extent[0], 1, box.extent[2]}});
        points.box.lower[1] = places[row];
        const std::string numbered = numbered_block(points, whole.shape, whole.element_bytes, std::ssize(own));
        for (std::size_t byte = 0; byte < own.size(); ++byte)
          own[byte] = own[byte] == kGap ? numbered[byte] : own[byte];
      }
    }
  }

  // Takes the blocks of these ranks to the whole array and back.
  void expect_round_trip(Team& team, const std::vector<int>& ranks, const Windows& windows,
                         std::string& collected) const {
    std::vector<std::string> memory;
    std::vector<RankBlock> own;
    for (int rank : ranks) memory.push_back(contents[rank]);
    for (int local = 0; local < count(ranks); ++local)
      own.emplace_back(blocks[ranks[local]]).memory = reinterpret_cast<std::byte*>(memory[local].data());
    collect_windows(team, whole, own, windows, [&](ElementRange range, std::span<std::byte> window) {
      EXPECT_LE(std::ssize(window), windows.bytes);
      EXPECT_GE(range.begin, windows.bounds[team.rank()]);
      EXPECT_LE(range.end, windows.bounds[team.rank() + 1]);
      std::memcpy(&collected[range.begin * whole.element_bytes], window.data(), window.size());
    });
    for (std::string& block : memory) std::ranges::fill(block, kGap);
    distribute_windows(team, whole, own, windows, [&](ElementRange range, std::span<std::byte> window) {
      std::memcpy(window.data(), &expected[range.begin * whole.element_bytes], window.size());
    });
    for (int local = 0; local < count(ranks); ++local) EXPECT_TRUE(memory[local] == contents[ranks[local]]);
  }

  WholeArray whole;
  std::string expected;
  std::vector<RankBlock> blocks;
  std::vector<std::string> contents;
};

TEST(FileWindows, TileAnyBlocksOfOneProcess) {
  for (int seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const SplitArray split(random);
    const Windows windows{{-random.between(0, 5), 1000}, random.between(1, 40) * split.whole.element_bytes};
    Team alone(nullptr, {});
    std::string collected(split.expected.size(), kGap);
    split.expect_round_trip(alone, natural_order(count(split.blocks)), windows, collected);
    EXPECT_TRUE(collected == split.expected);
  }
}

TEST(FileWindows, TileAnyBlocksOfSeveralProcesses) {
  for (int seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const SplitArray split(random);
    const int processes = count(split.blocks);
    const Index points = product(split.whole.shape);
    Windows windows{{0, points}, random.between(5, 40) * split.whole.element_bytes};
    while (count(windows.bounds) <= processes) windows.bounds.push_back(random.between(0, static_cast<int>(points)));
    std::ranges::sort(windows.bounds);
    std::string collected(split.expected.size(), kGap);
    on_threads(processes, [&](int rank, const AllGather& all_gather) {
      Team team(make_tcp_communicator(rank, processes, all_gather), {});
      split.expect_round_trip(team, {rank}, windows, collected);
    });
    EXPECT_TRUE(collected == split.expected);
  }
}

TEST(FileWindows, GiveAllProcessesTheErrorOfOne) {
  on_threads(3, [](int rank, const AllGather& all_gather) {
    Team team(make_tcp_communicator(rank, 3, all_gather), {});
    std::array<std::byte, 20> memory{};
    const WholeArray whole{{10, 3}, {0, 1}, 2};
    const std::vector<RankBlock> column{{memory.data(), kNoGpu, {.box = {{0, rank}, {10, 1}}, .strides = {1, 1}}}};
    const auto fail_midway = [](ElementRange range, std::span<std::byte>) {
      if (range.begin == 14) throw DeviceError("the disk is full");
    };
    for (const auto move : {collect_windows, distribute_windows}) {
      EXPECT_TRUE(throws<DeviceError>(
          [&] {
            move(team, whole, column, {{0, 10, 20, 30}, 4}, fail_midway);
          },
          {"on rank 1: the disk is full"}));
    }
    EXPECT_EQ(team.maximum(rank), 2);
  });
}

}  // namespace
}  // namespace wefft::test
