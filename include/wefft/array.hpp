// Memory on a context's ranks.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "wefft/context.hpp"

namespace wefft {

namespace detail {

class WorkspaceState;

/// The untyped memory behind an `Array`: one allocation for each rank of this process.
class WEFFT_API Blocks {
 public:
  Blocks(const Context& context, const std::vector<std::size_t>& bytes);
  Blocks(Blocks&& other) noexcept;
  Blocks& operator=(Blocks&& other) noexcept;
  ~Blocks();

  int count() const;
  void* data(int local) const;
  std::size_t bytes(int local) const;
  void copy_from_host(std::span<const std::byte> host, int local) const;
  void copy_to_host(std::span<std::byte> host, int local) const;

 private:
  struct State;
  void copy(int local, void* to, const void* from, std::size_t host_bytes) const;

  std::unique_ptr<State> state_;
};

}  // namespace detail

/// A distributed array: it owns one block for each rank of this process, on that rank's device. `Plan::make_input` and
/// `Plan::make_output` allocate one, uninitialised. It can be moved, but not copied. The argument `local` of its
/// methods counts this process's ranks from 0.
template <class T>
class Array {
 public:
  /// @private
  explicit Array(detail::Blocks blocks) : blocks_(std::move(blocks)) {}

  /// The number of blocks, which is the number of ranks in this process.
  int local_ranks() const { return blocks_.count(); }
  /// The address of a block on its device. It is null if the block is empty.
  T* data(int local = 0) { return static_cast<T*>(blocks_.data(local)); }
  /// The address of a block, for reading only.
  const T* data(int local = 0) const { return static_cast<const T*>(blocks_.data(local)); }
  /// The number of elements in a block, including its batch, ghost cells and padding.
  std::size_t size(int local = 0) const { return blocks_.bytes(local) / sizeof(T); }

  /// Waits for the device's earlier work, and fills a whole block. `host` must have `size(local)` elements.
  void copy_from_host(std::span<const T> host, int local = 0) { blocks_.copy_from_host(std::as_bytes(host), local); }
  /// Waits for the device's earlier work, and copies a whole block out. `host` must have `size(local)` elements.
  void copy_to_host(std::span<T> host, int local = 0) const {
    blocks_.copy_to_host(std::as_writable_bytes(host), local);
  }
  /// Waits for the device's earlier work, and returns a copy of a whole block.
  std::vector<T> to_host(int local = 0) const {
    std::vector<T> host(size(local));
    copy_to_host(host, local);
    return host;
  }

 private:
  detail::Blocks blocks_;
};

/// Scratch memory that several plans can share, whose executions then run one after another. Copies of a `Workspace`
/// refer to the same memory.
class WEFFT_API Workspace {
 public:
  /// Allocates `bytes` on each rank. Collective. `Plan::workspace_bytes_for` says how much a plan needs.
  Workspace(const Context& context, std::size_t bytes);
  /// Uses your own memory: `bytes` at each pointer, with one pointer for each rank of this process. The memory must
  /// last until the last plan that uses it is gone.
  Workspace(const Context& context, const std::vector<void*>& memory, std::size_t bytes);

  /// The workspace's size on each rank.
  std::size_t bytes() const;

 private:
  friend struct detail::Access;
  explicit Workspace(std::shared_ptr<detail::WorkspaceState> state);

  std::shared_ptr<detail::WorkspaceState> state_;
};

}  // namespace wefft
