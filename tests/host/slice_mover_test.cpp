// The CPU back end copies at once, so only these links show a missing wait without a GPU.
#include "runtime/streaming/slice_mover.hpp"

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace wefft {
namespace {

constexpr Index kMiB = Index{1} << 20;

// A GPU may do a copy at any time from the call to the wait that covers it.
enum class Timing { earliest, latest };

class QueuedLink : public Link {
 public:
  QueuedLink(Timing timing, std::atomic<int>& copies_until_failure)
      : timing_(timing), copies_until_failure_(copies_until_failure) {}

  Stream stream() const override { return nullptr; }
  void copy(const StridedCopy& copy) override {
    if (--copies_until_failure_ == 0) throw std::runtime_error("the link failed");
    queue_.push_back(copy);
    if (timing_ == Timing::earliest) work_until(queue_.size());
  }
  std::byte* staging(std::size_t bytes) override { return at_once_->staging(bytes); }
  std::byte* device_staging(std::size_t bytes) override { return at_once_->device_staging(bytes); }
  void set_mark(int mark) override { marks_.at(mark) = queue_.size(); }
  void wait(int mark) override { work_until(marks_.at(mark)); }

 private:
  void work_until(std::size_t end) {
    for (; done_ < end; ++done_) at_once_->copy(queue_[done_]);
  }

  Timing timing_;
  std::atomic<int>& copies_until_failure_;
  std::unique_ptr<Link> at_once_ = make_link(-1);
  std::vector<StridedCopy> queue_;
  std::size_t done_ = 0;
  std::array<std::size_t, kMarks> marks_{};
};

using Words = std::vector<std::uint32_t>;
constexpr Index kWordBytes = sizeof(Words::value_type);

std::byte* bytes_of(Words& words) { return reinterpret_cast<std::byte*>(words.data()); }

// Takes the starts of an array's rows into a dense slice, and from there into an array of zeros.
void expect_round_trip(SliceMover& mover, Index rows, Index width) {
  SCOPED_TRACE(testing::Message() << rows << " rows of " << width << " words");
  const Index pitch = width + 3;
  const Index run = width * kWordBytes;
  Words array(rows * pitch);
  std::iota(array.begin(), array.end(), 1);
  Words expected_slice(rows * width);
  Words expected_back(array.size());
  for (Index row = 0; row < rows; ++row) {
    std::memcpy(&expected_slice[row * width], &array[row * pitch], run);
    std::memcpy(&expected_back[row * pitch], &array[row * pitch], run);
  }

  Words slice(expected_slice.size());
  mover.upload_staged({bytes_of(slice), bytes_of(array), run, {{rows, pitch * kWordBytes, run}}});
  EXPECT_TRUE(slice == expected_slice);
  Words back(array.size());
  mover.download_staged({bytes_of(back), bytes_of(expected_slice), run, {{rows, run, pitch * kWordBytes}}});
  EXPECT_TRUE(back == expected_back);
}

class Staging : public testing::Test {
 protected:
  SliceMover make_mover(Timing timing, int threads, Index most_bytes) {
    return {[&] { return std::make_unique<QueuedLink>(timing, copies_until_failure); }, threads, most_bytes};
  }

  std::atomic<int> copies_until_failure = 0;
};

TEST_F(Staging, MovesEveryByteWheneverTheLinkCopies) {
  for (const Timing timing : {Timing::earliest, Timing::latest}) {
    for (const int threads : {1, 3}) {
      SCOPED_TRACE(testing::Message() << threads << " threads, timing " << static_cast<int>(timing));
      SliceMover mover = make_mover(timing, threads, 16 * kMiB);
      expect_round_trip(mover, 3001, 1237);
      expect_round_trip(mover, 5, 7);
      // The first copy takes just two buffers, and the second has rows that are longer than one.
      expect_round_trip(mover, 1024, 1024);
      expect_round_trip(mover, 3, kMiB + 1);
    }
  }
}

TEST(UncachedCopy, WritesJustItsBytesAtAnyAlignment) {
  std::vector<std::byte> source(9000);
  for (std::size_t place = 0; place < source.size(); ++place) source[place] = static_cast<std::byte>(1 + place % 251);
  for (std::size_t start = 0; start < 64; ++start) {
    for (const std::size_t bytes : {0, 4095, 4096, 4097, 8255}) {
      std::vector<std::byte> target(source.size());
      std::vector<std::byte> expected(source.size());
      const auto length = static_cast<Index>(bytes);
      StridedCopy{&target[start], &source[3], length + 1}.gather(0, length, &target[start]);
      std::memcpy(&expected[start], &source[3], bytes);
      EXPECT_TRUE(target == expected) << bytes << " bytes at " << start;
    }
  }
}

TEST_F(Staging, FillsItsBuffersWithTheLargestOfSmallSlices) {
  SliceMover mover = make_mover(Timing::latest, 3, 35 * kWordBytes);
  expect_round_trip(mover, 5, 7);
}

TEST_F(Staging, ThrowsAThreadsFailureOnce) {
  SliceMover mover = make_mover(Timing::earliest, 3, 8 * kMiB);
  Words array(8 * kMiB / kWordBytes);
  Words slice(array.size());
  for (const auto move : {&SliceMover::upload_staged, &SliceMover::download_staged}) {
    copies_until_failure = 3;
    EXPECT_THROW((mover.*move)({bytes_of(slice), bytes_of(array), 8 * kMiB}), std::runtime_error);
    expect_round_trip(mover, 1500, 1237);
  }
}

}  // namespace
}  // namespace wefft
