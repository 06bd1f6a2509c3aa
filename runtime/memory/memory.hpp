// Memory with an owner, and host memory that the processes of a node share.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace wefft {

/// A pointer that frees its memory through whatever gave it. It is null if it has no bytes.
using Memory = std::shared_ptr<std::byte>;

constexpr std::size_t kHandleBytes = 64;

struct SharedMemory {
  Memory memory;
  /// `kHandleBytes` bytes, by which other processes map it.
  std::string handle;
  /// Keeps the handle valid. The memory does not need it.
  std::shared_ptr<void> offer = {};
};

/// The memory starts as zeros. It has no name, so a killed job leaves nothing behind. These throw `DeviceError`.
SharedMemory allocate_shared_on_host(std::size_t bytes);
Memory map_shared_on_host(const std::string& handle);

/// Keeps alive what a library may still write after wefft has given up waiting for it.
void keep_forever(std::shared_ptr<void> object);

}  // namespace wefft
