// Arrays whose every element tells which point of the whole array it is.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "codegen/files.hpp"
#include "runtime/files/npy_blocks.hpp"
#include "tests/support/devices.hpp"
#include "wefft/files.hpp"
#include "wefft/language_support.hpp"

namespace wefft::test {

/// What an array has between its points.
inline constexpr char kGap = '\xEE';

/// Returns a block of `bytes`, with gaps wherever it has no point. A point's bytes follow from its index in C order.
inline std::string numbered_block(const Piece& points, const Extents& shape, Index element_bytes, Index bytes) {
  std::string block(bytes, kGap);
  for (Index number = 0; number < volume(points.box); ++number) {
    Extents point = points.box.lower;
    for (Index dim = std::ssize(point) - 1, rest = number; dim >= 0; rest /= points.box.extent[dim--])
      point[dim] += rest % points.box.extent[dim];
    Index index = 0;
    for (int dim = 0; dim < count(point); ++dim) index = index * shape[dim] + point[dim];
    for (Index byte = 0; byte < element_bytes; ++byte)
      block[points.offset_of(point) * element_bytes + byte] = static_cast<char>((index >> (byte % 2 * 7)) + byte);
  }
  return block;
}

inline std::string numbered_block(const Layout& layout) {
  return numbered_block(rank_block(layout, nullptr, kNoGpu).points, shape_in_file(layout, true),
                        static_cast<Index>(layout.element_bytes()), static_cast<Index>(layout.bytes()));
}

inline std::string numbered_whole(const WholeArray& whole) {
  const Piece all{.box = {Extents(whole.shape.size()), whole.shape},
                  .strides = dense_strides(whole.shape, whole.order)};
  return numbered_block(all, whole.shape, whole.element_bytes, product(whole.shape) * whole.element_bytes);
}

inline std::string as_text(const std::vector<std::byte>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A plan's input or output, which starts with gaps everywhere.
struct NumberedArray {
  NumberedArray(const Context& context, const Plan& plan, std::string_view name)
      : array(name == "input" ? plan.make_input<std::byte>() : plan.make_output<std::byte>()) {
    for (int local = 0; local < context.local_ranks(); ++local) {
      const int rank = context.first_rank() + local;
      layouts.push_back(name == "input" ? plan.input_layout(rank) : plan.output_layout(rank));
      array.copy_from_host(std::vector(array.size(local), static_cast<std::byte>(kGap)), local);
    }
  }

  void number() {
    for (int local = 0; local < count(layouts); ++local) {
      const std::string block = numbered_block(layouts[local]);
      array.copy_from_host(std::as_bytes(std::span(block)), local);
    }
  }

  /// Whether the points have their numbers, and all else is untouched.
  bool is_numbered() const {
    for (int local = 0; local < count(layouts); ++local) {
      if (as_text(array.to_host(local)) != numbered_block(layouts[local])) return false;
    }
    return true;
  }

  Array<std::byte> array;
  std::vector<Layout> layouts;
};

class FilesTest : public BackendTest {
 protected:
  /// Its plans compile nothing unless they run.
  static Context quick_context(int ranks) {
    Context context = make_context(ranks);
    detail::compile_sparingly(context);
    return context;
  }

  std::filesystem::path path(const std::string& name = "a.npy") const { return folder_.path() / name; }
  std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) names.insert(entry.path().filename());
    return names;
  }

 private:
  ScratchFolder folder_{temporary_folder()};
};

}  // namespace wefft::test
