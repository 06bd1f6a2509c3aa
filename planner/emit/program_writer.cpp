#include "planner/emit/program_writer.hpp"

#include <map>
#include "planner/base/match.hpp"
#include "planner/emit/block_steps.hpp"
#include "planner/emit/halo_steps.hpp"
#include "planner/emit/labels.hpp"
#include "planner/emit/sequence.hpp"
#include "planner/emit/streaming_steps.hpp"

namespace wefft {
namespace {

class ProgramWriter {
 public:
  ProgramWriter(const Schedule& schedule, int rank, const std::function<std::vector<WaveVector>()>& wave_vectors)
      : schedule_(schedule), rank_(rank), values_(schedule, rank), sequence_(schedule, rank) {
    for (int index = 0; index < count(schedule.nodes); ++index) {
      const Node& node = schedule.nodes[index];
      if (node.as<MovesNode>() != nullptr && schedule.input_kind(index) != ValueKind::messages)
        halos_.try_emplace(index, schedule, values_, rank, index);
      if (const auto* apply = node.in_body<Apply>(); apply != nullptr && apply->frame.is_sphere && !wave_vectors_)
        wave_vectors_ = std::make_shared<const std::vector<WaveVector>>(wave_vectors());
    }
  }

  Program write(int ranks) && {
    for (int node = 0; node < count(schedule_.nodes); ++node) {
      const std::string label = label_of(schedule_, node);
      for (int part = 0; part < schedule_.nodes[node].split.steps(); ++part) {
        Step& step = sequence_.steps[sequence_.step_of(node, part)];
        step.label += (step.label.empty() ? "" : " and ") + label;
        step.totals_sum = schedule_.input_kind(node) == ValueKind::shares;
        write_work(node, part, step);
      }
    }
    Program program;
    program.rank = rank_;
    program.ranks = ranks;
    program.direction = schedule_.direction;
    program.shares_graph = schedule_.shares_graph;
    program.may_overwrite_source = schedule_.may_overwrite_source;
    program.result = values_.number_of(schedule_.result);
    program.source_bytes = schedule_.source_bytes(rank_);
    program.target_bytes = schedule_.target_bytes(rank_);
    program.workspace_bytes = schedule_.gpus * schedule_.workspace_bytes;
    program.scratch_bytes = schedule_.scratch_bytes;
    program.largest_block_bytes = schedule_.largest_block_bytes();
    for (const auto& [first, halo] : halos_) {
      const HaloOutline outline = halo.outline(sequence_.step_of(halo.last_node(), 0) + 1);
      if (first == 0 && halo.last_node() + 1 == count(schedule_.nodes)) {
        program.halo = outline;
      } else {
        program.halo_stages.push_back(outline);
      }
    }
    program.values = std::move(values_.list);
    program.steps = std::move(sequence_.steps);
    return program;
  }

 private:
  void write_work(int node, int part, Step& step) const {
    const BlockSteps blocks(schedule_, values_, rank_, node, part);
    const auto halo = [&]() -> const HaloSteps& { return std::prev(halos_.upper_bound(node))->second; };
    match(
        schedule_.nodes[node].work,
        [&](const KernelNode& kernel) {
          if (!schedule_.is_second_half(node)) step.work = KernelStep{{}, kernel.lead_planes, kernel.most_blocks};
          Sweep& sweep = std::get<KernelStep>(step.work).sweeps.emplace_back(blocks.sweep());
          if (const auto* apply = find_node<Apply>(sweep.body); apply != nullptr && apply->frame.is_sphere)
            sweep.wave_vectors = wave_vectors_;
        },
        [&](const LibraryNode&) { step.work = blocks.library(); },
        [&](const ExchangeNode&) {
          step.work = schedule_.input_kind(node) == ValueKind::messages ? halo().exchange() : blocks.exchange();
        },
        [&](const MovesNode& moves) { step.work = moves.packs ? halo().pack() : halo().unpack(); },
        [&](const TransferNode&) { step.work = transfer_step(schedule_, values_, node, part); },
        [&](const SliceNode&) {
          const auto& upload = std::get<TransferStep>(sequence_.steps[sequence_.step_of(node - 1, part)].work);
          step.work = slice_step(schedule_, values_, node, part, upload);
        });
  }

  const Schedule& schedule_;
  int rank_;
  LocalValues values_;
  Sequence sequence_;
  /// They are listed by their first nodes.
  std::map<int, HaloSteps> halos_;
  std::shared_ptr<const std::vector<WaveVector>> wave_vectors_;
};

}  // namespace

Program write_program(const Schedule& schedule, int rank, int ranks,
                      const std::function<std::vector<WaveVector>()>& wave_vectors) {
  return ProgramWriter(schedule, rank, wave_vectors).write(ranks);
}

}  // namespace wefft
