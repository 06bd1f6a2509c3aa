#include "runtime/call_checks.hpp"

#include <algorithm>

#include "planner/fail.hpp"
#include "runtime/backend.hpp"
#include "runtime/element_tags.hpp"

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
  const auto tag_read_by = [&](Direction side) { return tag_of(blueprint.schedule(side).arrays.front().element); };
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
  if (in_place != (source == target)) {
    fail<BadRequest>(
        "rank {} was given {}", program.rank,
        in_place ? "two arrays, and the plan is in place; pass the same array twice, or unset the problem's in_place"
                 : "one array twice, and the plan is out of place; set the problem's in_place");
  }
  if (!in_place && ByteRange{source, program.source_bytes}.overlaps({target, program.target_bytes})) {
    fail<BadRequest>("the arrays of rank {} partly overlap; they need {} and {} bytes of their own", program.rank,
                     program.source_bytes, program.target_bytes);
  }
}

void check_ranks_apart(const Schedule& schedule, const std::vector<Program>& programs,
                       const std::vector<Arguments>& arguments, const std::vector<Memory>& workspaces) {
  struct Span {
    std::uintptr_t start;
    std::uintptr_t end;
    bool is_written;
    int rank;
    std::string_view name;
  };
  std::vector<Span> spans;
  spans.reserve(3 * programs.size());
  for (int local = 0; local < count(programs); ++local) {
    const Program& program = programs[local];
    const auto add = [&](const void* memory, Index bytes, bool is_written, std::string_view name) {
      const auto start = reinterpret_cast<std::uintptr_t>(memory);
      if (bytes > 0) spans.push_back({start, start + bytes, is_written, program.rank, name});
    };
    add(workspaces[local].get(), program.workspace_bytes, true, "workspace");
    if (!schedule.arrays.back().has_gaps() && !program.halo)
      add(arguments[local].target, program.target_bytes, true, "target");
    if (!schedule.arrays.front().has_gaps() && arguments[local].source != arguments[local].target)
      add(arguments[local].source, program.source_bytes, program.may_overwrite_source, "source");
  }
  std::ranges::sort(spans, {}, &Span::start);
  for (auto first = spans.begin(); first != spans.end(); ++first) {
    for (auto second = first + 1; second != spans.end() && second->start < first->end; ++second) {
      if (!first->is_written && !second->is_written) continue;
      fail<BadRequest>("the {} of rank {} overlaps the {} of rank {}; give each memory of its own", first->name,
                       first->rank, second->name, second->rank);
    }
  }
}

}  // namespace wefft
