#include "codegen/move_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "planner/base/fail.hpp"
#include "templates/move_table.hpp"

namespace wefft {
namespace {

using device::MoveEntry;
using device::PieceEntry;

constexpr Index kMostNarrowIndex = std::numeric_limits<int>::max() - device::kMoveBlockBytes;

device::Radix radix_of(Index count) {
  if (count > kMostNarrowIndex) return {static_cast<std::uint64_t>(count), 0, 0};
  const unsigned shift = 31 + std::bit_width(static_cast<std::uint64_t>(count - 1));
  return {static_cast<std::uint64_t>(count), static_cast<unsigned>((std::uint64_t{1} << shift) / count + 1), shift};
}

// The dimensions that a move's points are numbered along, the fastest first.
struct MoveWalk {
  std::vector<int> dims;
  Extents counts;
};

// The walk follows the target's memory. Dimensions that are one run in every piece are merged.
MoveWalk walk_of(const std::vector<const Piece*>& pieces) {
  const Piece& target = *pieces.front();
  const Order order = order_by(target.strides);
  MoveWalk walk;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    if (target.box.extent[*dim] == 1) continue;
    const auto continues = [&](const Piece* piece) {
      return piece->strides[*dim] == piece->strides[walk.dims.back()] * walk.counts.back();
    };
    if (!walk.dims.empty() && std::all_of(pieces.begin(), pieces.end(), continues)) {
      walk.counts.back() *= target.box.extent[*dim];
    } else {
      walk.dims.push_back(*dim);
      walk.counts.push_back(target.box.extent[*dim]);
    }
  }
  return walk;
}

// The most neighbouring elements that form an aligned vector in every piece, wherever the walk meets them.
Index lanes_of(const std::vector<const Piece*>& pieces, const MoveWalk& walk, Index most) {
  if (walk.dims.empty()) return 1;
  Index bits = most | walk.counts.front();
  for (const Piece* piece : pieces) {
    bits |= piece->strides[walk.dims.front()] == 1 ? piece->offset : 1;
    for (int place = 1; place < count(walk.dims); ++place) bits |= piece->strides[walk.dims[place]];
  }
  return bits & -bits;
}

// Appends moves to a launch's tables.
class MoveTable {
 public:
  explicit MoveTable(const MoveForm& form) : form_(form) {}

  void add(const Move& move, Relocatable& tables) {
    std::vector<const Piece*> pieces{&move.target};
    for (const Piece& source : move.sources) pieces.push_back(&source);
    const MoveWalk walk = walk_of(pieces);
    const Index points = volume(move.target.box);
    const Index first_block = std::ssize(move_of_block);
    const Index blocks = ceil_div(points * form_.element.bytes(), device::kMoveBlockBytes);
    if (first_block + blocks > std::numeric_limits<int>::max()) {
      fail<OverLimit>("a kernel needs more blocks than CUDA's limit of 2^31 - 1; use more ranks");
    }
    move_of_block.resize(first_block + blocks, tables.words.size() * kWordBytes / alignof(MoveEntry));

    MoveEntry entry{};
    entry.head.points = points;
    entry.head.first_block = first_block;
    entry.head.sources = move.sources.size();
    entry.head.lanes = lanes_of(pieces, walk, device::kMoveVectorBytes / form_.element.bytes());
    for (int place = 0; place < std::ssize(entry.radices); ++place) {
      entry.radices[place] = radix_of(place < count(walk.counts) ? walk.counts[place] : 1);
    }
    tables.append(&entry, sizeof entry);
    for (const Piece* piece : pieces) add_piece(*piece, walk, tables);
  }

  std::vector<unsigned> move_of_block;
  // This has a piece in each of the caller's arrays that the moves touch. The kernel numbers those arrays from 1.
  std::vector<const Piece*> arrays;

 private:
  // A rank's source and result are one array.
  unsigned array_of(const Piece& piece) {
    auto found = std::ranges::find(arrays, piece.rank, &Piece::rank);
    if (found == arrays.end()) found = arrays.insert(found, &piece);
    return 1 + (found - arrays.begin());
  }

  void add_piece(const Piece& piece, const MoveWalk& walk, Relocatable& tables) {
    const bool on_wire = form_.is_on_wire(piece);
    PieceEntry entry{};
    entry.head.offset = piece.offset * (on_wire ? form_.wire : form_.element).bytes();
    entry.head.array = on_wire ? 0 : array_of(piece);
    entry.head.is_narrow = on_wire && form_.wire != form_.element;
    for (int place = 0; place < count(walk.dims); ++place) entry.strides[place] = piece.strides[walk.dims[place]];
    if (on_wire) tables.relocations.push_back({count(tables.words), piece.rank, piece.value});
    tables.append(&entry, sizeof entry);
  }

  const MoveForm& form_;
};

}  // namespace

KernelSource generate_move_kernel(const std::string& label, const MoveStep& kernel) {
  const MoveForm& form = kernel.form;
  const bool is_narrow = form.wire != form.element;
  const bool is_wide = form.most_elements > kMostNarrowIndex;
  // More resident blocks would leave the kernel too few registers.
  const int resident_blocks = is_wide ? 2 : form.sums || is_narrow ? 3 : 4;
  KernelSource source{"wefft_" + label, {}, device::kMoveThreads};
  source.text = fmt::format(
      R"(// Generated by wefft: {label}. Launch with {threads} threads and 0 bytes of shared memory.
#include "templates/moves.cuh"
{wire_header}
using namespace wefft::device;

{arguments}struct Moves {{
  using Arguments = KernelArguments;
  using Real = {real};
  using Value = {value};
  using Wire = {wire};
  using Part = {part};
  using Index = {index};
  using Count = unsigned {index};

  static constexpr int kDims = {dims};
  static constexpr bool kSums = {sums}, kHasNarrowWire = {narrow};
}};

using Kernel = MovePieces<Moves>;
WEFFT_KERNEL({name}, Kernel, {threads}, {resident})
)",
      fmt::arg("label", label), fmt::arg("threads", source.threads),
      fmt::arg("wire_header", is_narrow ? "#include \"templates/wire.cuh\"\n" : ""),
      fmt::arg("real", form.element.precision == f32 ? "float" : "double"), fmt::arg("value", type_of(form.element)),
      fmt::arg("wire", type_of(form.wire)), fmt::arg("part", form.alignment == 2 ? "unsigned short" : "Real"),
      fmt::arg("index", is_wide ? "long long" : "int"), fmt::arg("dims", form.dims), fmt::arg("sums", form.sums),
      fmt::arg("narrow", is_narrow), fmt::arg("name", source.name), fmt::arg("resident", resident_blocks),
      fmt::arg("arguments", arguments_of(kernel, ArgumentList::Purpose::source).source()));
  return source;
}

ArgumentList arguments_of(const MoveStep& kernel, ArgumentList::Purpose purpose) {
  ArgumentList list(purpose, kernel.form.element.precision);
  MoveTable table(kernel.form);
  list.add_table("const char", "table", [&](Relocatable& tables) {
    for (const Move& move : kernel.moves) table.add(move, tables);
  });
  list.add_table("const unsigned", "move_of_block", [&](Relocatable& tables) { tables.append(table.move_of_block); });
  const int arrays = 1 + kernel.form.arrays;
  list.add(fmt::format("unsigned long long arrays[{}]", arrays), arrays, [&](Relocatable& arguments, int word) {
    for (const Piece* piece : table.arrays) arguments.relocations.push_back({++word, piece->rank, piece->value});
  });
  list.launch.blocks = std::ssize(table.move_of_block);
  return list;
}

}  // namespace wefft
