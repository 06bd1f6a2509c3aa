// What a tuning has measured so far, on disk, so that it can go on after a kill.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "runtime/tuning/search.hpp"

namespace wefft {

class Journal {
 public:
  /// Text that is no journal of this version of wefft gives an empty one, since only time is lost with it.
  explicit Journal(std::string_view text);

  std::string text() const;

  /// The budget that earlier runs have spent, and this one up to its last entry.
  double seconds = 0;
  /// The finished probes, by name.
  std::map<std::string, Measurement> results;
  /// How often each probe without a result was begun.
  std::map<std::string, int> attempts;
};

/// Keeps other jobs that tune the same problem at the same time away from a journal. A kill lets go of it.
class JournalLock {
 public:
  /// The path may be empty.
  explicit JournalLock(const std::filesystem::path& journal);
  JournalLock(const JournalLock&) = delete;
  JournalLock& operator=(const JournalLock&) = delete;
  ~JournalLock();

  /// The journal's path, or an empty one if another job has it.
  const std::filesystem::path& journal() const { return journal_; }

 private:
  std::filesystem::path journal_;
  int descriptor_ = -1;
};

}  // namespace wefft
