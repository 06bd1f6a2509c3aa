// What a tuning has measured so far, on disk, so that it can go on after a kill.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "runtime/tuning/search.hpp"

namespace wefft {

class Journal {
 public:
  /// Text that is not a journal of this wefft's is an empty one: it holds nothing but time.
  explicit Journal(std::string_view text);

  std::string text() const;

  /// The budget that earlier runs have spent, and this one up to its last entry.
  double seconds = 0;
  /// By the probe's name.
  std::map<std::string, Measurement> results;
  /// How often each probe without a result was begun.
  std::map<std::string, int> attempts;
};

}  // namespace wefft
