// NVRTC, cuFFT or NCCL, opened at run time. They are large, and many programs never need them.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace wefft {

/// The library stays loaded until the process ends.
class NvidiaLibrary {
 public:
  /// Opens one of `files`, which are its versions in the order of preference. It takes a copy that the process has
  /// loaded, or else looks in the folders of `prefer_libraries_in`, on the loader's path, and in the folder that the
  /// build found. It passes over copies that `suits` rejects, unless it finds no other. Throws `Unsupported` if there
  /// is none at all.
  NvidiaLibrary(const std::vector<std::string>& files, const std::filesystem::path& built_with,
                const std::function<bool(const NvidiaLibrary&)>& suits = {});

  template <class Function>
  Function find(const char* name) const {
    return reinterpret_cast<Function>(address_of(name));
  }

  /// The file that holds the function `name`, with links resolved.
  std::string path_of(const char* name) const;

 private:
  void* address_of(const char* name) const;

  void* handle_ = nullptr;
};

/// Returns the files of a toolkit's library that this build can use, given its major version here and in CUDA 13. What
/// wefft calls is the same in CUDA 12 and 13, and the older comes first, since it runs on the drivers of both.
std::vector<std::string> versions_of(const std::string& library, int built_with, int in_cuda_13);

/// Declares a member that points to the function of that name in the member `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name being declared
#define WEFFT_IMPORT(function) decltype(&::function) function = library.find<decltype(&::function)>(#function)

}  // namespace wefft
