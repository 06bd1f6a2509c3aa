#include "cli/npy/npy_blocks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>

#include "cli/npy/block_runs.hpp"
#include "planner/problem/names.hpp"

namespace wefft::cli {
namespace {

constexpr Index kWindowBytes = 1 << 20;
// Copying a gap of this size costs about as much as a system call.
constexpr Index kCheapGapBytes = 4096;
// This is a multiple of every page size, and Lustre's usual stripe.
constexpr Index kStripeBytes = 1 << 20;
constexpr Index kBytesGatheredAtOnce = 4 * kStripeBytes;

// A part of the file that one system call moves, counted in elements.
struct Window {
  Index first = 0;
  Index length = 0;
  bool has_gaps = false;
  std::vector<Run> runs;
};

// Covers the block's part of the file with windows, in file order.
void for_each_window(const NpyHeader& header, const HostBlock& block, const std::function<void(const Window&)>& visit) {
  const Index longest = kWindowBytes / header.type.bytes;
  Window window;
  const auto add = [&](const Run& run) {
    const Index end = run.in_file + run.length;
    const Index gap = run.in_file - (window.first + window.length);
    if (!window.runs.empty() && (gap * header.type.bytes > kCheapGapBytes || end - window.first > longest)) {
      visit(window);
      window.runs.clear();
    }
    if (window.runs.empty()) window.first = run.in_file;
    window.has_gaps = !window.runs.empty() && (window.has_gaps || gap > 0);
    window.length = end - window.first;
    window.runs.push_back(run);
  };
  BlockRuns(header, block).for_each(0, product(header.shape), [&](const Run& run) {
    for (Index done = 0; done < run.length; done += longest)
      add({run.in_file + done, std::min(longest, run.length - done), run.in_block + done * run.stride, run.stride});
  });
  if (!window.runs.empty()) visit(window);
}

// The file that is being read.
struct SourceFile {
  const std::string& name;
  NpyType type;
  Conversion conversion;
};

template <class Scalar>
double decode(const SourceFile& file, const std::byte* source, Precision precision) {
  std::array<std::byte, sizeof(Scalar)> bytes{};
  std::memcpy(bytes.data(), source, sizeof(Scalar));
  if (file.type.is_swapped) std::reverse(bytes.begin(), bytes.end());
  const auto value = std::bit_cast<Scalar>(bytes);
  const auto wide = static_cast<double>(value);
  if (precision == f32 && std::isfinite(wide) && std::abs(wide) > std::numeric_limits<float>::max())
    fail<BadRequest>("'{}' has the value {}, which is beyond the range of f32; compute in f64", file.name, value);
  if (std::is_integral_v<Scalar> && file.conversion == Conversion::exact_integers) {
    const long double kept = precision == f32 ? static_cast<float>(wide) : wide;
    if (kept != static_cast<long double>(value)) {
      fail<BadRequest>(
          "'{}' has the integer {}, which a reshape in {} would round; leave out the precision and the numbers, or "
          "give --element-bytes {}",
          file.name, value, name_of(precision), sizeof(Scalar));
    }
  }
  return wide;
}

template <class Scalar>
void convert(const SourceFile& file, const std::byte* source, const Run& run, HostBlock& block) {
  const Precision precision = block.element.precision;
  for (Index i = 0; i < run.length; ++i, source += file.type.bytes) {
    const double imaginary = file.type.is_complex() ? decode<Scalar>(file, source + sizeof(Scalar), precision) : 0;
    block.set(run.in_block + i * run.stride, {decode<Scalar>(file, source, precision), imaginary});
  }
}

// Copies `bytes` from the start of each of `length` elements. The strides are in bytes.
void copy_elements(std::byte* target, Index target_stride, const std::byte* source, Index source_stride, Index length,
                   Index bytes) {
  const Index dense = target_stride == bytes && source_stride == bytes ? length : 1;
  for (Index i = 0; i < length; i += dense)
    std::memcpy(target + i * target_stride, source + i * source_stride, dense * bytes);
}

void copy_bits(const SourceFile& file, const std::byte* source, const Run& run, HostBlock& block) {
  const Index size = block.element.bytes();
  copy_elements(&block.bytes[run.in_block * size], run.stride * size, source, file.type.bytes, run.length,
                file.type.bytes);
}

void copy_out(const HostBlock& block, const Run& run, NpyType type, std::byte* target) {
  const Index size = block.element.bytes();
  copy_elements(target, type.bytes, &block.bytes[run.in_block * size], run.stride * size, run.length, type.bytes);
}

auto converter_for(NpyType type) {
  if (type.kind == 'f' || type.kind == 'c') return type.precision() == f32 ? &convert<float> : &convert<double>;
  const bool is_signed = type.kind == 'i';
  switch (type.bytes) {
    case 1: return is_signed ? &convert<std::int8_t> : &convert<std::uint8_t>;
    case 2: return is_signed ? &convert<std::int16_t> : &convert<std::uint16_t>;
    case 4: return is_signed ? &convert<std::int32_t> : &convert<std::uint32_t>;
    default: return is_signed ? &convert<std::int64_t> : &convert<std::uint64_t>;
  }
}

// A real field's mode -G is the conjugate of its mode G.
void conjugate_negated_modes(HostBlock& block) {
  for (Index mode = 0; mode < std::ssize(block.places); ++mode) {
    if (!block.places[mode].is_negated) continue;
    for (Index member = 0; member < block.box.extent[0]; ++member) {
      const Index offset = block.first + member * block.strides[0] + mode * block.strides[1];
      block.set(offset, std::conj(block.get(offset)));
    }
  }
}

// Short runs are written in one call, together with what the file already has between them.
void write_alone(const File& file, const NpyHeader& header, const HostBlock& block) {
  std::vector<std::byte> buffer;
  for_each_window(header, block, [&](const Window& window) {
    buffer.resize(window.length * header.type.bytes);
    if (window.has_gaps) file.read_at(header.offset_of(window.first), buffer);
    for (const Run& run : window.runs)
      copy_out(block, run, header.type, &buffer[(run.in_file - window.first) * header.type.bytes]);
    file.write_at(header.offset_of(window.first), buffer);
  });
}

// In a message, this label comes before each run's elements.
struct RunLabel {
  Index in_file;
  Index length;
};

void unpack_runs(std::span<const std::byte> message, NpyType type, Index first, std::span<std::byte> buffer) {
  while (!message.empty()) {
    RunLabel label{};
    std::memcpy(&label, message.data(), sizeof label);
    const std::span elements = message.subspan(sizeof label, label.length * type.bytes);
    std::memcpy(&buffer[(label.in_file - first) * type.bytes], elements.data(), elements.size());
    message = message.subspan(sizeof label + elements.size());
  }
}

// NFS writes whole pages back, so two nodes that wrote into one page would undo each other. Therefore each process
// writes one range of whole stripes, whose elements the others send to it. The first range has the header.
void write_together(const Job& job, const File& file, const NpyHeader& header, const HostBlock& block) {
  const BlockRuns runs(header, block);
  const Index share = round_up(ceil_div(header.file_bytes(), job.size()), kStripeBytes);
  for (Index done = 0; done < share; done += kBytesGatheredAtOnce) {
    const auto elements_of = [&](int writer) {
      const auto element_at = [&](Index byte) {
        const Index in_file =
            std::clamp(writer * share + std::min(byte, share), header.data_offset, header.file_bytes());
        return (in_file - header.data_offset) / header.type.bytes;
      };
      return std::pair(element_at(done), element_at(done + kBytesGatheredAtOnce));
    };
    std::vector<Job::Message> messages(job.size());
    for (int writer = 0; writer < job.size(); ++writer) {
      Job::Message& message = messages[writer];
      const auto [begin, end] = elements_of(writer);
      if (begin == end) continue;
      runs.for_each(begin, end, [&](const Run& run) {
        const RunLabel label{run.in_file, run.length};
        const std::size_t start = message.size();
        message.resize(start + sizeof label + run.length * header.type.bytes);
        std::memcpy(&message[start], &label, sizeof label);
        copy_out(block, run, header.type, &message[start + sizeof label]);
      });
    }
    messages = job.exchange(messages);
    job.together([&] {
      const auto [begin, end] = elements_of(job.rank());
      std::vector<std::byte> buffer((end - begin) * header.type.bytes);
      for (const Job::Message& message : messages) unpack_runs(message, header.type, begin, buffer);
      file.write_at(header.offset_of(begin), buffer);
    });
  }
}

}  // namespace

void read_block(const File& file, const NpyHeader& header, HostBlock& block, Conversion conversion) {
  const bool is_copied = conversion == Conversion::none || header.type == NpyType::of(block.element);
  const auto convert_run = is_copied ? &copy_bits : converter_for(header.type);
  const SourceFile source{file.name(), header.type, conversion};
  std::vector<std::byte> buffer;
  for_each_window(header, block, [&](const Window& window) {
    buffer.resize(window.length * header.type.bytes);
    file.read_at(header.offset_of(window.first), buffer);
    for (const Run& run : window.runs)
      convert_run(source, &buffer[(run.in_file - window.first) * header.type.bytes], run, block);
  });
  file.require_unchanged();
  conjugate_negated_modes(block);
}

void write_block(const Job& job, const File& file, const NpyHeader& header, HostBlock block) {
  conjugate_negated_modes(block);
  job.size() == 1 ? write_alone(file, header, block) : write_together(job, file, header, block);
}

}  // namespace wefft::cli
