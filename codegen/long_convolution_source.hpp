// The constants and the table of templates/long_convolution.cuh.
#pragma once

#include "codegen/kernel_launch.hpp"

namespace wefft {

/// It writes nothing for a step that neither filters nor has a chirp.
void write_long_convolution(SourceText& out, const Transform& step);

/// Appends the weights with which the filter's spectrum fades, from its end inwards.
void append_fade(const Factor& factor, Precision precision, Relocatable& table);

}  // namespace wefft
