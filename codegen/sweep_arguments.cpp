#include "codegen/sweep_arguments.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "codegen/convolution_tables.hpp"
#include "codegen/kernel_source.hpp"
#include "codegen/long_convolution_source.hpp"
#include "codegen/piece_tables.hpp"
#include "codegen/reduction_source.hpp"
#include "codegen/twiddles.hpp"
#include "planner/base/remembered.hpp"
#include "planner/emit/turns.hpp"
#include "planner/ir/operator_sweeps.hpp"
#include "planner/ir/radices.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

// The piece's place among the arguments, as the generated map computes it.
Index piece_number(const MapForm& form, const Box& box, const Piece& piece) {
  Index number = 0;
  for (const Cut& cut : form.cuts) {
    const GridSide split{cut.parts};
    number = number * cut.most_pieces + split.block_of_point(cut.length, piece.box.lower[cut.dim]) -
             split.block_of_point(cut.length, box.lower[cut.dim]);
  }
  return number;
}

// A piece is the address at which the corner of `box` would be, and then the strides that are not literals.
void add_map(ArgumentList& list, std::string_view pointee, const std::string& name, const Box& box, const Map& map,
             const MapForm& form) {
  std::vector<std::string> lookups;
  for (int dim : form.listed_dims) lookups.push_back(fmt::format("{}_along_{}", name, dim));
  if (lookups.size() > 1) lookups.push_back(name + "_cells");
  std::vector<std::vector<int>> contents;
  for (int index = 0; index < count(lookups); ++index) {
    list.add_table("const int", lookups[index], [&](Relocatable& tables) {
      if (contents.empty()) contents = piece_tables(box, map, form.listed_dims);
      tables.append(contents.at(index));
    });
  }

  std::vector<int> stride_dims = form.order;
  std::erase_if(stride_dims, [&](int dim) { return form.strides[dim].is_fixed(); });
  std::string type = fmt::format("struct {{ {}* origin;", pointee);
  for (int dim : stride_dims) type += fmt::format(" long long stride_{};", dim);
  const Index piece_words = 1 + count(stride_dims);
  const auto fill_pieces = [&](Relocatable& out, int start) {
    Index previous = -1;
    for (const Piece& piece : map) {
      const Index number = lookups.empty() ? piece_number(form, box, piece) : &piece - map.data();
      // To the kernel, the two pieces beside a missing corner are one.
      if (std::exchange(previous, number) == number) continue;
      auto word = static_cast<int>(start + number * piece_words);
      // The map leaves out dimensions along which no piece has a second point, so the origin must too.
      Extents corner = piece.box.lower;
      for (int dim : form.order) corner[dim] = box.lower[dim];
      out.relocations.push_back({word, piece.rank, piece.value});
      out.words[word] = static_cast<std::uint64_t>(piece.offset_of(corner) * form.element.bytes());
      for (int dim : stride_dims) out.words[++word] = piece.strides[dim];
    }
  };
  const Index pieces = form.most_pieces();
  if (pieces <= kMostInlinePieces)
    return list.add(fmt::format("{} }} {}[{}]", type, name, pieces), pieces * piece_words, fill_pieces);
  list.add_table(type + " } const", name, [&](Relocatable& tables) {
    const int start = count(tables.words);
    tables.words.resize(start + (lookups.empty() ? pieces : count(map)) * piece_words);
    fill_pieces(tables, start);
  });
}

// Roots take longer than the rest of a plan whose kernels are at hand, so they are remembered. The key must decide
// them.
template <class Key, class Append>
void add_numbers(ArgumentList& list, std::string_view name, const Key& key, Append append) {
  constexpr std::size_t kMostTables = 32;
  list.add_table("const Complex<Real>", name, [&](Relocatable& tables) {
    tables.append(remembered<kMostTables>(key, [&] {
      std::vector<std::uint64_t> words;
      append(words);
      return words;
    }));
  });
}

void add_transform_tables(ArgumentList& list, const Sweep& sweep, const Transform& transform) {
  const Precision precision = sweep.load_form.element.precision;
  const std::vector<double> shares = scale_shares(sweep).steps;
  const auto key = std::tuple(transform, sweep.tile.radices, sweep.tile.looped, shares, precision);
  add_numbers(list, "twiddles", key,
              [&](auto& words) { append_twiddles(transform, sweep.tile, shares, precision, words); });
  if (has_factor_table(sweep))
    add_numbers(list, "factor_twiddles", key,
                [&](auto& words) { append_factor_twiddles(transform, precision, words); });
  const Index length = transform.complex_length();
  const Index cyclic_length = sweep.tile.radix_product();
  const DftMethod method = method_of(transform, sweep.tile);
  if (!convolves(transform, sweep.tile)) return;
  if (method == DftMethod::filtered) {
    return list.add_table("const Real", "fade",
                          [&](Relocatable& tables) { append_fade(transform.factor.value(), precision, tables); });
  }
  add_numbers(list, "filter", key, [&](auto& words) { append_filter(transform, cyclic_length, precision, words); });
  if (method == DftMethod::bluestein)
    return add_numbers(list, "chirp", key, [&](auto& words) { append_chirp(length, precision, words); });
  list.add_table("const unsigned short", "powers",
                 [&](Relocatable& tables) { tables.append(generator_powers(length)); });
}

void add_body_tables(ArgumentList& list, const Sweep& sweep) {
  const Precision precision = sweep.load_form.element.precision;
  if (const auto* transform = find_node<Transform>(sweep.body)) add_transform_tables(list, sweep, *transform);
  const auto add_roots = [&](const LineEnd* end, bool is_prologue) {
    if (end == nullptr || !has_roots(*end, is_prologue)) return;
    // These are as many as the axis has points, and so too many to remember.
    list.add_table("const Complex<Real>", is_prologue ? "in_roots" : "out_roots",
                   [&](Relocatable& tables) { append_roots(*end, is_prologue, precision, tables.words); });
  };
  add_roots(find_node<Prologue>(sweep.body), true);
  add_roots(find_node<Epilogue>(sweep.body), false);
  const Selection* selection = selection_of(sweep.body);
  if (selection == nullptr) return;
  list.add_table("const Run", "runs", [&](Relocatable& out) { out.append(selection->table_of(sweep.rank).runs); });
  if (selection->key_dim && (sweep.load_form.is_held || sweep.store_form.is_held))
    list.add_integer("keys", selection->keys.points);
  if (!selection->has_entries) return;
  list.add_table("const int", "entries",
                 [&](Relocatable& out) { out.append(selection->table_of(sweep.rank).entries); });
}

void add_port(ArgumentList& list, const Sweep& sweep, const PortMap& port) {
  const std::string name = member_name(port);
  if (is_field(port.port.role)) {
    Box box = sweep.box;
    box.lower.front() = 0;  // the kernel counts the members of a chunk from the first of the whole batch
    return add_map(list, pointee_of(port), name, box, port.map, port.form);
  }
  if (port.port.role != Role::parameter) {
    return list.add(fmt::format("{}* {}", pointee_of(port), name), 1, [&](Relocatable& arguments, int word) {
      arguments.words[word] = port.map.front().offset * port.form.element.bytes();
      arguments.relocations.push_back({word, port.map.front().rank, port.map.front().value});
    });
  }
  const int bytes = bytes_of(port.port);
  const Index words = ceil_div(bytes, kWordBytes);
  const PortType type = port.port.type;
  const std::string declaration = type == PortType::structure ? fmt::format("long long {}[{}]", name, words)
                                  : type == PortType::integer ? "long long " + name
                                  : type == PortType::complex ? "::std::complex<double> " + name
                                                              : "double " + name;
  list.add(declaration, words, [&](Relocatable& arguments, int word) {
    arguments.parameters.push_back({word, port.number, bytes});
  });
}

// `blocks` is the number that each member has.
void add_reductions(ArgumentList& list, const Sweep& sweep, const Reductions& reductions, Index members, Index blocks) {
  Index copy_stride = 0;
  for (const PortMap& port : sweep.ports) {
    if (reduces_ranks(port.port.role)) copy_stride = port.form.most_extents.back();
  }
  list.add_integer("copy_stride", copy_stride);
  list.add_integer("continues", sweep.continues_reductions ? 1 : 0);
  if (reductions.numbers > 0) {
    list.add_zeroed_table("double", "shares", members * blocks * reductions.numbers * Index{sizeof(double)});
    list.add_zeroed_table("unsigned", "arrivals", members * Index{sizeof(unsigned)});
  }
  if (reductions.bin_numbers == 0) return;
  Index rows = 1;
  for (Index level = blocks; level > 1; level = ceil_div(level, kBinRowsInGroup)) rows += level;
  list.add_integer("bin_rows_of_member", rows);
  list.add_zeroed_table("double", "bin_rows", members * rows * reductions.bin_numbers * Index{sizeof(double)});
  list.add_zeroed_table("unsigned", "bin_arrivals", members * rows * Index{sizeof(unsigned)});
}

// Returns the kernel's number of blocks.
Index add_operators(ArgumentList& list, const KernelPart& part, const Apply& apply) {
  const Sweep& sweep = part.sweep;
  const Index members = sweep.box.extent.front() / apply.fields_in_box();
  Index tiles = volume(sweep.box) == 0 ? 0 : blocks_for(part.shape, sweep.box.extent);
  if (const Reductions reductions(apply); reductions.any()) {
    list.add_integer("tiles", tiles);
    tiles = std::max<Index>(tiles, 1);
    add_reductions(list, sweep, reductions, members, tiles * sweep.tile.blocks);
  }
  if (apply.frame.is_sphere) {
    list.add_table("const WaveVector", "wave_vectors", [&](Relocatable& tables) {
      std::vector<std::array<int, 4>> aligned;
      for (const auto& [x, y, z] : *sweep.wave_vectors) aligned.push_back({x, y, z, 0});
      tables.append(aligned);
    });
  }
  for (const PortMap& port : sweep.ports) add_port(list, sweep, port);
  return tiles * sweep.tile.blocks * (part.shape.sums_batch ? std::min<Index>(1, members) : members);
}

// Whether the kernel has to know where the rank's box starts along `dim`.
bool needs_lower(const Sweep& sweep, int dim) {
  const auto map_needs = [&](const MapForm& form) {
    return (dim > 0 && form.missing) ||
           std::ranges::any_of(form.cuts, [&](const Cut& cut) { return cut.dim == dim && !cut.spans; });
  };
  return needs_indices(sweep.body) || map_needs(sweep.load_form) || map_needs(sweep.store_form);
}

// Returns the part's number of blocks, which in a plane kernel is that for one plane.
Index add_part(ArgumentList& list, const KernelPart& part) {
  const Sweep& sweep = part.sweep;
  const Box walked = walked_box(sweep);
  for (int dim = 0; dim < count(sweep.extents); ++dim) {
    if (!sweep.extents[dim].is_fixed()) list.add_integer(fmt::format("extent_{}", dim), walked.extent[dim]);
  }
  for (int dim = 0; dim < count(sweep.extents); ++dim) {
    if (needs_lower(sweep, dim)) list.add_integer(fmt::format("lower_{}", dim), sweep.box.lower[dim]);
  }
  add_body_tables(list, sweep);
  if (!part.shape.holds_source)
    add_map(list, "const " + type_of(sweep.load_form.element), "load", sweep.box, sweep.load, sweep.load_form);
  if (!part.shape.holds_target)
    add_map(list, type_of(sweep.store_form.element), "store", stored_box(sweep), sweep.store, sweep.store_form);
  const auto* apply = find_node<Apply>(sweep.body);
  return apply != nullptr ? add_operators(list, part, *apply) : blocks_for(part.shape, walked.extent);
}

// The block that has the corner of the piece in the first peer that this rank visits.
Index first_block(const Sweep& sweep, const SweepShape& shape, Index blocks) {
  const Map& map = sweep.reach == Reach::loads ? sweep.load : sweep.store;
  const Box walked = walked_box(sweep);
  const Index tiles = blocks_for(shape, walked.extent);
  if (map.empty() || tiles == 0) return 0;
  const Box& piece = first_turn(map, &Piece::rank, sweep.rank)->box;
  const Extents corner = (sweep.reach == Reach::loads ? sweep.box : stored_box(sweep)).lower;
  Index item = 0;
  for (const Digit& digit : shape.walk) {
    const Index along = std::max<Index>(0, piece.lower[digit.dim] - corner[digit.dim]);
    item = item * digit.count(walked.extent[digit.dim]) + along / digit.step;
  }
  return item / shape.items_per_block % tiles * (blocks / tiles);
}

}  // namespace

ArgumentList arguments_of(const KernelStep& kernel, const KernelShape& shape, ArgumentList::Purpose purpose) {
  const KernelPart& leading = shape.parts[shape.leading];
  const bool by_planes = kernel.sweeps.size() > 1;
  ArgumentList list(purpose, leading.sweep.load_form.element.precision);
  Index& blocks = list.launch.blocks;
  for (const KernelPart& part : shape.parts) {
    const auto add_members = [&] {
      const Index own = add_part(list, part);
      // The transforms beside operators run in the operators' blocks.
      if (by_planes || &part == &leading) blocks += own;
    };
    shape.parts.size() > 1 ? list.add_struct(part.name, add_members) : add_members();
  }
  const Sweep& whole = kernel.sweeps.front();
  if (shape.has_legs()) blocks = blocks_for(leading.shape, walked_box(whole).extent) * whole.tile.blocks;
  if (by_planes) {
    const Index planes = items_in(shape.planes, leading.sweep.box.extent);
    blocks *= planes + kernel.lead_planes;
    list.add_zeroed_table("unsigned", "counters", planes * Index{sizeof(unsigned)});
    list.add_zeroed_table("unsigned", "backlog", (2 + ceil_div(blocks, 32)) * Index{sizeof(unsigned)});
  }
  if (shape.is_rotated) list.add_integer("first_block", first_block(whole, leading.shape, blocks));
  if (kernel.most_blocks > 0) {
    list.add_integer("all_blocks", blocks);
    // With equal numbers of turns, the blocks end together.
    if (blocks > 0) blocks = round_up(ceil_div(blocks, ceil_div(blocks, kernel.most_blocks)), whole.tile.blocks);
  }
  return list;
}

std::string member_name(const PortMap& port) {
  return fmt::format("{}_{}", port.port.role == Role::device_value ? "value" : "port", port.number);
}

std::string pointee_of(const PortMap& port) {
  return (is_written(port.port.role) ? "" : "const ") +
         (is_row_of_doubles(port.port.role) ? "double" : type_of(port.form.element));
}

}  // namespace wefft
