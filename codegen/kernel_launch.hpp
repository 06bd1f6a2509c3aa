// What launches a generated kernel on one rank: all that differs between ranks.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "codegen/source_text.hpp"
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

  /// These pad the last word with zeros.
  void append(const void* data, Index bytes);
  template <class Item>
  void append(const std::vector<Item>& items) {
    append(items.data(), items.size() * sizeof(Item));
  }
};

struct KernelLaunch {
  /// There are no blocks where the rank has no data.
  Index blocks = 0;
  /// The kernel's one parameter.
  Relocatable arguments;
  /// Twiddles, counters, the shares of sums, and maps too long to be arguments. They never point into the caller's
  /// arrays.
  Relocatable tables;
};

/// A kernel's arguments. Each is added once, with its declaration and its value, so the generated struct
/// `KernelArguments` and the launch's words cannot disagree. The struct asserts its own size.
class ArgumentList {
 public:
  /// Values are computed only for a launch.
  enum class Purpose { source, launch };

  ArgumentList(Purpose purpose, Precision precision);

  /// Adds a member of `words` words. `fill(arguments, word)` sets them from that word on; they start as zeros.
  void add(std::string_view declaration, Index words, const std::function<void(Relocatable&, int)>& fill);
  void add_integer(std::string_view name, Index value);
  /// Adds a pointer to what `fill` appends to the launch's tables.
  void add_table(std::string_view pointee, std::string_view name, const std::function<void(Relocatable&)>& fill);
  void add_zeroed_table(std::string_view pointee, std::string_view name, Index bytes);
  /// Nests the members that `add_members` adds in a struct `type`, whose member is that name in lower case.
  void add_struct(std::string_view type, const std::function<void()>& add_members);

  std::string source() &&;

  KernelLaunch launch;

 private:
  Purpose purpose_;
  SourceText source_;
};

/// The launch has no blocks unless the step is a generated kernel that has work on its rank.
KernelLaunch make_launch(const Step& step);

}  // namespace wefft
