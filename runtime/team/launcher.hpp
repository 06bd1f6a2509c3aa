// What the program that started this process says about it.
#pragma once

#include <string>

namespace wefft {

/// The name of this process's node.
std::string hostname();

/// It tells apart nodes that were given the same name.
std::string boot_id();

/// This process's number among those of its node; 0 without a launcher.
int rank_on_node();

}  // namespace wefft
