// A pipeline's arrays on the ranks, from the files of `wefft run --bind`, and what becomes of its sums.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/job/job.hpp"
#include "cli/run/mode_order.hpp"
#include "cli/run/run_files.hpp"
#include "cli/run/typed_bindings.hpp"

namespace wefft::cli {

class BoundPorts {
 public:
  /// Reads the ports' files. Throws `BadRequest`.
  BoundPorts(const Context& context, const Plan& plan, const TypedBindings& typed, const ModeOrder& modes);

  std::vector<Binding> bindings();
  /// Reserves the sums' files, before the run. Collective.
  void reserve_sums(RunFiles& files);
  /// Writes the sums that have files, after the run, and returns a line for each sum. Collective.
  std::string report(const Job& job) const;

 private:
  void bind_array(const Port& port);
  void write(const Job& job, const Port& port) const;
  /// Makes a block of zeros that knows its place in the port's file.
  HostBlock file_block(const Port& port, int local) const;
  std::string values_of(const Port& sum, int local) const;
  NpyHeader header_of(const Port& sum) const { return typed_.header_of_sum(sum, layout(sum, 0), modes_.mark()); }
  Layout layout(const Port& port, int local) const { return plan_.layout(port.name, context_.first_rank() + local); }

  const Context& context_;
  const Plan& plan_;
  const TypedBindings& typed_;
  const ModeOrder& modes_;
  /// Both maps go by the ports' names.
  std::map<std::string, Array<std::byte>> arrays_;
  std::map<std::string, const File*> sum_files_;
};

}  // namespace wefft::cli
