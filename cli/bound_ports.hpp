// What `wefft run --bind` gives a pipeline's ports, and what becomes of its sums.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/job.hpp"
#include "wefft/plan.hpp"

namespace wefft::cli {

class BoundPorts {
 public:
  /// `typed` are NAME=VALUE. It reads the arrays that they name. Throws `BadRequest`.
  BoundPorts(const Context& context, const Plan& plan, const std::vector<std::string>& typed);

  std::vector<Binding> bindings();
  /// Those of the sums, or else those that it has read.
  std::vector<std::string> files(bool written) const;
  /// After the run: writes the sums that have files, and returns a line for each sum. Collective.
  std::string report(const Job& job) const;

 private:
  void bind_array(const Port& port);
  void write(const Job& job, const Port& port) const;
  std::string values_of(const Port& sum, int local) const;
  Layout layout(const Port& port, int local) const { return plan_.layout(port.name, context_.first_rank() + local); }

  const Context& context_;
  const Plan& plan_;
  /// These two are by port.
  std::map<std::string, std::string> values_;
  std::map<std::string, Array<std::byte>> arrays_;
  std::vector<Binding> parameters_;
};

}  // namespace wefft::cli
