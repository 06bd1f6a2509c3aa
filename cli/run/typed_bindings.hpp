// What `wefft run --bind` says of a pipeline's ports. All of it throws `BadRequest`.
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
  /// `typed` are NAME=VALUE.
  TypedBindings(const Schedule& schedule, const std::vector<std::string>& typed);

  const std::vector<Binding>& parameters() const { return parameters_; }
  /// Only a sum over points may have none.
  bool has_file(const Port& port) const { return files_.contains(port.name); }
  const std::string& file_of(const Port& port) const { return files_.at(port.name); }
  /// Those of the sums, or else those that are read.
  const std::vector<NamedFile>& files(bool written) const { return written ? written_ : read_; }
  /// Whether it has a value for each mode of a spectrum.
  bool is_spectral_field(const Port& port) const { return spectral_fields_.contains(port.name); }
  bool has_spectral_field() const { return !spectral_fields_.empty(); }
  bool reads_spectral_field() const { return reads_spectral_field_; }

 private:
  std::vector<Binding> parameters_;
  /// By port.
  std::map<std::string, std::string> files_;
  std::vector<NamedFile> read_;
  std::vector<NamedFile> written_;
  std::set<std::string> spectral_fields_;
  bool reads_spectral_field_ = false;
};

/// Of a file that has the array of a port with this layout.
NpyHeader read_header_for(const File& file, const Port& port, const Layout& layout);
NpyHeader make_header_for(const Layout& layout);

/// A line for a sum's values, or for the file that has them.
std::string sum_as_text(const std::string& title, const HostBlock& values);
std::string sum_in_file(const Port& sum, const std::string& path);

}  // namespace wefft::cli
