// Proves a program right by box arithmetic, without data.
#pragma once

#include <span>

#include "planner/ir/program.hpp"

namespace wefft {

/// Checks that every access is in bounds, that each point is written once and before it is read, and that no two
/// unordered steps conflict. Given the programs of all ranks, in order, it also follows stores into other ranks,
/// matches sends with receives and signals with waits, and checks two executions in a row. Throws `InternalError`.
void verify(std::span<const Program> programs);

inline void verify(const Program& program) { verify({&program, 1}); }

}  // namespace wefft
