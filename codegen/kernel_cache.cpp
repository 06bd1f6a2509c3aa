#include "codegen/kernel_cache.hpp"

#include <fmt/ranges.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "codegen/activity.hpp"
#include "codegen/files.hpp"
#include "planner/base/geometry.hpp"

namespace wefft {
namespace {

constexpr std::size_t kDigestLength = 32;

// Adds the templates that `text` includes, directly or through others, unless `found` has them.
void find_includes(std::string_view text, std::span<const EmbeddedHeader> templates,
                   std::vector<const EmbeddedHeader*>& found) {
  constexpr std::string_view kInclude = "#include \"";
  for (std::size_t at = text.find(kInclude); at != text.npos; at = text.find(kInclude)) {
    text.remove_prefix(at + kInclude.size());
    const std::string_view name = text.substr(0, text.find('"'));
    const auto header = std::ranges::find(templates, name, &EmbeddedHeader::name);
    if (header == templates.end() || name == kCpuTwin || std::ranges::count(found, &*header) > 0) continue;
    find_includes(found.emplace_back(&*header)->text, templates, found);
  }
}

}  // namespace

std::string digest(std::string_view bytes) {
  using Wide = __uint128_t;
  constexpr Wide kPrime = (Wide{1} << 88) + 0x13b;
  Wide hash = (Wide{0x6c62272e07bb0142} << 64) + 0x62b821756295c58d;
  for (char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * kPrime;
  return fmt::format("{:016x}{:016x}", static_cast<std::uint64_t>(hash >> 64), static_cast<std::uint64_t>(hash));
}

std::string source_key(const KernelSource& source, std::span<const EmbeddedHeader> templates) {
  std::vector<const EmbeddedHeader*> included;
  find_includes(source.text, templates, included);
  std::string all = source.text;
  for (const EmbeddedHeader* header : included) all += header->text;
  return digest(all);
}

// A launcher may have bound this process to a few cores.
int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::filesystem::path KernelCache::default_folder() {
  return folder_from_environment({{"WEFFT_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "wefft"}, {"HOME", ".cache/wefft"}});
}

// An entry is a checksum of the rest, a line with the keys that it serves, and then the binary.
std::optional<std::string> KernelCache::find(const std::string& key) const {
  if (folder_.empty()) return {};
  const std::string entry = read_file(folder_ / key);
  const std::size_t line_end = entry.find('\n', kDigestLength);
  if (line_end == entry.npos || entry.find(key) > line_end) return {};
  if (!entry.starts_with(digest(std::string_view(entry).substr(kDigestLength)))) return {};
  return entry.substr(line_end + 1);
}

void KernelCache::store(const std::vector<std::string>& keys, const std::string& binary) const {
  if (folder_.empty()) return;
  try {
    const ScratchFolder scratch(folder_);
    const std::filesystem::path file = scratch.path() / keys.front();
    const std::string contents = fmt::format("{}\n{}", fmt::join(keys, " "), binary);
    write_file(file, digest(contents) + contents);
    for (const std::string& key : keys) {
      if (key != keys.front()) std::filesystem::create_hard_link(file, scratch.path() / key);
    }
    for (const std::string& key : keys) std::filesystem::rename(scratch.path() / key, folder_ / key);
  } catch (const std::system_error&) {
    // A cache that cannot be written costs only time. `wefft doctor` reports it.
  }
}

std::vector<std::string> KernelCache::binaries(const Compiler& compiler,
                                               const std::vector<KernelSource>& sources) const {
  activity.kernels += std::ssize(sources);
  const std::string identity = compiler.identity() + "\n";
  std::vector<std::string> keys;
  std::vector<std::string> found(sources.size());
  // Each job is one call of the compiler. The first has the kernels that it can join.
  std::vector<std::vector<int>> jobs(1);
  for (int index = 0; index < count(sources); ++index) {
    keys.push_back(sources[index].name + "-" + digest(identity + source_key(sources[index])));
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
      std::vector<std::string> joined_keys;
      for (int index : jobs[turn]) {
        joined.push_back(sources[index]);
        joined_keys.push_back(keys[index]);
      }
      const std::string binary = compiler.compile_joined(joined);
      for (int index : jobs[turn]) found[index] = binary;
      store(joined_keys, binary);
    }
  };
  std::vector<std::future<void>> workers(std::min(usable_cores(), count(jobs)));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
  return found;
}

}  // namespace wefft
