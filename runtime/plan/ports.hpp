// What a call binds to a pipeline's ports: from names to each rank's addresses, with every check.
#pragma once

#include <complex>
#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "planner/ir/schedule.hpp"
#include "wefft/plan.hpp"

namespace wefft {

/// Throws `BadRequest` with the names of all ports if none has this one.
int port_number(const Schedule& schedule, std::string_view name);

std::vector<Port> ports_of(const Schedule& schedule);

/// Finds a port, and throws `BadRequest` unless it is an array whose elements may be of this type.
const PortArray& array_port(const Schedule& schedule, std::string_view name, detail::ElementTag given = {});

/// Throws `BadRequest` if a binding is a vector, which only a host plan can read.
void refuse_vectors(const std::vector<Binding>& bindings);

/// Holds the numbers that one call's arguments point to.
class PortValues {
 public:
  /// `programs` are those of the local ranks.
  PortValues(const Schedule& schedule, const std::vector<Program>& programs)
      : schedule_(schedule), programs_(programs), numbers_(schedule.ports.size()), readable_(schedule.ports.size()) {}

  /// The bindings must outlive the call.
  void bind(const std::vector<Binding>& bindings, std::vector<Arguments>& arguments);
  /// Gives each parameter that has no value its default, and checks the others' addresses.
  void complete(int local, Arguments& arguments);

 private:
  template <class Number>
  const void* keep(int port, Number number);
  const void* parameter(int port, const Binding& binding);
  void check_alignment(int local, int port, const void* array) const;

  const Schedule& schedule_;
  const std::vector<Program>& programs_;
  std::vector<std::variant<std::int64_t, double, std::complex<double>>> numbers_;
  /// For each port, a parameter's address that need not be checked again for the next rank.
  std::vector<const void*> readable_;
};

}  // namespace wefft
