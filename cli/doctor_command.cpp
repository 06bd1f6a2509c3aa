#include <fmt/core.h>

#include <algorithm>

#include "build_config.hpp"
#include "cli/commands.hpp"
#include "runtime/diagnosis.hpp"

namespace wefft::cli {
namespace {

std::string report(const Job& job) {
  std::vector<Finding> findings = diagnose();
  findings.push_back({"MPI", WEFFT_HAVE_MPI == 1, job.describe()});
  std::size_t width = 0;
  for (const Finding& finding : findings) width = std::max(width, finding.part.size());
  std::string text = fmt::format("wefft {}\n", build::kVersion);
  for (const Finding& finding : findings) {
    text += fmt::format("  {:{}}  {:7}  {}\n", finding.part, width, finding.works ? "ok" : "missing", finding.detail);
  }
  return text;
}

}  // namespace

void doctor_command(const CommandLine& /*line*/, const Job& job) {
  job.print(job.together([&] { return job.is_first() ? report(job) : ""; }));
}

}  // namespace wefft::cli
