// The files of templates/, embedded at build time.
#pragma once

#include <span>
#include <string_view>

namespace wefft {

struct EmbeddedHeader {
  /// The name by which generated source includes it, such as "templates/copy.cuh".
  const char* name;
  const char* text;
};

std::span<const EmbeddedHeader> embedded_headers();

/// The template that stands in for the GPU on the CPU back end. It is no part of a cubin.
constexpr std::string_view kCpuTwin = "templates/cpu_twin.hpp";

}  // namespace wefft
