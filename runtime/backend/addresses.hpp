// Where the values of the local ranks' programs are during one execution.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "codegen/kernel_launch.hpp"
#include "runtime/backend/backend.hpp"

namespace wefft {

struct Addresses {
  const std::vector<Program>& programs;
  const std::vector<Scratch>& scratch;
  std::span<const Arguments> arguments;

  int local_of(int rank) const { return rank - programs.front().rank; }

  std::byte* of(int rank, int value) const {
    const Value& held = programs.front().values[value];
    if (!is_local(rank)) return scratch.front().peers.at(rank).get() + held.byte_offset;
    const int local = local_of(rank);
    if (held.buffer == Buffer::workspace) return scratch[local].values.get() + held.byte_offset;
    const Arguments& own = arguments[local];
    // Until the first call, a graph has no ports.
    const void* array = held.buffer == Buffer::port     ? (own.ports.empty() ? nullptr : own.ports[held.port])
                        : held.buffer == Buffer::source ? own.source
                                                        : own.target;
    return static_cast<std::byte*>(const_cast<void*>(array)) + held.byte_offset;
  }

  std::byte* of(const Piece& piece) const { return of(piece.rank, piece.value) + piece.offset * element_bytes(piece); }
  Index element_bytes(const Piece& piece) const { return programs.front().values[piece.value].element.bytes(); }
  std::size_t bytes(const Message& message) const { return volume(message.piece.box) * element_bytes(message.piece); }

  /// The receive that a send to a local rank matches.
  const Message& receive_for(const Message& send, int step) const {
    const auto& receives = std::get<ExchangeStep>(programs[local_of(send.peer)].steps[step].work).receives;
    return *std::find_if(receives.begin(), receives.end(),
                         [&](const Message& receive) { return receive.peer == send.piece.rank; });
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

  void relocate(const std::vector<Relocation>& relocations, const void* tables,
                std::vector<std::uint64_t>& words) const {
    for (const Relocation& to : relocations) {
      words[to.word] +=
          reinterpret_cast<std::uintptr_t>(to.value == Relocation::kTables ? tables : of(to.rank, to.value));
    }
  }

  void resolve(int local, const Relocatable& data, const void* tables, std::vector<std::uint64_t>& words) const {
    words = data.words;
    relocate(data.relocations, tables, words);
    for (const ParameterSlot& slot : data.parameters) {
      if (!arguments[local].ports.empty())
        std::memcpy(&words[slot.word], arguments[local].ports[slot.port], slot.bytes);
    }
  }
};

}  // namespace wefft
