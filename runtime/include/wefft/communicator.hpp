// What the core needs from MPI, so that it is tied to no MPI's ABI. Not part of the public interface.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace wefft::detail {

struct Transfer {
  int peer;
  std::byte* data;
  std::size_t bytes;
};

class Communicator {
 public:
  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual std::int64_t minimum(std::int64_t value) = 0;
  virtual void broadcast(std::span<std::byte> data, int root) = 0;
  /// Returns when all messages are done. They may be of any size.
  virtual void exchange(std::span<const Transfer> sends, std::span<const Transfer> receives) = 0;
};

}  // namespace wefft::detail
