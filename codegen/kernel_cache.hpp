// Compiled kernels on disk. Any number of processes may share the folder, and damage is only a miss.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/compiler.hpp"

namespace wefft {

/// 32 hexadecimal digits of the 128-bit FNV-1a hash.
std::string digest(std::string_view bytes);

/// It changes with anything that a kernel is compiled from, the templates included.
std::string source_key(const KernelSource& source);

/// The cores that this process may run on.
int usable_cores();

class KernelCache {
 public:
  /// `$WEFFT_CACHE_DIR`, or else `wefft` in `$XDG_CACHE_HOME` or `~/.cache`. Empty if there is no home.
  static std::filesystem::path default_folder();

  explicit KernelCache(std::filesystem::path folder = default_folder()) : folder_(std::move(folder)) {}

  /// A binary for each source. Those that are missing are compiled in parallel, and then stored.
  std::vector<std::string> binaries(const Compiler& compiler, const std::vector<KernelSource>& sources) const;

 private:
  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, const std::string& binary) const;

  std::filesystem::path folder_;
};

}  // namespace wefft
