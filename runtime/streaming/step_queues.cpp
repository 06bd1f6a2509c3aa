#include "runtime/streaming/step_queues.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

namespace wefft {
namespace {

constexpr int kQueuesPerGpu = 3;
constexpr std::chrono::milliseconds kProgressInterval{50};

int queue_of(const Step& step) {
  const auto* transfer = std::get_if<TransferStep>(&step.work);
  if (transfer == nullptr) return kQueuesPerGpu * std::get<SliceStep>(step.work).gpu;
  return kQueuesPerGpu * transfer->gpu + (transfer->is_upload ? 1 : 2);
}

class StepQueues {
 public:
  explicit StepQueues(const Program& program) : steps_(program.steps), is_done_(steps_.size()) {}

  void run(const std::function<void(const Step&)>& run, const std::function<void(double)>& progress) {
    std::map<int, std::vector<int>> queues;
    for (int step = 0; step < count(steps_); ++step) queues[queue_of(steps_[step])].push_back(step);
    std::vector<std::jthread> threads;
    guarded([&] {
      for (const auto& entry : queues) threads.emplace_back([&] { guarded([&] { work_through(entry.second, run); }); });
      follow(progress);
    });
    threads.clear();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  template <class Work>
  void guarded(const Work& work) {
    try {
      work();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      changed_.notify_all();
      ended_.notify_all();
    }
  }

  void work_through(const std::vector<int>& queue, const std::function<void(const Step&)>& run) {
    const auto has_passed = [&](const Dependency& after) { return is_done_[after.step]; };
    for (int step : queue) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return failure_ || std::ranges::all_of(steps_[step].after, has_passed); });
      if (failure_) return;
      lock.unlock();
      run(steps_[step]);
      lock.lock();
      is_done_[step] = true;
      changed_.notify_all();
      if (++done_ == count(steps_)) ended_.notify_all();
    }
  }

  void follow(const std::function<void(double)>& progress) {
    for (int done = 0; done < count(steps_);) {
      std::unique_lock lock(mutex_);
      ended_.wait_for(lock, kProgressInterval, [&] { return failure_ || done_ == count(steps_); });
      if (failure_) return;
      done = done_;
      lock.unlock();
      if (progress) progress(static_cast<double>(done) / count(steps_));
    }
  }

  const std::vector<Step>& steps_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable ended_;
  std::vector<bool> is_done_;
  int done_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void run_in_queues(const Program& program, const std::function<void(const Step&)>& run,
                   const std::function<void(double)>& progress) {
  if (count(program.steps) > kQueuesPerGpu) return StepQueues(program).run(run, progress);
  // One slice has nothing to overlap.
  for (const Step& step : program.steps) run(step);
  if (progress) progress(1);
}

}  // namespace wefft
