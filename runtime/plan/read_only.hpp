// An array that may be written, as one that is only read.
#pragma once

#include "wefft/plan.hpp"

namespace wefft {

inline detail::Operand<const void> read_only(const detail::Operand<void>& operand) {
  detail::Operand<const void> view(nullptr);
  view.blocks.assign(operand.blocks.begin(), operand.blocks.end());
  view.bytes = operand.bytes;
  view.tag = operand.tag;
  return view;
}

}  // namespace wefft
