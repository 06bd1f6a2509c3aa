// Transforms of whole arrays in the host's memory, which may be larger than the GPUs. docs/host-arrays.md is the
// manual.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <new>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wefft/plan.hpp"

namespace wefft {

/// Settings for making a `HostPlan`.
struct HostOptions {
  /// The bytes that the plan may allocate on each GPU. It never takes more than 90% of what is free, the default.
  std::optional<std::size_t> memory_limit = {};
  /// How many of the context's ranks to use, from the first on. The plan uses fewer if it cuts the array into fewer
  /// slices. By default, the plan chooses.
  std::optional<int> ranks = {};
  /// What computes the 1-D transforms.
  Engine engine = Engine::automatic;
  /// Receives the fraction of a call that is done, on the calling thread. If it throws, the call stops and rethrows.
  std::function<void(double)> progress = {};
};

namespace detail {

class HostPlanState;

WEFFT_API void* allocate_pinned(std::size_t bytes);
WEFFT_API void free_pinned(void* memory, std::size_t bytes) noexcept;

/// A pointer, or a contiguous range such as a vector, whose size is then checked.
template <class Void>
struct HostOperand {
  HostOperand(std::nullptr_t) {}
  template <class T>
  HostOperand(T* pointer) : tag(element_tag<std::remove_const_t<T>>), data(pointer) {}
  template <std::ranges::contiguous_range Range>
  HostOperand(Range&& range)  // NOLINT(bugprone-forwarding-reference-overload): it is no range itself
      : tag(element_tag<std::ranges::range_value_t<Range>>),
        data(std::ranges::data(range)),
        bytes(std::ranges::size(range) * sizeof(std::ranges::range_value_t<Range>)) {}

  ElementTag tag = ElementTag::unchecked;
  Void* data = nullptr;
  std::optional<std::size_t> bytes = {};
};

}  // namespace detail

/// Allocates pinned host memory, which GPUs copy at the full rate of their links. If pinning fails, the memory is
/// ordinary.
template <class T>
struct PinnedAllocator {
  /// The type of the elements.
  using value_type = T;

  /// Makes an allocator, which has no state.
  PinnedAllocator() = default;
  /// Converts from the allocator of another element type.
  template <class Other>
  PinnedAllocator(const PinnedAllocator<Other>&) {}

  /// Returns uninitialised memory for `count` elements.
  T* allocate(std::size_t count) {
    if (count > std::numeric_limits<std::size_t>::max() / sizeof(T)) throw std::bad_array_new_length();
    return static_cast<T*>(detail::allocate_pinned(count * sizeof(T)));
  }
  /// Frees memory that `allocate` returned for the same `count`.
  void deallocate(T* memory, std::size_t count) noexcept { detail::free_pinned(memory, count * sizeof(T)); }
  /// All these allocators are equal, so each can free the memory of another.
  bool operator==(const PinnedAllocator&) const = default;
};

/// A `std::vector` in pinned memory, which a `HostPlan` streams fastest.
template <class T>
using PinnedVector = std::vector<T, PinnedAllocator<T>>;

/// Transforms a whole array in the host's memory by streaming it through the GPUs in slices. It takes pinned, pageable
/// and memory-mapped arrays, and gives the result in natural order. It can be moved, but not copied.
class WEFFT_API HostPlan {
 public:
  /// Plans and compiles the transform. The context must have one process. The members of `problem` that spread it over
  /// ranks are ignored.
  HostPlan(const Context& context, const Problem& problem, const HostOptions& options = {});
  /// Takes over another plan.
  HostPlan(HostPlan&& other) noexcept;
  /// Frees this plan, and takes over another.
  HostPlan& operator=(HostPlan&& other) noexcept;
  /// Frees the plan's memory on the GPUs and on the host.
  ~HostPlan();

  /// Transforms `input` into `output`, and returns when that is complete. An in-place plan takes the same array twice.
  void forward(const detail::HostOperand<const void>& input, const detail::HostOperand<void>& output);
  /// Transforms the spectrum `output` back into `input`, and returns when that is complete.
  void backward(const detail::HostOperand<const void>& output, const detail::HostOperand<void>& input);
  /// Runs a pipeline, and returns when it is complete. Bind the ports' arrays as vectors, or as pointers into the
  /// host's memory.
  void run(const detail::HostOperand<const void>& input, const detail::HostOperand<void>& output,
           const std::vector<Binding>& bindings = {});

  /// Says where each point of the whole input lies in memory.
  Layout input_layout() const;
  /// Says where each point of the whole output lies in memory.
  Layout output_layout() const;
  /// Returns the ports that a call of the pipeline binds.
  std::vector<Port> ports() const;
  /// Says where each point of a port's whole array lies in memory.
  Layout layout(std::string_view port) const;

  /// The bytes of host memory that a call needs besides its arrays. The first call that needs them allocates them.
  std::size_t scratch_bytes(Direction direction = Direction::forward) const;
  /// Lends the plan that scratch memory, such as a mapped file, until the plan is destroyed or is lent other memory.
  void use_scratch(std::span<std::byte> memory);

  /// How many of the context's ranks the plan uses.
  int ranks() const;
  /// How many bytes the plan has allocated on the GPU of each rank.
  std::size_t device_bytes() const;
  /// How many times a call streams the whole array through the GPUs.
  int rounds(Direction direction = Direction::forward) const;

  /// The problem that the plan computes.
  const Problem& problem() const;
  /// Describes the plan's rounds and slices, for people to read.
  std::string describe(Direction direction = Direction::forward) const;

 private:
  detail::HostPlanState& state() const;

  std::unique_ptr<detail::HostPlanState> state_;
};

}  // namespace wefft
