#include "runtime/streaming/slice_mover.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <system_error>
#include <utility>

namespace wefft {
namespace {

// A chunk is small enough to stay in the host's caches, and large enough to outweigh the driver's calls.
constexpr Index kChunkBytes = Index{2} << 20;

class HostLink : public Link {
 public:
  Stream stream() const override { return nullptr; }
  void copy(const StridedCopy& copy) override { copy.run_on_host(); }
  void set_mark(int /*mark*/) override {}
  void wait(int /*mark*/) override {}
  std::byte* staging(std::size_t bytes) override {
    // It starts a page, as pinned memory does. AMD's CPUs read a file four times slower into memory just past that.
    constexpr std::size_t kPage = 4096;
    staging_.resize(bytes + kPage);
    return staging_.data() + -reinterpret_cast<std::uintptr_t>(staging_.data()) % kPage;
  }
  std::byte* device_staging(std::size_t bytes) override {
    device_staging_.resize(bytes);
    return device_staging_.data();
  }

 private:
  std::vector<std::byte> staging_;
  std::vector<std::byte> device_staging_;
};

}  // namespace

std::unique_ptr<Link> make_link(int gpu) { return gpu < 0 ? std::make_unique<HostLink>() : make_gpu_link(gpu); }

SliceMover::SliceMover(const std::function<std::unique_ptr<Link>()>& new_link, int threads, Index most_bytes)
    : chunk_bytes_(std::min(kChunkBytes, most_bytes)),
      stagers_(std::clamp<Index>(most_bytes / kChunkBytes, 1, threads)),
      turn_(count(stagers_)) {
  for (Stager& stager : stagers_) stager.link = new_link();
}

SliceMover::~SliceMover() {
  work_ = nullptr;
  if (!helpers_.empty()) turn_.arrive_and_wait();
}

void SliceMover::upload_staged(const StridedCopy& copy) { on_all_threads(&SliceMover::upload_chunks, copy); }

void SliceMover::download_staged(const StridedCopy& copy) { on_all_threads(&SliceMover::download_chunks, copy); }

SliceMover::Chunk SliceMover::next_chunk() {
  const Index start = bytes_taken_.fetch_add(chunk_bytes_);
  return {start, std::clamp<Index>(copy_->bytes() - start, 0, chunk_bytes_)};
}

std::byte* SliceMover::buffer(Link& link, int mark) const {
  return link.staging(Link::kMarks * chunk_bytes_) + mark * chunk_bytes_;
}

void SliceMover::upload_chunks(Link& link) {
  for (int mark = 0;; mark = (mark + 1) % Link::kMarks) {
    const Chunk chunk = next_chunk();
    if (chunk.bytes == 0) return link.finish();
    std::byte* pinned = buffer(link, mark);
    link.wait(mark);
    copy_->gather(chunk.start, chunk.start + chunk.bytes, pinned);
    link.copy({copy_->to + chunk.start, pinned, chunk.bytes});
    link.set_mark(mark);
  }
}

void SliceMover::download_chunks(Link& link) {
  std::array<Chunk, Link::kMarks> asked{};
  const auto ask = [&](int mark) {
    const Chunk chunk = asked[mark] = next_chunk();
    if (chunk.bytes == 0) return;
    link.copy({buffer(link, mark), copy_->from + chunk.start, chunk.bytes});
    link.set_mark(mark);
  };
  ask(0);
  for (int mark = 0; asked[mark].bytes > 0; mark = (mark + 1) % Link::kMarks) {
    link.wait(mark);
    ask((mark + 1) % Link::kMarks);
    copy_->scatter(asked[mark].start, asked[mark].start + asked[mark].bytes, buffer(link, mark));
  }
}

void SliceMover::start_helpers() {
  while (helpers_.size() + 1 < stagers_.size()) {
    try {
      helpers_.emplace_back([this, thread = count(helpers_) + 1] {
        for (turn_.arrive_and_wait(); work_ != nullptr; turn_.arrive_and_wait()) {
          work_as(thread);
          turn_.arrive_and_wait();
        }
      });
    } catch (const std::system_error&) {
      // The system allows no more threads.
      turn_.arrive_and_drop();
      stagers_.pop_back();
    }
  }
}

void SliceMover::work_as(int thread) {
  Stager& stager = stagers_[thread];
  try {
    (this->*work_)(*stager.link);
  } catch (...) {
    stager.failure = std::current_exception();
  }
}

void SliceMover::on_all_threads(Work work, const StridedCopy& copy) {
  copy_ = &copy;
  bytes_taken_ = 0;
  if (copy.bytes() <= chunk_bytes_) return (this->*work)(link());
  start_helpers();
  work_ = work;
  turn_.arrive_and_wait();
  work_as(0);
  turn_.arrive_and_wait();
  std::exception_ptr failure;
  for (Stager& stager : stagers_) {
    if (stager.failure) failure = std::exchange(stager.failure, nullptr);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace wefft
