// What the core needs from MPI or TCP, so that it is tied to no MPI's ABI. Not part of the public interface.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace wefft::detail {

struct Transfer {
  int peer;
  std::byte* data;
  std::size_t bytes;
  /// Names the call that the message belongs to. Receiving a message with another stamp throws `LinkError`.
  std::uint32_t stamp = 0;
};

/// A nonblocking operation. It may be destroyed unfinished, provided that its buffers are never freed.
class Request {
 public:
  virtual ~Request() = default;

  /// Asking also lets MPI make progress.
  virtual bool is_done() = 0;
};

class PersistentRequest : public Request {
 public:
  virtual void start() = 0;
};

/// No method blocks, so that wefft can stop waiting after its time-out. Failures throw `LinkError`.
class Communicator {
 public:
  /// No message is longer than this, since the counts of MPI 3 are ints.
  static constexpr std::size_t kMostBytes = std::size_t{1} << 30;

  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual std::string_view name() const { return "MPI"; }
  /// Returns what the MPI library claims, which wefft then tries.
  virtual bool takes_gpu_pointers() const = 0;

  /// Lets the MPI move the caller's own messages, which another rank may be waiting for.
  virtual void progress() = 0;

  /// Makes `MPI_Finalize` begin by calling `callback`, which replaces any earlier one.
  virtual void before_end(std::function<void()> callback) = 0;

  /// Duplicates the caller's communicator. That must finish before any request below is made.
  virtual std::unique_ptr<Request> open() = 0;

  virtual std::unique_ptr<Request> minimum(std::int64_t& value) = 0;
  virtual std::unique_ptr<Request> broadcast(std::span<std::byte> data, int root) = 0;
  /// `values` has an entry for each rank, and each rank must have filled its own.
  virtual std::unique_ptr<Request> gather(std::span<std::int64_t> values) = 0;

  /// The messages between two ranks match in the order in which they are started.
  virtual std::unique_ptr<PersistentRequest> send(const Transfer& transfer) = 0;
  virtual std::unique_ptr<PersistentRequest> receive(const Transfer& transfer) = 0;
};

}  // namespace wefft::detail
