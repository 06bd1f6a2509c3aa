// What launches a generated kernel on one rank: all that differs between ranks.
#pragma once

#include <cstdint>
#include <vector>

#include "planner/ir/program.hpp"

namespace wefft {

/// Adds an address to a word: that of a value on a rank, or that of the launch's own tables.
struct Relocation {
  static constexpr int kTables = -1;

  int word = 0;
  int rank = 0;
  int value = kTables;
};

constexpr Index kWordBytes = sizeof(std::uint64_t);

/// Copies a parameter's value into the words from this one on.
struct ParameterSlot {
  int word = 0;
  int port = 0;
  int bytes = 0;
};

struct Relocatable {
  std::vector<std::uint64_t> words;
  std::vector<Relocation> relocations;
  std::vector<ParameterSlot> parameters = {};

  /// Fills the last word with zeros.
  void append(const void* data, Index bytes);
};

struct KernelLaunch {
  /// 0 where the rank has no data.
  Index blocks = 0;
  /// The kernel's one parameter.
  Relocatable arguments;
  /// Twiddles, counters, the shares of sums, and maps too long to be arguments. They never point into the caller's
  /// arrays.
  Relocatable tables;
};

KernelLaunch make_launch(const KernelStep& kernel);

}  // namespace wefft
