// A library opened at run time. NVRTC, cuFFT and NCCL are large, and many programs never need them.
#pragma once

#include <string>
#include <vector>

namespace wefft {

/// The library stays loaded until the process ends.
class SharedLibrary {
 public:
  /// Opens the first of `files` that it can. Throws `Unsupported` with the loader's reason and `remedy`.
  SharedLibrary(const std::vector<std::string>& files, const std::string& remedy);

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

/// Declares a member that points to the function of that name in the member `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name being declared
#define WEFFT_IMPORT(function) decltype(&::function) function = library.find<decltype(&::function)>(#function)

}  // namespace wefft
