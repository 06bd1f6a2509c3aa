// What the core needs from MPI, so that it is tied to no MPI's ABI. Not part of the public interface.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

namespace wefft::detail {

struct Transfer {
  int peer;
  std::byte* data;
  std::size_t bytes;
  /// Names the call that it belongs to. A receive that meets another throws `LinkError`.
  std::uint32_t stamp = 0;
};

/// Something that goes on while the process does other things. It may be dropped unfinished, if its buffers stay.
class Request {
 public:
  virtual ~Request() = default;

  /// Also lets the MPI make progress.
  virtual bool is_done() = 0;
};

class PersistentRequest : public Request {
 public:
  virtual void start() = 0;
};

/// Nothing here blocks, so that the core can give up. Failures throw `LinkError`.
class Communicator {
 public:
  /// MPI 3 counts are ints.
  static constexpr std::size_t kMostBytes = std::size_t{1} << 30;

  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// What the MPI says of itself.
  virtual bool takes_gpu_pointers() const = 0;

  /// Lets the MPI move the caller's own messages, which another rank may be waiting for.
  virtual void progress() = 0;

  /// Has `MPI_Finalize` call this first, in place of any earlier one.
  virtual void before_end(std::function<void()> callback) = 0;

  /// Must finish before any of the rest.
  virtual std::unique_ptr<Request> open() = 0;

  virtual std::unique_ptr<Request> minimum(std::int64_t& value) = 0;
  virtual std::unique_ptr<Request> broadcast(std::span<std::byte> data, int root) = 0;
  /// Each rank has filled its own entry.
  virtual std::unique_ptr<Request> gather(std::span<std::int64_t> values) = 0;

  /// The messages of a pair match in the order in which they start.
  virtual std::unique_ptr<PersistentRequest> send(const Transfer& transfer) = 0;
  virtual std::unique_ptr<PersistentRequest> receive(const Transfer& transfer) = 0;
};

}  // namespace wefft::detail
