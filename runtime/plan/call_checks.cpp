#include "runtime/plan/call_checks.hpp"

#include "planner/base/fail.hpp"

namespace wefft {

using detail::ElementTag;

std::string_view side_name(Direction direction) { return direction == Direction::forward ? "input" : "output"; }

void check_element(const Blueprint& blueprint, Direction reader, ElementTag given, bool either_side) {
  if (const int bytes = blueprint.problem.element_bytes; bytes != 0) {
    constexpr std::array kBytes{0, 4, 8, 8, 16};
    if (given == ElementTag::unchecked || kBytes[static_cast<int>(given)] == bytes) return;
    fail<BadRequest>("the {} was given as {}, and the plan's elements have {} bytes; change one of them",
                     side_name(reader), type_name(given), bytes);
  }
  const Format format = blueprint.problem.input_format;
  if (format != Format::full && reader == Direction::forward && given != ElementTag::unchecked) {
    fail<BadRequest>("the input was given as {}, and the plan's is {}; give it as a type of two bytes",
                     type_name(given), name_of(format));
  }
  const auto tag_read_by = [&](Direction side) { return tag_of(blueprint.schedule(side).source().element); };
  if (given == ElementTag::unchecked || given == tag_read_by(reader) ||
      (either_side && given == tag_read_by(opposite(reader))))
    return;
  fail<BadRequest>("the {} was given as {}, and the plan's is {}; change the type, or the problem's precision or kind",
                   side_name(reader), type_name(given), type_name(tag_read_by(reader)));
}

void require_pipeline(const Problem& problem, bool wanted) {
  if (problem.pipeline.empty() != wanted) return;
  fail<BadRequest>("{}", wanted ? "the plan is no pipeline; call forward or backward"
                                : "the plan is a pipeline; call run, or make a plan without its stages");
}

void check_pointers(const Program& program, bool in_place, const Arguments& arguments) {
  if ((arguments.source == nullptr && program.source_bytes > 0) ||
      (arguments.target == nullptr && program.target_bytes > 0)) {
    fail<BadRequest>("rank {} was given a null array; only an empty block may be null", program.rank);
  }
  if (program.source_bytes == 0 || program.target_bytes == 0) return;
  const void* source = arguments.source;
  const void* target = arguments.target;
  if (program.halo && source != target) {
    fail<BadRequest>("rank {} was given two arrays, and a halo works in place; pass the same array twice",
                     program.rank);
  }
  if (in_place && source != target) {
    fail<BadRequest>(
        "rank {} was given two arrays, and the plan is in place; pass the same array twice, or unset the problem's "
        "in_place",
        program.rank);
  }
}

void check_workspace_for_nccl(const Blueprint& blueprint, const MemoryMap& map, int gpu, const void* workspace) {
  const Transport transport = blueprint.choices.transport;
  if (transport != Transport::nccl && transport != Transport::peer_and_nccl) return;
  const Index bytes = blueprint.workspace_bytes();
  const Address first = address_of(workspace);
  std::vector<StampedAddress> mappings;
  obstacle_to({gpu, first, first + bytes}, map, mappings);
  if (mappings.size() <= 1) return;
  fail<BadRequest>(
      "the borrowed workspace spans {} virtual mappings, as PyTorch's expandable segments do, and NCCL needs one; "
      "allocate it with cudaMalloc, or let the plan make its own",
      mappings.size());
}

}  // namespace wefft
