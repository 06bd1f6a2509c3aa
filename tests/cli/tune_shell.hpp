// What the tests of `wefft tune` share.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {

/// Tunings go to the folder "tunings" of the test's own.
class TuneShell : public ShellTest {
 protected:
  void SetUp() override { skip_without(Device::cpu); }

  /// Starts `command`, and kills it outright once its standard error, in "log", has `phrase`.
  Outcome kill_at(const std::string& phrase, const std::string& command) const {
    return shell("rm -f log; " + command + " 2>log & pid=$!; until grep -qs '" + phrase +
                 "' log; do kill -0 $pid || exit 99; sleep 0.01; done; kill -KILL $pid; wait $pid");
  }

  int tuning_files(const std::string& suffix) const {
    int found = 0;
    for (const std::string& name : files()) found += name.starts_with("tunings/") && name.ends_with(suffix) ? 1 : 0;
    return found;
  }

  static constexpr int kKilled = 137;

 private:
  ScopedVariable tunings_{"WEFFT_TUNING_DIR", path("tunings")};
};

}  // namespace wefft::test
