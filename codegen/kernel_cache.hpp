// Compiled kernels on disk. Any number of processes may share the folder, and damage is only a miss.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/compiler.hpp"
#include "codegen/embedded_headers.hpp"

namespace wefft {

/// 32 hexadecimal digits of the 128-bit FNV-1a hash.
std::string digest(std::string_view bytes);

/// A digest of the source and of the templates that it includes, apart from `kCpuTwin`. Editing any other template
/// leaves it as it was, and so outdates no plan file.
std::string source_key(const KernelSource& source, std::span<const EmbeddedHeader> templates = embedded_headers());

/// The cores that this process may run on.
int usable_cores();

class KernelCache {
 public:
  /// Returns `$WEFFT_CACHE_DIR`, or else `wefft` in `$XDG_CACHE_HOME` or `~/.cache`, or else an empty path.
  static std::filesystem::path default_folder();

  explicit KernelCache(std::filesystem::path folder = default_folder()) : folder_(std::move(folder)) {}

  /// Returns a binary for each source. Those that the cache lacks are compiled in parallel, and then stored.
  std::vector<std::string> binaries(const Compiler& compiler, const std::vector<KernelSource>& sources) const;

 private:
  std::optional<std::string> find(const std::string& key) const;
  /// The kernels that were compiled together share one file, under several names.
  void store(const std::vector<std::string>& keys, const std::string& binary) const;

  std::filesystem::path folder_;
};

}  // namespace wefft
