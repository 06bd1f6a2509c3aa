// Keeping processes in step: they all go on, or they all get the same error.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "wefft/communicator.hpp"

namespace wefft {

/// The communicator of a process that is alone.
std::unique_ptr<detail::Communicator> make_lone_communicator();

void broadcast(detail::Communicator& communicator, std::string& text, int root = 0);

/// Runs `work`, which must not use the communicator. If it throws anywhere, all processes throw the lowest rank's
/// error.
void together(detail::Communicator& communicator, const std::function<void()>& work);

}  // namespace wefft
