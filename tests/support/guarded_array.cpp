#include "tests/support/guarded_array.hpp"

#include <algorithm>

#include "build_config.hpp"

namespace wefft::test {
namespace {

// The address sanitizer is the better guard, since it sees reads too.
constexpr std::size_t kGuardBytes = WEFFT_SANITIZE ? 0 : 256;
constexpr std::byte kNanByte{0xff};
constexpr std::byte kPayloadByte{0x5a};

Array<std::byte> allocate_with_margin(const Context& context, std::vector<std::size_t> bytes, std::size_t margin) {
  for (std::size_t& block_bytes : bytes) block_bytes += margin;
  return Array<std::byte>(detail::Blocks(context, bytes));
}

}  // namespace

GuardedArray::GuardedArray(const Context& context, const std::vector<std::size_t>& bytes, std::size_t shift)
    : bytes_(bytes), start_(kGuardBytes + shift), memory_(allocate_with_margin(context, bytes, start_ + kGuardBytes)) {
  fill_with_nan();
}

void* GuardedArray::data(int local) { return bytes_[local] == 0 ? nullptr : memory_.data(local) + start_; }

void GuardedArray::scatter(const Field& field, const Layouts& layouts) {
  for (int local = 0; local < memory_.local_ranks(); ++local) {
    Bytes block(memory_.size(local), kNanByte);
    for (std::size_t byte = 0; byte < bytes_[local]; byte += sizeof(float)) block[start_ + byte] = kPayloadByte;
    scatter_block(field, layouts[local], std::span(block).subspan(start_, bytes_[local]));
    memory_.copy_from_host(block, local);
  }
}

Field GuardedArray::gather(const Layouts& layouts, std::int64_t batch, bool as_bits) const {
  Field field = unknown_field(layouts.front(), batch);
  field.holds_bits = as_bits;
  const std::vector<Bytes> blocks = contents();
  for (int local = 0; local < memory_.local_ranks(); ++local) gather_block(blocks[local], layouts[local], field);
  return field;
}

void GuardedArray::fill_with_nan() {
  for (int local = 0; local < memory_.local_ranks(); ++local) {
    memory_.copy_from_host(Bytes(memory_.size(local), kNanByte), local);
  }
}

std::vector<Bytes> GuardedArray::contents() const {
  std::vector<Bytes> blocks;
  for (int local = 0; local < memory_.local_ranks(); ++local) {
    const Bytes block = memory_.to_host(local);
    blocks.emplace_back(block.data() + start_, block.data() + start_ + bytes_[local]);
  }
  return blocks;
}

bool GuardedArray::guards_are_intact() const {
  const auto untouched = [](std::span<const std::byte> guard) {
    return std::all_of(guard.begin(), guard.end(), [](std::byte value) { return value == kNanByte; });
  };
  for (int local = 0; local < memory_.local_ranks(); ++local) {
    const Bytes block = memory_.to_host(local);
    if (!untouched(std::span(block).first(start_)) || !untouched(std::span(block).last(kGuardBytes))) return false;
  }
  return true;
}

}  // namespace wefft::test
