#include "runtime/files/npy_blocks.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/files/windows.hpp"
#include "runtime/measure/known_values.hpp"

namespace wefft {
namespace {

// This is a multiple of every page size, and Lustre's usual stripe.
constexpr Index kStripeBytes = 1 << 20;

WholeArray array_in_file(const NpyHeader& header, const OwnBlocks& blocks) {
  WholeArray whole{header.shape, natural_order(count(blocks.ranks.front().points.strides)), blocks.element_bytes};
  const bool has_batch_axis = whole.shape.size() == whole.order.size();
  if (!has_batch_axis) whole.shape.insert(whole.shape.begin(), 1);
  if (header.fortran_order) std::reverse(whole.order.begin() + (has_batch_axis ? 0 : 1), whole.order.end());
  return whole;
}

// NFS writes whole pages back, so two nodes that wrote into one page would undo each other. Therefore each process
// has one range of whole stripes. The first range has the header.
Windows stripes_of(const NpyHeader& header, int processes) {
  const Index share = round_up(ceil_div(header.file_bytes(), processes), kStripeBytes);
  Windows windows;
  for (int process = 0; process <= processes; ++process)
    windows.bounds.push_back(process * share / header.type.bytes - header.data_offset / header.type.bytes);
  return windows;
}

}  // namespace

RankBlock rank_block(const Layout& layout, const void* memory, int gpu) {
  Extents strides = layout.strides();
  strides.insert(strides.begin(), layout.batch_stride());
  // One type serves the blocks that are read and those that are written.
  return {static_cast<std::byte*>(const_cast<void*>(memory)),
          gpu,
          {.box = box_with_batch(layout), .offset = layout.offset(), .strides = std::move(strides)}};
}

void read_blocks(Team& team, const File& file, const NpyHeader& header, const OwnBlocks& blocks,
                 const Converter& convert) {
  std::vector<std::byte> unconverted;
  const auto read = [&](ElementRange range, std::span<std::byte> window) {
    if (!convert) return file.read_at(header.offset_of(range.begin), window);
    unconverted.resize(range.length() * header.type.bytes);
    file.read_at(header.offset_of(range.begin), unconverted);
    convert(unconverted, window.data());
  };
  distribute_windows(team, array_in_file(header, blocks), blocks.ranks, stripes_of(header, team.size()), read);
  team.together([&] { file.require_unchanged(); });
}

void write_blocks(Team& team, const File& file, const NpyHeader& header, const OwnBlocks& blocks) {
  const Index kept = header.type.bytes;
  const auto write = [&](ElementRange range, std::span<std::byte> window) {
    for (Index element = 1; kept < blocks.element_bytes && element < range.length(); ++element)
      std::memmove(&window[element * kept], &window[element * blocks.element_bytes], kept);
    file.write_at(header.offset_of(range.begin), window.first(range.length() * kept));
  };
  collect_windows(team, array_in_file(header, blocks), blocks.ranks, stripes_of(header, team.size()), write);
}

}  // namespace wefft
