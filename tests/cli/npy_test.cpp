#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "cli/npy/conversion.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/errors.hpp"

namespace wefft::test {
namespace {

using cli::HostBlock;

template <class Scalar>
std::string raw(const std::vector<Scalar>& values, bool big_endian = false) {
  std::string bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Scalar));
  for (auto at = bytes.begin(); big_endian && at != bytes.end(); at += sizeof(Scalar)) {
    std::reverse(at, at + sizeof(Scalar));
  }
  return bytes;
}

std::string dictionary(std::string_view descr, const Extents& shape, bool fortran_order = false) {
  return fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", descr, fortran_order ? "True" : "False",
                     as_tuple(shape));
}

// Its rows are padded, as those of an in-place real array are.
HostBlock block_for(const Box& box, Element element) {
  HostBlock block{element, box, Extents(box.extent.size()), {}};
  Index size = 1;
  for (int dim = count(box.extent) - 1; dim >= 0; --dim) {
    block.strides[dim] = size;
    size *= box.extent[dim] + (dim == count(box.extent) - 1 ? 2 : 0);
  }
  block.bytes.resize(size * element.bytes());
  return block;
}

std::vector<double> counting(Index points) {
  std::vector<double> values(points);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

// Reads and writes that this process has asked of the kernel.
Index system_calls() {
  std::ifstream counters("/proc/self/io");
  Index calls = 0;
  Index value = 0;
  for (std::string name; counters >> name >> value;) calls += name.starts_with("sysc") ? value : 0;
  return calls;
}

class Npy : public ShellTest {
 protected:
  NpyHeader header_of(const std::string& bytes) const {
    write("a.npy", bytes);
    return read_npy_header(File::for_reading(path("a.npy")));
  }

  HostBlock load(const std::string& bytes, const Box& box) const {
    const NpyHeader header = header_of(bytes);
    HostBlock block = block_for(box, {f64, true});
    cli::read_block(File::for_reading(path("a.npy")), header, block);
    return block;
  }

  testing::AssertionResult refuses(const std::string& bytes, std::string_view cause) const {
    return throws<BadRequest>([&] { header_of(bytes); }, {"a.npy", cause});
  }

  template <class Scalar>
  void expect_extremes_survive(const std::string& code, Precision precision) const {
    const std::vector<Scalar> values{std::numeric_limits<Scalar>::lowest(), std::numeric_limits<Scalar>::max()};
    for (const std::string order : {"<", ">"}) {
      SCOPED_TRACE(order + code);
      const bool is_complex = code.front() == 'c';
      const Index points = is_complex ? 1 : 2;
      const std::string bytes = npy_bytes(dictionary(order + code, {1, points}), raw(values, order == ">"));
      const HostBlock block = load(bytes, {{0, 0, 0}, {1, 1, points}});
      EXPECT_EQ(block.get(0).real(), static_cast<double>(values[0]));
      EXPECT_EQ(is_complex ? block.get(0).imag() : block.get(1), static_cast<double>(values[1]));
      EXPECT_EQ(header_of(bytes).type.precision(), precision);
    }
  }
};

TEST_F(Npy, ReadsEveryTypeInEitherByteOrder) {
  expect_extremes_survive<float>("f4", f32);
  expect_extremes_survive<double>("f8", f64);
  expect_extremes_survive<float>("c8", f32);
  expect_extremes_survive<double>("c16", f64);
  expect_extremes_survive<std::int8_t>("i1", f64);
  expect_extremes_survive<std::int16_t>("i2", f64);
  expect_extremes_survive<std::int32_t>("i4", f64);
  expect_extremes_survive<std::int64_t>("i8", f64);
  expect_extremes_survive<std::uint8_t>("u1", f64);
  expect_extremes_survive<std::uint16_t>("u2", f64);
  expect_extremes_survive<std::uint32_t>("u4", f64);
  expect_extremes_survive<std::uint64_t>("u8", f64);
}

TEST_F(Npy, ReadsEveryVersion) {
  for (int version : {1, 2, 3}) {
    const std::string bytes = npy_bytes(dictionary("|u1", {2, 2}), "abcd", version);
    EXPECT_EQ(load(bytes, {{0, 1, 0}, {1, 1, 1}}).get(0), double{'c'}) << "version " << version;
  }
}

TEST_F(Npy, ReadsHeadersFromOtherWriters) {
  const NpyHeader header = header_of(npy_bytes(R"({"shape":(2L,3L,),"descr":"|i1","fortran_order":True})", "abcdef"));
  EXPECT_EQ(header.shape, (Extents{2, 3}));
  EXPECT_TRUE(header.fortran_order);
  EXPECT_EQ(header.type.name(), "int8");
}

TEST_F(Npy, ReadsAMaskAsZerosAndOnes) {
  const HostBlock block = load(npy_bytes(dictionary("|b1", {1, 2}), {"\1\0", 2}), {{0, 0, 0}, {1, 1, 2}});
  EXPECT_EQ(block.get(0), 1.0);
  EXPECT_EQ(block.get(1), 0.0);
}

TEST_F(Npy, ReadsABlockInEitherOrder) {
  for (const Extents& shape : {Extents{4, 5, 6}, Extents{3, 2, 140000}}) {
    for (bool fortran : {false, true}) {
      const Box box{{1, 1, 2}, {2, shape[1] - 1, shape[2] - 3}};
      const HostBlock block = load(npy_bytes(dictionary("<f8", shape, fortran), raw(counting(product(shape)))), box);
      cli::for_each_row(box, [&](Extents at) {
        for (; at[2] < box.lower[2] + box.extent[2]; ++at[2]) {
          const Index place =
              fortran ? (at[2] * shape[1] + at[1]) * shape[0] + at[0] : (at[0] * shape[1] + at[1]) * shape[2] + at[2];
          ASSERT_EQ(block.get(block.offset_of(at)), static_cast<double>(place));
        }
      });
    }
  }
}

TEST_F(Npy, RefusesAFileThatChangesWhileItIsRead) {
  const NpyHeader header = header_of(npy_bytes(dictionary("|u1", {1, 2}), "ab"));
  const File file = File::for_reading(path("a.npy"));
  std::filesystem::last_write_time(path("a.npy"),
                                   std::filesystem::last_write_time(path("a.npy")) + std::chrono::hours(1));
  HostBlock block = block_for({{0, 0, 0}, {1, 1, 2}}, {f64, false});
  EXPECT_TRUE(throws<BadRequest>([&] { cli::read_block(file, header, block); }, {"a.npy", "changed"}));
}

TEST_F(Npy, MovesShortRowsInBulk) {
  const Index before = system_calls();
  if (before == 0) GTEST_SKIP() << "this kernel does not count system calls";
  const Extents shape{20000, 2, 3};
  load(npy_bytes(dictionary("<f8", shape), raw(counting(product(shape)))), {{0, 0, 0}, {shape[0], 1, 1}});
  EXPECT_LT(system_calls() - before, 1000);
}

TEST_F(Npy, RefusesAFileCutAnywhere) {
  const std::string bytes = npy_bytes(dictionary("<f4", {2, 2}), std::string(16, 'x'));
  EXPECT_TRUE(refuses("", "is empty"));
  for (std::size_t kept = 1; kept < bytes.size(); ++kept) EXPECT_TRUE(refuses(bytes.substr(0, kept), "truncated"));
}

TEST_F(Npy, NamesWhatItCannotRead) {
  EXPECT_TRUE(refuses("PK\3\4 and so on", ".npz"));
  EXPECT_TRUE(refuses("1.0,2.0\n3.0,4.0\n", "not a .npy file"));
  EXPECT_TRUE(refuses(npy_bytes(dictionary("<f8", {}), "12345678", 4), "version 4"));
  EXPECT_TRUE(refuses(npy_bytes(dictionary("<f2", {1, 1}), "12"), "float16"));
  EXPECT_TRUE(refuses(npy_bytes(dictionary("|O", {1, 1}), ""), "Python objects"));
  EXPECT_TRUE(refuses(npy_bytes(dictionary("", {1, 1}), ""), "dtype"));
  EXPECT_TRUE(refuses(npy_bytes("{'descr': [('x', '<f8')], 'shape': (1,)}", ""), "structured"));
  EXPECT_TRUE(refuses(npy_bytes(dictionary("<f8", {1L << 32, 1L << 32}), ""), "2^48"));
  EXPECT_TRUE(refuses(npy_bytes(dictionary("<f8", {-1, 2}), ""), "damaged header"));
  EXPECT_TRUE(refuses(npy_bytes("{'descr': '<f8', 'shape': (1, 1)}", "12345678"), "fortran_order"));
}

TEST_F(Npy, RefusesAFileThatWasCopiedAsText) {
  std::string bytes = npy_bytes(dictionary("|u1", {2, 2}), "abcd");
  bytes.insert(bytes.find('\n'), "\r");
  EXPECT_TRUE(refuses(bytes, "damaged header"));
}

}  // namespace
}  // namespace wefft::test
