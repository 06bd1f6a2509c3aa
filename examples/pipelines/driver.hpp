// What these examples need around their numerics: flags, a context, and MPI if a launcher started them.
#pragma once

#include <wefft/wefft.hpp>

#include <map>
#include <span>
#include <string>

namespace example {

struct Flags {
  /// Such as {"--points", "32"}.
  std::map<std::string, std::string> values;

  /// These throw `wefft::BadRequest` unless the flag's value is positive.
  double number(const std::string& name) const;
  int count(const std::string& name) const;
};

/// All of `main`. `flags` has the example's own, with their defaults; every example takes --ranks and --device too.
int run(int argc, char** argv, Flags flags, void (*solve)(const wefft::Context&, const Flags&));

/// Writes a text file with a line for each value, unless the path is empty.
void write_lines(const std::string& path, std::span<const double> values);

/// For values on the host. Collective.
void sum_over_processes(const wefft::Context& context, std::span<double> values);

}  // namespace example
