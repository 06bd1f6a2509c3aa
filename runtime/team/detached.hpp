// Calls that may never return, and so cannot run on a thread that must be joined.
#pragma once

#include <future>
#include <thread>

namespace wefft {

/// Starts `call` on a thread that may be left behind, so it must own all that it uses. The future never blocks when it
/// is destroyed.
template <class Call>
auto run_detached(Call call) {
  std::packaged_task<std::invoke_result_t<Call>()> task(std::move(call));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  return result;
}

}  // namespace wefft
