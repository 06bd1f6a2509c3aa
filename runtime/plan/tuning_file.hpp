// The winners of tunings, as JSON files in a folder.
//
// Each tuning replaces a file of its own, so jobs need no locks, which cluster file systems often lack.
#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "planner/planner.hpp"

namespace wefft {

/// What a tuning is for. Each member is JSON or a name, in a form that is the same for equal things.
struct TuningKey {
  std::string problem;
  std::string gpu;
  std::string topology;

  auto operator<=>(const TuningKey&) const = default;
};

TuningKey tuning_key(const Problem& problem, const Machine& machine, const std::string& gpu);

struct Tuning {
  TuningKey key;
  /// The choices that the search had to keep.
  Choices fixed;
  Choices choices;
  /// The time of a forward and a backward transform, with the tuned choices and with the default ones.
  double ms = 0;
  double default_ms = 0;
  /// The seconds at which the search was cut short. It is infinite if nothing was left to try, and 0 if unknown.
  double budget = std::numeric_limits<double>::infinity();
  /// The file that the tuning was read from.
  std::filesystem::path file = {};
};

/// Throws `BadRequest`, with a message that starts with `what`.
std::vector<Tuning> parse_tunings(std::string_view text, const std::string& what);
std::vector<Tuning> read_tunings(const std::filesystem::path& file);
std::string to_json(const std::vector<Tuning>& tunings);

/// Keeps the fastest of the tunings that have the same key and fixed choices, whatever the order of the input.
std::vector<Tuning> merged(std::vector<Tuning> tunings);

/// Returns the key's tunings that agree with `fixed`, the fastest first. It skips any whose search had more fixed.
std::vector<const Tuning*> tunings_for(const std::vector<Tuning>& tunings, const TuningKey& key, const Choices& fixed);

class TuningFolder {
 public:
  /// Returns `$WEFFT_TUNING_DIR`, or else `wefft/tuning` in `$XDG_DATA_HOME` or `~/.local/share`, or else nothing.
  static std::filesystem::path default_path();

  explicit TuningFolder(std::filesystem::path path = default_path()) : path_(std::move(path)) {}

  /// Returns the tunings of all `*.json` files. A file that cannot be read is reported, and left out.
  std::vector<Tuning> read(const std::function<void(const std::string&)>& report) const;

  /// The file for such a tuning. `suffix` ends in ".json" for its winner.
  std::filesystem::path file_for(const TuningKey& key, const Choices& fixed, std::string_view suffix) const;

  /// These throw `DeviceError` if the folder cannot be written. `save` returns the file, which the first tuning names.
  void require_writable() const;
  std::filesystem::path save(const std::vector<Tuning>& tunings, const std::string& suffix = {}) const;

 private:
  std::filesystem::path path_;
};

}  // namespace wefft
