#include "runtime/tuning/compile_pool.hpp"

#include <algorithm>

#include "codegen/kernel_cache.hpp"

namespace wefft {

CompilePool::CompilePool(detail::ContextState& context) : team_(context.team) {
  bool alike = true;
  team_.together([&] {
    compiler_ = context.backend->compiler(0);
    for (int local = 1; local < context.local_ranks(); ++local) {
      if (context.gpus[local] != context.gpus[0])
        alike = alike && context.backend->compiler(local)->identity() == compiler_->identity();
    }
  });
  std::string first = compiler_->identity();
  team_.broadcast(first);
  is_uniform_ = team_.all(alike && first == compiler_->identity());

  // One core stays free to drive the GPU. Processes that are not bound to cores of their own share the node's.
  const int sharing = team_.size() == 1 ? 1 : count(context.machine.nodes.members(team_.rank(), team_.size()));
  const int cores = std::min(usable_cores(), static_cast<int>(std::thread::hardware_concurrency()) / sharing);
  workers_.resize(std::max(1, cores - 1));
  for (std::jthread& worker : workers_) worker = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

CompilePool::~CompilePool() {
  for (std::jthread& worker : workers_) worker.request_stop();
}

void CompilePool::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    std::packaged_task<std::string()> task = std::move(waiting_.front().second);
    waiting_.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
}

void CompilePool::add(const std::vector<KernelSource>& sources) {
  if (!is_uniform_) return;
  const std::lock_guard lock(mutex_);
  std::map<std::string_view, int> places;
  for (const KernelSource& source : sources) {
    places.try_emplace(source.text, count(places));
    const auto [entry, is_new] = jobs_.try_emplace(source.text, Job{count(jobs_) % team_.size()});
    if (!is_new || entry->second.owner != team_.rank()) continue;
    auto& task =
        waiting_.emplace_back(source.text, [this, source] { return KernelCache().binaries(*compiler_, {source})[0]; })
            .second;
    entry->second.result = task.get_future();
  }
  const auto place_of = [&](const std::string& text) {
    const auto found = places.find(text);
    return found == places.end() ? count(places) : found->second;
  };
  std::stable_sort(waiting_.begin(), waiting_.end(),
                   [&](const auto& a, const auto& b) { return place_of(a.first) < place_of(b.first); });
  changed_.notify_all();
}

void CompilePool::start(const std::vector<const Blueprint*>& plans) {
  std::vector<KernelSource> sources;
  for (const Blueprint* plan : plans) {
    for (KernelSource& source : generate_kernels(*plan)) sources.push_back(std::move(source));
  }
  add(sources);
}

KnownBinaries CompilePool::finish(const Blueprint& plan) {
  if (!is_uniform_) return {};
  const std::vector<KernelSource> sources = generate_kernels(plan);
  add(sources);
  for (const KernelSource& source : sources) {
    Job& job = jobs_.at(source.text);
    if (job.binary) continue;
    job.binary = std::make_shared<const std::string>(team_.text_from(job.owner, [&] { return job.result.get(); }));
  }
  return [this](const KernelSource& source, int /*local*/) { return jobs_.at(source.text).binary; };
}

}  // namespace wefft
