// Takes the place of the CPU back end in a build without it.
#include "planner/base/fail.hpp"
#include "runtime/backend/backend.hpp"

std::unique_ptr<wefft::Backend> wefft::make_cpu_backend(Team& /*team*/) {
  fail<Unsupported>("this build has no CPU back end; install Boost.Context and kissfft, and build wefft again");
}
