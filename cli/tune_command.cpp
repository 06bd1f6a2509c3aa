#include "cli/commands.hpp"
#include "wefft/error.hpp"

namespace wefft::cli {

void tune_command(const CommandLine& /*line*/, const Job& job) {
  job.together([] { throw Unsupported("this build cannot tune from the command line"); });
}

}  // namespace wefft::cli
