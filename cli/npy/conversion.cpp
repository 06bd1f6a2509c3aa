#include "cli/npy/conversion.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "planner/problem/names.hpp"

namespace wefft::cli {
namespace {

// The file that is being read.
struct SourceFile {
  std::string name;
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
void convert(const SourceFile& file, std::span<const std::byte> from, Element element, std::byte* to) {
  for (std::size_t start = 0; start < from.size(); start += file.type.bytes, to += element.bytes()) {
    const std::byte* source = &from[start];
    const double imaginary =
        file.type.is_complex() ? decode<Scalar>(file, source + sizeof(Scalar), element.precision) : 0;
    store_number(element, to, {decode<Scalar>(file, source, element.precision), imaginary});
  }
}

void widen(const SourceFile& file, std::span<const std::byte> from, Element element, std::byte* to) {
  std::memset(to, 0, from.size() / file.type.bytes * element.bytes());
  for (std::size_t start = 0; start < from.size(); start += file.type.bytes, to += element.bytes())
    std::memcpy(to, &from[start], file.type.bytes);
}

auto converter_from(NpyType type) {
  if (type.kind == 'f' || type.kind == 'c') return type.precision() == f32 ? &convert<float> : &convert<double>;
  const bool is_signed = type.kind == 'i';
  switch (type.bytes) {
    case 1: return is_signed ? &convert<std::int8_t> : &convert<std::uint8_t>;
    case 2: return is_signed ? &convert<std::int16_t> : &convert<std::uint16_t>;
    case 4: return is_signed ? &convert<std::int32_t> : &convert<std::uint32_t>;
    default: return is_signed ? &convert<std::int64_t> : &convert<std::uint64_t>;
  }
}

}  // namespace

Converter converter_to(Element element, const File& file, const NpyHeader& header, Conversion conversion) {
  const bool moves_bytes = conversion == Conversion::none;
  if (moves_bytes ? header.type.bytes == element.bytes() : header.type == NpyType::of(element)) return {};
  const auto convert_all = moves_bytes ? &widen : converter_from(header.type);
  return [convert_all, element, source = SourceFile{file.name(), header.type, conversion}](
             std::span<const std::byte> from, std::byte* to) { convert_all(source, from, element, to); };
}

void read_block(const File& file, const NpyHeader& header, HostBlock& block, Conversion conversion) {
  Team alone(nullptr, {});
  const RankBlock own{block.bytes.data(), kNoGpu, {.box = block.box, .offset = block.first, .strides = block.strides}};
  read_blocks(alone, file, header, {{own}, block.element.bytes()},
              converter_to(block.element, file, header, conversion));
}

}  // namespace wefft::cli
