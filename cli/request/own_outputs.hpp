// Keeps a command's outputs from replacing its inputs, or each other.
#pragma once

#include <string>
#include <vector>

#include "cli/request/command_line.hpp"

namespace wefft::cli {

/// A file, and what it is to the command, such as "the problem file".
struct NamedFile {
  std::string role;
  std::string path;
};

/// Sees through links, and works for a file that does not exist yet.
bool is_same_file(const std::string& path, const std::string& other);

/// Throws `BadRequest` for "-", by which other programs mean standard output.
void refuse_standard_output(const std::string& path);

/// Throws `BadRequest` if an output is "-", another output, one of `inputs`, a saved tuning, or a file that `line`
/// names for the problem, the plan, the machine, the choices or a tuning sweep.
void require_own_outputs(const CommandLine& line, const std::vector<NamedFile>& outputs,
                         std::vector<NamedFile> inputs = {});

}  // namespace wefft::cli
