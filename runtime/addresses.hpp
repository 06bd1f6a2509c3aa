// Where the values of the local ranks' programs are during one execution.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "codegen/kernel_launch.hpp"
#include "runtime/backend.hpp"

namespace wefft {

struct Addresses {
  const std::vector<Program>& programs;
  const std::vector<Scratch>& scratch;
  std::span<const Arguments> arguments;

  int local_of(int rank) const { return rank - programs.front().rank; }

  std::byte* of(int rank, int value) const {
    const int local = local_of(rank);
    const Value& held = programs[local].values[value];
    if (held.buffer == Buffer::workspace) return scratch[local].values + held.byte_offset;
    const void* array = held.buffer == Buffer::source ? arguments[local].source : arguments[local].target;
    return static_cast<std::byte*>(const_cast<void*>(array)) + held.byte_offset;
  }

  std::byte* of(const Piece& piece) const { return of(piece.rank, piece.value) + piece.offset * element_bytes(piece); }
  Index element_bytes(const Piece& piece) const { return programs.front().values[piece.value].element.bytes(); }
  std::size_t bytes(const Message& message) const { return volume(message.piece.box) * element_bytes(message.piece); }

  /// The send that a receive from a local rank matches.
  const Message& send_for(const Message& receive, int step) const {
    const auto& sends = std::get<ExchangeStep>(programs[local_of(receive.peer)].steps[step].work).sends;
    return *std::find_if(sends.begin(), sends.end(),
                         [&](const Message& send) { return send.peer == receive.piece.rank; });
  }
  bool is_local(int rank) const { return local_of(rank) >= 0 && local_of(rank) < count(programs); }

  /// The messages for ranks in other processes.
  std::vector<detail::Transfer> remote(const std::vector<Message>& messages) const {
    std::vector<detail::Transfer> transfers;
    for (const Message& message : messages) {
      if (!is_local(message.peer)) transfers.push_back({message.peer, of(message.piece), bytes(message)});
    }
    return transfers;
  }

  void resolve(const Relocatable& data, const void* tables, std::vector<std::uint64_t>& words) const {
    data.resolve(words, [&](const Relocation& to) {
      return reinterpret_cast<std::uintptr_t>(to.value == Relocation::kTables ? tables : of(to.rank, to.value));
    });
  }
};

}  // namespace wefft
