// docs/cost-model.md gives the source of each time, and the reasons for each library's pipeline.
#include "bench/suites/published.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "bench/harness/filter.hpp"
#include "planner/base/fail.hpp"
#include "planner/model/time_model.hpp"
#include "planner/problem/names.hpp"

namespace wefft::bench {
namespace {

constexpr int kGpusPerNode = 8;
constexpr int kA100 = 80;
constexpr int kH100 = 90;

enum class Library { cufftmp, cudecomp };

// A forward c2c f32 transform of a cube.
struct Published {
  Library library;
  int arch;
  Index side;
  /// The ranks in each exchange.
  std::vector<int> grid;
  /// NVSHMEM's puts are peer stores.
  Transport transport;
  /// Each message is packed, sent and unpacked on its own, beside the others.
  bool pipelined;
  double ms;

  int gpus() const { return static_cast<int>(product({grid.begin(), grid.end()})); }

  std::string name() const {
    return fmt::format("{}, {} {}, {}^3 on {}, {}{}", library == Library::cufftmp ? "cuFFTMp" : "cuDecomp", gpus(),
                       arch == kA100 ? "A100" : "H100", side, shape_text(grid),
                       transport == Transport::nccl ? "NCCL" : "NVSHMEM", pipelined ? " pipelined" : "");
  }
};

std::vector<Published> published_times() {
  return {{Library::cufftmp, kA100, 2048, {8}, Transport::peer, false, 78},
          {Library::cufftmp, kH100, 1024, {8}, Transport::peer, false, 4.5},
          {Library::cufftmp, kH100, 2048, {8}, Transport::peer, false, 40},
          {Library::cudecomp, kA100, 2048, {8}, Transport::peer, true, 71},
          {Library::cudecomp, kA100, 2048, {8}, Transport::nccl, false, 96},
          {Library::cudecomp, kA100, 2048, {2, 4}, Transport::peer, true, 104},
          {Library::cudecomp, kA100, 2048, {2, 4}, Transport::nccl, true, 145},
          {Library::cufftmp, kA100, 2048, {2048}, Transport::peer, false, 4}};
}

// One rank's steps in another library.
class Pipeline {
 public:
  explicit Pipeline(const Published& row)
      : row_(row),
        machine_{.ranks = row.gpus(),
                 .driven_as = Ranks::gpu_processes,
                 .gpu = typical_gpu(row.arch),
                 .nodes = Groups::of_size(kGpusPerNode),
                 .peers = Groups::of_size(kGpusPerNode)},
        block_bytes_(static_cast<double>(row.side * row.side * row.side * Element{f32}.bytes()) / row.gpus()) {
    if (row.library == Library::cufftmp) {
      transform(true);
      transform(false);
      send(0, row.gpus(), row.gpus(), last());
      transform(false);
      return;
    }
    // Every pencil is contiguous along its axis. With slabs, the last two axes are one 2-D transform.
    transform(true);
    for (int partners : row.grid) {
      transpose(partners);
      transform(true);
    }
    if (row.grid.size() == 1) transform(false);
  }

  double ms() const { return end_ms(modelled_spans(machine_, tasks_)); }
  int sweeps() const { return sweeps_; }

 private:
  int last() const { return count(tasks_) - 1; }

  int sweep(double passes, int after) {
    tasks_.push_back({.demand = {.memory_bytes = 2 * block_bytes_ * passes, .launches = 1}});
    if (after >= 0) tasks_.back().after = {after};
    return last();
  }

  void transform(bool contiguous) {
    sweep(library_passes({.length = row_.side}, f32, contiguous, machine_.gpu), last());
    ++sweeps_;
  }

  // The messages to the ranks from `first` up to `end`, of `partners` in all.
  int send(int first, int end, int partners, int after) {
    Demand demand{.launches = 1, .transport = row_.transport};
    for (int peer = first; peer < end; ++peer) {
      demand.add_message(machine_, 0, peer, block_bytes_ / partners);
    }
    tasks_.push_back({demand, true, {after}});
    return last();
  }

  // Pack, exchange, and unpack into the next axis's order. A pipeline takes the rank's own message last.
  void transpose(int partners) {
    const int parts = row_.pipelined ? partners : 1;
    std::vector<int> sent;
    for (int part = parts - 1; part >= 0; --part) {
      const int packed = sweep(1.0 / parts, -1);
      sent.push_back(send(part, row_.pipelined ? part + 1 : partners, partners, packed));
    }
    for (int message : sent) sweep(kTransposingPasses / parts, message);
    sweeps_ += 2;
  }

  const Published& row_;
  Machine machine_;
  double block_bytes_;
  std::vector<ModelledTask> tasks_;
  int sweeps_ = 0;
};

}  // namespace

std::string published_report(const std::string& filter, bool as_json) {
  std::string text = fmt::format(
      "Other libraries' published times, and the model's for their pipelines; c2c "
      "f32\n{:<54}{:>7}{:>10}{:>14}{:>13}{:>7}\n",
      "case", "sweeps", "exchanges", "published ms", "modelled ms", "error");
  nlohmann::ordered_json json = nlohmann::ordered_json::array();
  for (const Published& row : published_times()) {
    if (!passes_filter(row.name(), filter)) continue;
    const Pipeline pipeline(row);
    const double ms = pipeline.ms();
    text += fmt::format("{:<54}{:>7}{:>10}{:>14}{:>13.1f}{:>+6.0f}%\n", row.name(), pipeline.sweeps(), row.grid.size(),
                        row.ms, ms, 100 * (ms / row.ms - 1));
    json.push_back({{"case", row.name()},
                    {"gpus", row.gpus()},
                    {"sweeps", pipeline.sweeps()},
                    {"exchanges", row.grid.size()},
                    {"published_ms", row.ms},
                    {"modelled_ms", ms}});
  }
  if (json.empty()) fail<BadRequest>("no case of the suite 'published' has '{}' in its name", filter);
  return as_json ? json.dump(1) + '\n' : text;
}

}  // namespace wefft::bench
