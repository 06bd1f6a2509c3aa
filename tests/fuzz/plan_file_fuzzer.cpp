// Plan files, with the problem, the machine and the choices in them. One that is accepted can be written and read
// again.
#include <algorithm>

#include "codegen/kernel_cache.hpp"
#include "codegen/plan_file.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace {

// Gives the bytes the sizes and the checksum of a sound file, without which no mutation would reach the header. The
// header ends at the first zero byte, unless it states a size.
std::string sealed(std::string bytes) {
  constexpr std::size_t kHeaderSizeAt = 12;
  constexpr std::size_t kFileSizeAt = 16;
  constexpr std::size_t kHeaderAt = 24;
  const auto store = [&](std::size_t begin, std::size_t end, std::size_t number) {
    for (; begin < end; number >>= 8) bytes[begin++] = static_cast<char>(number);
  };
  bytes.resize(std::max(bytes.size(), kHeaderAt));
  if (bytes.find_first_not_of('\0', kHeaderSizeAt) >= kFileSizeAt) {
    store(kHeaderSizeAt, kFileSizeAt, std::min(bytes.size(), bytes.find('\0', kHeaderAt)) - kHeaderAt);
  }
  store(kFileSizeAt, kHeaderAt, bytes.size() + wefft::digest("").size());
  return bytes + wefft::digest(bytes);
}

}  // namespace

void wefft::fuzz::try_input(std::string_view bytes) {
  unless_refused([&] { parse_plan_file(bytes, "it"); });
  std::string written;
  unless_refused([&] {
    const PlanFile file = parse_plan_file(sealed(std::string(bytes)), "it");
    written = to_bytes(file);
    require(!file.made_for().empty());
  });
  if (!written.empty()) require(to_bytes(parse_plan_file(written, "it")) == written);
}
