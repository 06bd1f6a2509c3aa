// What `wefft run --bind` says of a pipeline's ports. Mistakes throw `BadRequest`.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/npy/host_block.hpp"
#include "cli/request/own_outputs.hpp"
#include "planner/ir/schedule.hpp"
#include "runtime/files/npy_header.hpp"
#include "wefft/plan.hpp"

namespace wefft::cli {

struct TypedBindings {
  /// Each of `typed` has the form NAME=VALUE, or NAME.new=FILE for what becomes of a state.
  TypedBindings(const Schedule& schedule, const std::vector<std::string>& typed);

  /// Every array has a file, except perhaps a reduction or a state. That of a state gets its new values.
  bool has_file(const Port& port) const { return paths.contains(port.name); }
  const std::string& file_of(const Port& port) const { return paths.at(port.name); }
  /// The header for a sum's file. It gets the `mark` if the sum has a value for each mode.
  NpyHeader header_of_sum(const Port& sum, const Layout& layout, const std::string& mark) const;

  std::vector<Binding> parameters;
  /// The paths of the files, by the ports' names.
  std::map<std::string, std::string> paths;
  /// The files with the values that states have before the run. Without one, they are zeros.
  std::map<std::string, std::string> first_states;
  std::vector<NamedFile> files_read;
  std::vector<NamedFile> files_written;
  /// The names of the ports that have a value for each mode of a spectrum, and the paths of those that are read.
  std::set<std::string> spectral_fields;
  std::vector<std::string> spectra_read;

 private:
  void add_file(const PortArray& array, const std::string& path, bool is_output);
};

/// Reads the header of a port's file, and checks it against the port's layout.
NpyHeader read_header_for(const File& file, const Port& port, const Layout& layout);

/// Each returns a line for the user: a sum's values, or the name of the file that has them.
std::string sum_as_text(const std::string& title, const HostBlock& values);
std::string sum_in_file(const Port& sum, const std::string& path);

}  // namespace wefft::cli
