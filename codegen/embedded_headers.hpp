// The files of templates/, embedded at build time.
#pragma once

#include <span>

namespace wefft {

struct EmbeddedHeader {
  /// As generated source includes it, such as "templates/copy.cuh".
  const char* name;
  const char* text;
};

std::span<const EmbeddedHeader> embedded_headers();

}  // namespace wefft
