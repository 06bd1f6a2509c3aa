#include "cli/npy_blocks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>

namespace wefft::cli {
namespace {

constexpr Index kWindowBytes = 1 << 20;
// Copying this much costs about as much as a system call.
constexpr Index kCheapGapBytes = 4096;

// Elements that are neighbours in the file.
struct Run {
  Index bytes_into_window;
  Index elements;
  Index block_offset;
  Index block_stride;
};

// A part of the file that one system call moves.
struct Window {
  Index file_offset = 0;
  Index bytes = 0;
  bool has_gaps = false;
  std::vector<Run> runs;
};

// Covers the block's part of the file with windows, in file order.
void for_each_window(const NpyHeader& header, const HostBlock& block, Index widest_gap,
                     const std::function<void(const Window&)>& visit) {
  Extents shape = header.shape;
  Order order = c_order(count(block.strides));
  const bool has_batch_axis = shape.size() == order.size();
  if (!has_batch_axis) shape.insert(shape.begin(), 1);
  if (header.fortran_order) std::reverse(order.begin() + (has_batch_axis ? 0 : 1), order.end());
  const Index element_bytes = header.type.bytes;
  const Index row_length = block.box.extent[order.back()];
  const Index stride = block.strides[order.back()];

  Window window;
  const auto add = [&](Index file_offset, Index elements, Index block_offset) {
    const Index end = file_offset + elements * element_bytes;
    const Index gap = file_offset - (window.file_offset + window.bytes);
    if (!window.runs.empty() && (gap > widest_gap || end - window.file_offset > kWindowBytes)) {
      visit(window);
      window.runs.clear();
    }
    if (window.runs.empty()) window.file_offset = file_offset;
    window.has_gaps = !window.runs.empty() && (window.has_gaps || gap > 0);
    window.bytes = end - window.file_offset;
    window.runs.push_back({file_offset - window.file_offset, elements, block_offset, stride});
  };
  for_each_row(block.box, order, [&](const Extents& point) {
    Index first = 0;
    for (int dim : order) first = first * shape[dim] + point[dim];
    const Index longest_run = kWindowBytes / element_bytes;
    for (Index done = 0; done < row_length; done += longest_run) {
      add(header.data_offset + (first + done) * element_bytes, std::min(longest_run, row_length - done),
          block.offset_of(point) + done * stride);
    }
  });
  if (!window.runs.empty()) visit(window);
}

template <class Scalar>
double decode(const std::byte* source, bool is_swapped) {
  std::array<std::byte, sizeof(Scalar)> bytes{};
  std::memcpy(bytes.data(), source, sizeof(Scalar));
  if (is_swapped) std::reverse(bytes.begin(), bytes.end());
  return static_cast<double>(std::bit_cast<Scalar>(bytes));
}

template <class Scalar>
void convert(const std::byte* source, NpyType type, const Run& run, HostBlock& block) {
  for (Index i = 0; i < run.elements; ++i, source += type.bytes) {
    const double imaginary = type.is_complex() ? decode<Scalar>(source + sizeof(Scalar), type.is_swapped) : 0;
    block.set(run.block_offset + i * run.block_stride, {decode<Scalar>(source, type.is_swapped), imaginary});
  }
}

void copy_bits(const std::byte* source, NpyType type, const Run& run, HostBlock& block) {
  for (Index i = 0; i < run.elements; ++i, source += type.bytes) {
    std::memcpy(&block.bytes[(run.block_offset + i * run.block_stride) * type.bytes], source, type.bytes);
  }
}

auto converter_for(NpyType type) {
  const bool is_signed = type.kind == 'i';
  if (!is_signed && type.kind != 'u') return type.precision() == f32 ? &convert<float> : &convert<double>;
  switch (type.bytes) {
    case 1: return is_signed ? &convert<std::int8_t> : &convert<std::uint8_t>;
    case 2: return is_signed ? &convert<std::int16_t> : &convert<std::uint16_t>;
    case 4: return is_signed ? &convert<std::int32_t> : &convert<std::uint32_t>;
    default: return is_signed ? &convert<std::int64_t> : &convert<std::uint64_t>;
  }
}

}  // namespace

void read_block(const File& file, const NpyHeader& header, HostBlock& block, bool as_bits) {
  const bool has_same_type = header.type == NpyType::of(block.element);
  const auto convert_run = as_bits || has_same_type ? &copy_bits : converter_for(header.type);
  std::vector<std::byte> buffer;
  for_each_window(header, block, kCheapGapBytes, [&](const Window& window) {
    buffer.resize(window.bytes);
    file.read_at(window.file_offset, buffer);
    for (const Run& run : window.runs) convert_run(&buffer[run.bytes_into_window], header.type, run, block);
  });
}

void write_block(const File& file, const NpyHeader& header, const HostBlock& block, bool is_only_writer) {
  const Index element_bytes = header.type.bytes;
  std::vector<std::byte> buffer;
  for_each_window(header, block, is_only_writer ? kCheapGapBytes : 0, [&](const Window& window) {
    buffer.resize(window.bytes);
    if (window.has_gaps) file.read_at(window.file_offset, buffer);
    for (const Run& run : window.runs) {
      const Index dense = run.block_stride == 1 ? run.elements : 1;
      for (Index i = 0; i < run.elements; i += dense) {
        std::memcpy(&buffer[run.bytes_into_window + i * element_bytes],
                    &block.bytes[(run.block_offset + i * run.block_stride) * element_bytes], dense * element_bytes);
      }
    }
    file.write_at(window.file_offset, buffer);
  });
}

}  // namespace wefft::cli
