// What the program that started this process says about it.
#pragma once

#include <string>

namespace wefft {

/// The name of this process's node.
std::string hostname();

/// This process's number among those of its node; 0 without a launcher.
int rank_on_node();

}  // namespace wefft
