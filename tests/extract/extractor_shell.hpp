// Runs wefft-extract as a build would.
#pragma once

#include <fmt/format.h>

#include "build_config.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {

class ExtractorShell : public ShellTest {
 protected:
  /// `source` and `flags` are words for the shell, in which $MISTAKES is the folder of that name. The object is a.o.
  Outcome compile(const std::string& source, const std::string& flags = "") const {
    const ScopedVariable root("ROOT", WEFFT_SOURCE_DIR);
    const ScopedVariable mistakes("MISTAKES", mistakes_folder());
    const ScopedVariable compiler("COMPILER", build::kCxxCompiler);
    const ScopedVariable system("SYSTEM", WEFFT_SYSTEM_FOLDERS);
    return shell(fmt::format(R"(IFS=:; for folder in $SYSTEM; do set -- "$@" "--system=$folder"; done
        wefft-extract "$@" -- "$COMPILER" -std=c++20 -DWEFFT_HAS_OPERATORS -I"$ROOT/include" {} -o a.o -c {})",
                             flags, source));
  }

  static std::filesystem::path mistakes_folder() { return WEFFT_SOURCE_DIR "/tests/extract/mistakes"; }
};

}  // namespace wefft::test
