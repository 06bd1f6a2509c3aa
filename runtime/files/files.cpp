#include "wefft/files.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "planner/base/fail.hpp"
#include "planner/problem/validate.hpp"
#include "runtime/files/first_error.hpp"
#include "runtime/files/mode_order.hpp"
#include "runtime/files/named_array.hpp"
#include "runtime/files/pending_file.hpp"
#include "runtime/files/windows.hpp"
#include "runtime/plan/read_only.hpp"

namespace wefft {
namespace {

using detail::Access;
using detail::ElementTag;
using detail::Operand;

constexpr char kUnknownKind = 0;

char kind_of(ElementTag tag) {
  if (tag == ElementTag::unchecked) return kUnknownKind;
  return tag == ElementTag::real32 || tag == ElementTag::real64 ? 'f' : 'c';
}

// Elements of an unknown kind are taken for unsigned integers. NumPy has none of 16 bytes, and has no bf16.
NpyType type_in_file(const Problem& problem, const Layout& layout, char kind) {
  const auto bytes = static_cast<int>(layout.element_bytes());
  if (problem.element_bytes != 0) return {kind != kUnknownKind ? kind : bytes == 16 ? 'c' : 'u', bytes};
  return {layout.is_complex() ? 'c' : layout.format() == Format::bf16 ? 'V' : 'f', bytes};
}

// Starts a call that `call` describes, checks its array, and waits for the work on it. Collective.
NamedArray begin_call_on(const Plan& plan, const std::string& call, std::string_view name,
                         const Operand<const void>& array, Permission needed) {
  const std::shared_ptr<detail::PlanState>& state = Access::state(plan);
  if (!state) fail<BadRequest>("this plan was moved from");
  state->context->begin_collective(fmt::format("{} (the array '{}' of plan {})", call, name, state->number));
  std::optional<NamedArray> named;
  FirstError error;
  error.attempt([&] {
    if (const auto& started = state->workspace->started; started && started->plan == state->number)
      fail<BadRequest>("this halo was started and not finished, so its array is incomplete; finish it first");
    // This also throws if the context has failed, so that the NaN of a failed call never replaces a good file.
    Access::context(state->context).synchronize();
    named.emplace(plan, name, array, needed);
  });
  error.share(state->context->team);
  return std::move(named).value();
}

Team& team_of(const Plan& plan) { return Access::state(plan)->context->team; }

// Gives a sphere's blocks their places in a file, and returns the mark of that order.
std::string place_modes(const Problem& problem, NamedArray& array) {
  if (!array.is_sphere) return {};
  const ModeOrder order(problem);
  for (int local = 0; local < count(array.layouts); ++local) {
    std::vector<ModePlace>& places = array.blocks.ranks[local].places;
    places = order.places_of(array.layouts[local].wave_vectors());
    if (array.is_port && std::ranges::any_of(places, &ModePlace::is_negated)) {
      fail<Unsupported>(
          "{} has a mode G where files have -G, and a port's value at one says nothing of the other; give the sphere "
          "its lists of wave vectors",
          array.title);
    }
  }
  return order.mark();
}

bool has_files_order(const RankBlock& block) {
  Index next = block.points.box.lower[1];
  return std::ranges::all_of(block.places, [&](ModePlace place) { return place.index == next++ && !place.is_negated; });
}

void check_mark(const File& file, const NpyHeader& header, const NamedArray& array, const std::string& mark) {
  if (!array.is_sphere || header.comment == mark) return;
  if (!header.comment.empty()) {
    fail<BadRequest>(
        "'{}' was saved with other modes than {} has, or in another order; give the problem the same sphere",
        file.name(), array.title);
  }
  if (!std::ranges::all_of(array.blocks.ranks, has_files_order)) {
    fail<BadRequest>(
        "'{}' does not say in which order it has the sphere's modes; give the sphere its wave vectors in the file's "
        "order, or load the file on one rank in C order and save it again",
        file.name());
  }
}

void check_header(const File& file, const NpyHeader& header, const NamedArray& array, NpyType type,
                  bool takes_any_kind) {
  const Layout& layout = array.layouts.front();
  const bool has_type = header.type.bytes == type.bytes && (takes_any_kind || header.type.kind == type.kind);
  const bool has_shape = header.shape == shape_in_file(layout) || header.shape == shape_in_file(layout, true);
  if (has_type && has_shape) return;
  fail<BadRequest>("'{}' is {} of shape {}, and {} is {} of shape {}; {}", file.name(), header.type.name(),
                   as_tuple(header.shape), array.title, type.name(), as_tuple(shape_in_file(layout)),
                   has_shape ? "convert the file with NumPy's astype, or change the problem"
                             : "load it with a plan of the file's shape");
}

Converter byte_swapper(NpyType type) {
  if (!type.is_swapped) return {};
  const std::size_t number_bytes = type.is_complex() ? type.bytes / 2 : type.bytes;
  return [number_bytes](std::span<const std::byte> from, std::byte* to) {
    for (std::size_t start = 0; start < from.size(); start += number_bytes)
      std::ranges::reverse_copy(from.subspan(start, number_bytes), to + start);
  };
}

// A file has C or Fortran order. An array in either is saved in its own, so that a batch of one needs no transposition.
bool has_fortran_axes(Order order) {
  std::erase(order, 0);
  return order.size() > 1 && std::ranges::is_sorted(order, std::greater());
}

}  // namespace

void detail::save_array_of_kind(const Plan& plan, std::string_view name, const Operand<const void>& array,
                                const std::filesystem::path& file, char kind) {
  NamedArray named = begin_call_on(plan, fmt::format("saves '{}'", file.string()), name, array, Permission::read);
  Team& team = team_of(plan);
  std::string mark;
  team.together([&] { mark = place_modes(plan.problem(), named); });
  const Layout& layout = named.layouts.front();
  const NpyHeader header = make_npy_header(type_in_file(plan.problem(), layout, kind), shape_in_file(layout), mark,
                                           has_fortran_axes(named.order));
  PendingFile pending(team, file);
  write_blocks(team, pending.create(to_bytes(header)), header, named.blocks);
  pending.sync();
  pending.publish();
}

void detail::load_array_of_kind(const Plan& plan, std::string_view name, const Operand<void>& array,
                                const std::filesystem::path& file, char kind) {
  NamedArray named =
      begin_call_on(plan, fmt::format("loads '{}'", file.string()), name, read_only(array), Permission::write);
  Team& team = team_of(plan);
  const NpyType type = type_in_file(plan.problem(), named.layouts.front(), kind);
  std::optional<File> input;
  NpyHeader header;
  team.together([&] {
    const File& opened = input.emplace(open_npy(file));
    header = read_npy_header(opened, type);
    check_header(opened, header, named, type, plan.problem().element_bytes != 0 && kind == kUnknownKind);
    check_mark(opened, header, named, place_modes(plan.problem(), named));
  });
  team.require_same(fmt::format("reads a file in {} order, with elements from byte {} on",
                                header.fortran_order ? "Fortran" : "C", header.data_offset),
                    "put the file on a file system that all ranks share");
  read_blocks(team, input.value(), header, named.blocks, byte_swapper(header.type));
}

std::vector<std::int64_t> detail::gather_into(const Plan& plan, std::string_view name, const Operand<const void>& array,
                                              int root, const std::function<void*(std::size_t)>& allocate) {
  const NamedArray named = begin_call_on(plan, fmt::format("gathers on rank {}", root), name, array, Permission::read);
  Team& team = team_of(plan);
  validate_rank(root, Access::state(plan)->context->machine.ranks);
  const int receiver = team.size() == 1 ? 0 : root;
  const WholeArray whole{shape_in_file(named.layouts.front(), true), named.order, named.blocks.element_bytes};
  std::byte* host = nullptr;
  team.together([&] {
    if (team.rank() == receiver) host = static_cast<std::byte*>(allocate(product(whole.shape) * whole.element_bytes));
  });
  Windows windows;
  for (int process = 0; process <= team.size(); ++process)
    windows.bounds.push_back(process <= receiver ? 0 : product(whole.shape));
  collect_windows(team, whole, named.blocks.ranks, windows, [&](ElementRange range, std::span<std::byte> window) {
    std::memcpy(host + range.begin * whole.element_bytes, window.data(), window.size());
  });
  return dense_strides(whole.shape, whole.order);
}

void save_array(const Plan& plan, std::string_view name, const Operand<const void>& array,
                const std::filesystem::path& file) {
  detail::save_array_of_kind(plan, name, array, file, kind_of(array.tag));
}

void load_array(const Plan& plan, std::string_view name, const Operand<void>& array,
                const std::filesystem::path& file) {
  detail::load_array_of_kind(plan, name, array, file, kind_of(array.tag));
}

}  // namespace wefft
