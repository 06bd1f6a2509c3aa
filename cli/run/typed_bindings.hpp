// What `wefft run --bind` says of a pipeline's ports. Mistakes throw `BadRequest`.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/npy/host_block.hpp"
#include "cli/npy/npy_header.hpp"
#include "cli/request/own_outputs.hpp"
#include "planner/ir/schedule.hpp"
#include "wefft/plan.hpp"

namespace wefft::cli {

class TypedBindings {
 public:
  /// Each of `typed` has the form NAME=VALUE.
  TypedBindings(const Schedule& schedule, const std::vector<std::string>& typed);

  const std::vector<Binding>& parameters() const { return parameters_; }
  /// Every array has a file, except perhaps a sum over points.
  bool has_file(const Port& port) const { return files_.contains(port.name); }
  const std::string& file_of(const Port& port) const { return files_.at(port.name); }
  /// The files of the sums if `written`, and otherwise those that the run reads.
  const std::vector<NamedFile>& files(bool written) const { return written ? written_ : read_; }
  /// Whether the port has a value for each mode of a spectrum.
  bool is_spectral_field(const Port& port) const { return spectral_fields_.contains(port.name); }
  bool has_spectral_field() const { return !spectral_fields_.empty(); }
  /// The files that the run reads and that have a value for each mode.
  const std::vector<std::string>& spectra_read() const { return spectra_read_; }
  /// The header for a sum's file. It gets the `mark` if the sum has a value for each mode.
  NpyHeader header_of_sum(const Port& sum, const Layout& layout, const std::string& mark) const;

 private:
  std::vector<Binding> parameters_;
  /// The paths, by the ports' names.
  std::map<std::string, std::string> files_;
  std::vector<NamedFile> read_;
  std::vector<NamedFile> written_;
  std::set<std::string> spectral_fields_;
  std::vector<std::string> spectra_read_;
};

/// Reads the header of a port's file, and checks it against the port's layout.
NpyHeader read_header_for(const File& file, const Port& port, const Layout& layout);

/// Each returns a line for the user: a sum's values, or the name of the file that has them.
std::string sum_as_text(const std::string& title, const HostBlock& values);
std::string sum_in_file(const Port& sum, const std::string& path);

}  // namespace wefft::cli
