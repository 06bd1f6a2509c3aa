#include "planner/verify/schedule_verifier.hpp"

#include "planner/base/fail.hpp"
#include "planner/base/match.hpp"
#include "planner/ir/library_layout.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

class ScheduleVerifier {
 public:
  ScheduleVerifier(const Schedule& schedule, std::string_view pass)
      : schedule_(schedule), pass_(pass), is_written_(schedule.values.size()) {}

  void run() {
    for (int value = 0; value < count(is_written_); ++value) {
      const GlobalValue& own = schedule_.values[value];
      is_written_[value] = own.kind == ValueKind::source || own.kind == ValueKind::nothing ||
                           (own.kind == ValueKind::port && !is_written(schedule_.ports.at(own.port).port.role));
    }
    for (node_ = 0; node_ < count(schedule_.nodes); ++node_) check_operands();
    for (int value = 0; value < count(is_written_); ++value) {
      if (is_written_[value] || (value != schedule_.result && schedule_.values[value].kind != ValueKind::port))
        continue;
      fail<InternalError>("after {}, the schedule is wrong: no node writes its result or one of its sums", pass_);
    }
    for (node_ = 0; node_ < count(schedule_.nodes); ++node_) {
      check_parts();
      match(node().work, [&](const auto& work) { this->check(work); });
    }
  }

 private:
  const Node& node() const { return schedule_.nodes[node_]; }
  const DistributedArray& input() const { return schedule_.input(node_); }
  const DistributedArray& output() const { return schedule_.output(node_); }

  void require(bool holds, std::string_view complaint) const {
    if (!holds) fail<InternalError>("after {}, the schedule is wrong: node {} {}", pass_, node_, complaint);
  }

  void check_operands() {
    require(!node().inputs.empty() && !node().outputs.empty(), "has no input or no output");
    const auto exists = [&](int value) { return value >= 0 && value < count(is_written_); };
    // A port has what the caller left in it, and any number of nodes may change that.
    const auto is_port = [&](int value) { return schedule_.values[value].kind == ValueKind::port; };
    for (int value : node().inputs)
      require(exists(value) && (is_written_[value] || is_port(value)), "reads a value before it is written");
    for (int value : node().outputs) {
      require(exists(value) && (!is_written_[value] || is_port(value)), "writes a value that has been written");
      is_written_[value] = true;
    }
  }

  void check_parts() const {
    const auto cuts_like_node = [&](int other) {
      return schedule_.feeds_next(std::min(node_, other)) && schedule_.nodes[other].split.cuts_like(node().split);
    };
    require(!node().overlaps_previous || cuts_like_node(node_ - 1), "overlaps a node that has other chunks");
    require(node().split.alive == 0 || cuts_like_node(node_ + 1), "stores slices that the next node does not take");
    require(!schedule_.is_sliced(node_) || !node().pulls(), "loads slices from other ranks");
    const bool is_in_ring = schedule_.is_sliced(node_) && node().split.shuffle;
    if (is_in_ring && !schedule_.reads_slices(node_) && input().distribution[node().split.dim].parts == 1)
      require(input().shuffle == node().split.shuffle, "sends planes in another order than they lie");
    if (is_in_ring && node().split.alive == 0 && output().distribution[node().split.dim].parts == 1)
      require(output().shuffle == node().split.shuffle, "leaves planes in another order than they are read");
    if (const Head& head = node().split.head; node().split.has_head()) {
      require(schedule_.feeds_next(node_ - 1) && schedule_.nodes[node_ - 1].split.cuts_like({head.dim, head.chunks}),
              "has a head whose chunks are not those of the node before");
    }
  }

  void check(const KernelNode& kernel) const {
    require(!kernel.body.empty() || input().shape == output().shape, "copies between different shapes");
    require(!kernel.pulls || schedule_.redistributes(node_), "pulls from its own rank");
    require(kernel.lead_planes == 0 || (schedule_.feeds_next(node_) && schedule_.nodes[node_ + 1].is_full_sweep()),
            "is the first half of a plane kernel that has no second");
    for (const Transform& transform : transforms_of(kernel.body)) {
      require(schedule_.kernel_distribution(node_)[transform.dim].parts == 1 || selection_of(kernel.body) != nullptr,
              "transforms lines that are split among ranks");
    }
    require(!schedule_.values[node().inputs.front()].on_host, "reads the host's memory");
  }

  void check(const LibraryNode& library) const {
    require(library_batching(input(), library.transforms, output()).has_value(),
            "has arrays that cuFFT cannot address");
  }

  void check(const ExchangeNode& exchange) const {
    require(input().element == output().element, "receives other elements than it sends");
    require(schedule_.input_kind(node_) == ValueKind::messages || input().shape == output().shape,
            "receives another shape than it sends");
    require(!exchange.bypassed || schedule_.feeds_next(node_ - 1), "is bypassed by no kernel");
  }

  void check(const MovesNode& moves) const {
    require((moves.packs ? input() : output()).shape == moves.halo->array.shape, "has another array than its halo");
  }

  void check(const TransferNode& transfer) const {
    require(node().inputs.size() == node().outputs.size(), "does not pair its inputs and outputs");
    require(transfer.is_upload ? node().split.alive > 0 : schedule_.reads_slices(node_), "has no slices");
  }

  void check(const SliceNode& /*plan*/) const {
    require(schedule_.reads_slices(node_) && node().split.alive > 0, "is not between an upload and a download");
    require(schedule_.values[node().outputs.back()].kind == ValueKind::work_area, "has no work area");
  }

  const Schedule& schedule_;
  std::string_view pass_;
  std::vector<bool> is_written_;
  int node_ = 0;
};

}  // namespace

void verify(const Schedule& schedule, std::string_view pass) { ScheduleVerifier(schedule, pass).run(); }

}  // namespace wefft
