#include "codegen/kernel_launch.hpp"

#include <cstring>
#include <utility>

#include "codegen/move_kernel.hpp"
#include "codegen/piece_tables.hpp"
#include "codegen/sweep_shape.hpp"
#include "codegen/twiddles.hpp"
#include "planner/emit/turns.hpp"
#include "planner/ir/operator_sweeps.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

constexpr Index kTableAlignmentWords = 16;

// Starts a part of the tables, and makes its address the next argument.
void open_table(KernelLaunch& launch) {
  std::vector<std::uint64_t>& tables = launch.tables.words;
  tables.resize(round_up(count(tables), kTableAlignmentWords));
  launch.arguments.relocations.push_back({count(launch.arguments.words)});
  launch.arguments.words.push_back(tables.size() * kWordBytes);
}

template <class Item>
void append_table(KernelLaunch& launch, const std::vector<Item>& items) {
  open_table(launch);
  launch.tables.append(items.data(), items.size() * sizeof(Item));
}

// As the generated map computes it.
Index piece_number(const MapForm& form, const Box& box, const Piece& piece) {
  Index number = 0;
  for (const Cut& cut : form.cuts) {
    const GridSide split{cut.parts};
    number = number * cut.most_pieces + split.block_of_point(cut.length, piece.box.lower[cut.dim]) -
             split.block_of_point(cut.length, box.lower[cut.dim]);
  }
  return number;
}

void append_map(KernelLaunch& launch, const Box& box, const Map& map, const MapForm& form,
                const MapArguments& arguments) {
  if (arguments.is_held) return;
  const bool is_listed = !form.listed_dims.empty();
  for (const std::vector<int>& table : piece_tables(box, map, form.listed_dims)) append_table(launch, table);
  if (arguments.in_table) open_table(launch);
  Relocatable& out = arguments.in_table ? launch.tables : launch.arguments;
  const Index start = count(out.words);
  const Index piece_words = 1 + count(arguments.stride_dims);
  out.words.resize(start + (is_listed && arguments.in_table ? count(map) : form.most_pieces()) * piece_words);
  Index previous = -1;
  for (const Piece& piece : map) {
    const Index number = is_listed ? &piece - map.data() : piece_number(form, box, piece);
    // To the kernel, the two pieces beside a missing corner are one.
    if (std::exchange(previous, number) == number) continue;
    auto word = static_cast<int>(start + number * piece_words);
    // The map leaves out dimensions along which no piece has a second point, so the origin must too.
    Extents corner = piece.box.lower;
    for (int dim : form.order) corner[dim] = box.lower[dim];
    out.relocations.push_back({word, piece.rank, piece.value});
    out.words[word] = static_cast<std::uint64_t>(piece.offset_of(corner) * form.element.bytes());
    for (int dim : arguments.stride_dims) out.words[++word] = piece.strides[dim];
  }
}

void append_body_tables(KernelLaunch& launch, const Sweep& sweep) {
  const Precision precision = sweep.load_form.element.precision;
  if (const auto* transform = find_node<Transform>(sweep.body)) {
    open_table(launch);
    append_twiddles(*transform, sweep.tile, scale_shares(sweep).stages, precision, launch.tables.words);
  }
  for (const auto& [end, is_prologue] : ends_of(sweep.body)) {
    if (!has_roots(*end, is_prologue)) continue;
    open_table(launch);
    append_roots(*end, is_prologue, precision, launch.tables.words);
  }
  if (const Selection* selection = selection_of(sweep.body)) {
    append_table(launch, selection->table_of(sweep.rank).runs);
    if (selection->has_entries) append_table(launch, selection->table_of(sweep.rank).entries);
  }
}

void append_zeros(KernelLaunch& launch, Index bytes) {
  open_table(launch);
  launch.tables.words.resize(launch.tables.words.size() + ceil_div(bytes, kWordBytes));
}

void append_port(KernelLaunch& launch, const Sweep& sweep, const PortMap& port) {
  std::vector<std::uint64_t>& words = launch.arguments.words;
  if (port.port.role == Role::parameter) {
    launch.arguments.parameters.push_back({count(words), port.number, bytes_of(port.port)});
    words.resize(words.size() + ceil_div(bytes_of(port.port), kWordBytes));
  } else if (is_field(port.port.role)) {
    Box box = sweep.box;
    box.lower.front() = 0;  // the kernel counts the members of a chunk from the first of all
    append_map(launch, box, port.map, port.form, map_arguments(port.form));
  } else {
    launch.arguments.relocations.push_back({count(words), port.map.front().rank, port.map.front().value});
    words.push_back(0);
  }
}

// Returns the blocks.
Index append_operators(KernelLaunch& launch, const Sweep& sweep, const SweepShape& shape) {
  const Apply& apply = *find_node<Apply>(sweep.body);
  const Index members = sweep.box.extent.front() / apply.inputs();
  Index tiles = sweep.load.empty() ? 0 : blocks_for(shape, sweep.box.extent);
  if (const int sums = sums_of(apply); sums > 0) {
    launch.arguments.words.push_back(tiles);
    tiles = std::max<Index>(tiles, 1);
    append_zeros(launch, members * tiles * sums * Index{sizeof(double)});
    append_zeros(launch, members * Index{sizeof(unsigned)});
  }
  if (apply.is_sphere) {
    std::vector<std::array<int, 4>> aligned;
    for (const auto& [x, y, z] : *sweep.wave_vectors) aligned.push_back({x, y, z, 0});
    append_table(launch, aligned);
  }
  for (const PortMap& port : sweep.ports) append_port(launch, sweep, port);
  return tiles * (shape.sums_batch ? 1 : members);
}

// The block that has the corner of the piece whose turn is the first.
Index first_block(const Sweep& sweep, const SweepShape& shape, Index blocks) {
  const Map& map = sweep.reach == Reach::loads ? sweep.load : sweep.store;
  const Box walked = walked_box(sweep);
  const Index tiles = blocks_for(shape, walked.extent);
  if (map.empty() || tiles == 0) return 0;
  const Box& piece = first_turn(map, &Piece::rank, sweep.rank)->box;
  Index item = 0;
  for (const Digit& digit : shape.walk) {
    const Index along = std::max<Index>(0, piece.lower[digit.dim] - walked.lower[digit.dim]);
    item = item * digit.count(walked.extent[digit.dim]) + along / digit.step;
  }
  return item / shape.items_per_block % tiles * (blocks / tiles);
}

}  // namespace

void Relocatable::append(const void* data, Index bytes) {
  const std::size_t start = words.size();
  words.resize(start + ceil_div(bytes, kWordBytes));
  if (bytes > 0) std::memcpy(&words[start], data, bytes);
}

KernelLaunch make_launch(const KernelStep& kernel) {
  if (kernel.list) return make_move_launch(*kernel.list);
  KernelLaunch launch;
  const auto* apply = find_node<Apply>(kernel.sweeps[0].body);
  if (volume(kernel.sweeps[0].box) == 0 && (apply == nullptr || sums_of(*apply) == 0)) return launch;
  const KernelShape shape = shape_of(kernel);
  const std::vector<Sweep> parts = parts_of(kernel);
  // In place of a transform that operators do not have, whose empty struct takes a word.
  if (count(parts) > 1 && apply != nullptr && !apply->before) launch.arguments.words.push_back(0);
  for (int index = 0; index < count(parts); ++index) {
    const Sweep& sweep = parts[index];
    const SweepShape& sweep_shape = shape.sweeps[index];
    const Box walked = walked_box(sweep);
    for (int dim : sweep_shape.extent_dims) launch.arguments.words.push_back(walked.extent[dim]);
    for (int dim : sweep_shape.lower_dims) launch.arguments.words.push_back(sweep.box.lower[dim]);
    append_body_tables(launch, sweep);
    append_map(launch, sweep.box, sweep.load, sweep.load_form, sweep_shape.load);
    append_map(launch, stored_box(sweep), sweep.store, sweep.store_form, sweep_shape.store);
    if (find_node<Apply>(sweep.body) != nullptr) launch.blocks = append_operators(launch, sweep, sweep_shape);
    if (apply == nullptr) launch.blocks += blocks_for(sweep_shape, walked.extent);
  }
  if (count(parts) > 1 && apply != nullptr && !apply->after) launch.arguments.words.push_back(0);
  if (kernel.sweeps.size() > 1) {
    const Index planes = items_in(shape.planes, kernel.sweeps[0].box.extent);
    launch.blocks *= planes + kernel.lead_planes;
    append_zeros(launch, planes * Index{sizeof(unsigned)});
    append_zeros(launch,
                 2 * Index{sizeof(unsigned)} + round_up(ceil_div(launch.blocks, 8), sizeof(unsigned)));  // the backlog
  }
  if (shape.is_rotated) {
    launch.arguments.words.push_back(first_block(kernel.sweeps[0], shape.sweeps[leading_part(kernel)], launch.blocks));
  }
  return launch;
}

}  // namespace wefft
