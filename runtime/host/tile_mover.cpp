#include "runtime/host/tile_mover.hpp"

#include <algorithm>
#include <cstring>
#include <system_error>

namespace wefft {
namespace {

// Small enough that the link seldom waits for the first of a tile, and large enough to share among threads.
constexpr Index kChunkBytes = Index{8} << 20;
constexpr Index kLeastBytesPerThread = Index{256} << 10;

class HostLink : public Link {
 public:
  Stream stream() const override { return nullptr; }
  void copy(const StridedCopy& copy) override {
    copy.for_each_run(0, copy.runs(),
                      [&](std::byte* to, const std::byte* from) { std::memcpy(to, from, copy.run_bytes); });
  }
  void set_mark(int /*mark*/) override {}
  void wait(int /*mark*/) override {}
  std::byte* staging(std::size_t bytes) override {
    staging_.resize(bytes);
    return staging_.data();
  }

 private:
  std::vector<std::byte> staging_;
};

int mark_of(Index chunk) { return static_cast<int>(chunk % Link::kMarks); }

}  // namespace

std::unique_ptr<Link> make_link(int gpu) { return gpu < 0 ? std::make_unique<HostLink>() : make_gpu_link(gpu); }

TileMover::TileMover(int gpu, int threads, Index most_bytes)
    : link_(make_link(gpu)),
      chunk_bytes_(std::min(kChunkBytes, most_bytes)),
      threads_(static_cast<int>(std::clamp<Index>(chunk_bytes_ / kLeastBytesPerThread, 1, threads))),
      turn_(threads_) {}

TileMover::~TileMover() {
  share_ = nullptr;
  if (!helpers_.empty()) turn_.arrive_and_wait();
}

std::byte* TileMover::buffer(Index chunk) {
  return link_->staging(Link::kMarks * chunk_bytes_) + mark_of(chunk) * chunk_bytes_;
}

void TileMover::do_share(int thread) const {
  const Split split{threads_};
  const Index first = first_ + split.block_start(end_ - first_, thread);
  const Index end = first_ + split.block_start(end_ - first_, thread + 1);
  if (end > first) (*share_)(first, end);
}

void TileMover::start_helpers() {
  while (count(helpers_) + 1 < threads_) {
    try {
      helpers_.emplace_back([this, thread = count(helpers_) + 1] {
        for (turn_.arrive_and_wait(); share_ != nullptr; turn_.arrive_and_wait()) {
          do_share(thread);
          turn_.arrive_and_wait();
        }
      });
    } catch (const std::system_error&) {
      // The system allows no more threads.
      turn_.arrive_and_drop();
      --threads_;
    }
  }
}

void TileMover::in_parallel(Index first, Index end, const Share& share) {
  if (threads_ == 1 || end - first < 2 * kLeastBytesPerThread) return share(first, end);
  start_helpers();
  share_ = &share;
  first_ = first;
  end_ = end;
  turn_.arrive_and_wait();
  do_share(0);
  turn_.arrive_and_wait();
}

void TileMover::upload_staged(const StridedCopy& copy) {
  const Index bytes = copy.bytes();
  for (Index chunk = 0, start = 0; start < bytes; ++chunk, start += chunk_bytes_) {
    const Index length = std::min(chunk_bytes_, bytes - start);
    std::byte* pinned = buffer(chunk);
    link_->wait(mark_of(chunk));
    in_parallel(start, start + length,
                [&](Index first, Index end) { copy.gather(first, end, pinned + (first - start)); });
    link_->copy({copy.to + start, pinned, length});
    link_->set_mark(mark_of(chunk));
  }
}

void TileMover::download_staged(const StridedCopy& copy) {
  const Index bytes = copy.bytes();
  const Index chunks = ceil_div(bytes, chunk_bytes_);
  const auto length_of = [&](Index chunk) { return std::min(chunk_bytes_, bytes - chunk * chunk_bytes_); };
  for (Index chunk = 0, asked = 0; chunk < chunks; ++chunk) {
    for (; asked < std::min(chunks, chunk + Link::kMarks); ++asked) {
      link_->copy({buffer(asked), copy.from + asked * chunk_bytes_, length_of(asked)});
      link_->set_mark(mark_of(asked));
    }
    link_->wait(mark_of(chunk));
    const Index start = chunk * chunk_bytes_;
    const std::byte* pinned = buffer(chunk);
    in_parallel(start, start + length_of(chunk),
                [&](Index first, Index end) { copy.scatter(first, end, pinned + (first - start)); });
  }
}

}  // namespace wefft
