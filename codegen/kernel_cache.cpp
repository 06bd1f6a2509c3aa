#include "codegen/kernel_cache.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "codegen/activity.hpp"
#include "codegen/embedded_headers.hpp"
#include "codegen/files.hpp"
#include "planner/base/fail.hpp"

namespace wefft {
namespace {

constexpr std::size_t kDigestLength = 32;

const std::string& templates_digest() {
  static const std::string kDigest = [] {
    std::string all;
    for (const EmbeddedHeader& header : embedded_headers()) all += fmt::format("{}\n{}", header.name, header.text);
    return digest(all);
  }();
  return kDigest;
}

}  // namespace

std::string digest(std::string_view bytes) {
  using Wide = __uint128_t;
  constexpr Wide kPrime = (Wide{1} << 88) + 0x13b;
  Wide hash = (Wide{0x6c62272e07bb0142} << 64) + 0x62b821756295c58d;
  for (char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * kPrime;
  return fmt::format("{:016x}{:016x}", static_cast<std::uint64_t>(hash >> 64), static_cast<std::uint64_t>(hash));
}

std::string source_key(const KernelSource& source) { return digest(templates_digest() + "\n" + source.text); }

// A launcher may have bound this process to a few cores.
int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::filesystem::path KernelCache::default_folder() {
  return folder_from_environment({{"WEFFT_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "wefft"}, {"HOME", ".cache/wefft"}});
}

// An entry is a checksum of the key and the binary, and then the binary.
std::optional<std::string> KernelCache::find(const std::string& key) const {
  if (folder_.empty()) return {};
  const std::string entry = read_file(folder_ / key);
  if (entry.size() <= kDigestLength) return {};
  std::string binary = entry.substr(kDigestLength);
  if (!entry.starts_with(digest(key + binary))) return {};
  return binary;
}

void KernelCache::store(const std::string& key, const std::string& binary) const {
  if (folder_.empty()) return;
  try {
    const ScratchFolder scratch(folder_);
    write_file(scratch.path() / key, digest(key + binary) + binary);
    std::filesystem::rename(scratch.path() / key, folder_ / key);
  } catch (const std::system_error&) {
    // A cache that cannot be written costs only time. `wefft doctor` reports it.
  }
}

std::vector<std::string> KernelCache::binaries(const Compiler& compiler,
                                               const std::vector<KernelSource>& sources) const {
  activity.kernels += std::ssize(sources);
  const std::string context = compiler.identity() + "\n" + templates_digest() + "\n";
  std::vector<std::string> keys;
  std::vector<std::string> found(sources.size());
  // Each job is one call of the compiler. The first has the kernels that it can join.
  std::vector<std::vector<int>> jobs(1);
  for (int index = 0; index < count(sources); ++index) {
    keys.push_back(sources[index].name + "-" + digest(context + sources[index].text));
    if (std::optional<std::string> binary = find(keys.back())) {
      found[index] = std::move(*binary);
    } else {
      (compiler.can_join(sources[index]) ? jobs.front() : jobs.emplace_back()).push_back(index);
    }
  }
  if (jobs.front().empty()) jobs.erase(jobs.begin());

  std::atomic<int> next = 0;
  const auto work = [&] {
    for (int turn = next++; turn < count(jobs); turn = next++) {
      std::vector<KernelSource> joined;
      for (int index : jobs[turn]) joined.push_back(sources[index]);
      const std::string binary = compiler.compile_joined(joined);
      for (int index : jobs[turn]) store(keys[index], found[index] = binary);
    }
  };
  std::vector<std::future<void>> workers(std::min(usable_cores(), count(jobs)));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
  return found;
}

}  // namespace wefft
