// The cost model against the times that other libraries have published. It needs no GPU.
#pragma once

#include <string>

namespace wefft::bench {

/// The rows with `filter` in their names, as a table or as JSON. Throws `BadRequest` if there are none.
std::string published_report(const std::string& filter, bool as_json);

}  // namespace wefft::bench
