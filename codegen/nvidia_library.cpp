#include "codegen/nvidia_library.hpp"

#include <dlfcn.h>
#include <fmt/ranges.h>

#include "planner/base/fail.hpp"
#include "wefft/language_support.hpp"

namespace wefft {
namespace {

std::vector<std::filesystem::path> preferred_folders;

}  // namespace

void detail::prefer_libraries_in(const std::vector<std::filesystem::path>& folders) { preferred_folders = folders; }

std::vector<std::string> versions_of(const std::string& library, int built_with, int in_cuda_13) {
  std::vector<std::string> files{fmt::format("{}.so.{}", library, built_with)};
  if (built_with < in_cuda_13) files.push_back(fmt::format("{}.so.{}", library, in_cuda_13));
  return files;
}

NvidiaLibrary::NvidiaLibrary(const std::vector<std::string>& files, const std::filesystem::path& built_with,
                             const std::function<bool(const NvidiaLibrary&)>& suits) {
  std::string reason;
  void* first_unsuited = nullptr;
  const auto open = [&](const std::filesystem::path& file, int flags = 0) {
    if (handle_ != nullptr) return;
    handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | flags);
    // Why a file that exists will not load says more than that another is missing.
    if (handle_ == nullptr && flags == 0 && (reason.empty() || (file.is_absolute() && exists(file))))
      reason = dlerror();
    if (handle_ == nullptr || !suits || suits(*this)) return;
    if (first_unsuited == nullptr) first_unsuited = handle_;
    handle_ = nullptr;
  };
  for (const std::string& file : files) open(file, RTLD_NOLOAD);
  for (const std::string& file : files) {
    for (const std::filesystem::path& folder : preferred_folders) {
      if (exists(folder / file)) open(folder / file);
    }
  }
  for (const std::string& file : files) open(file);
  open(built_with / files.front());
  if (handle_ == nullptr) handle_ = first_unsuited;
  if (handle_ != nullptr) return;
  fail<Unsupported>(
      "cannot load {}: {}. Add its folder to LD_LIBRARY_PATH, or install wefft's Python package with the extra "
      "cuda12 or cuda13",
      fmt::join(files, " or "), reason);
}

void* NvidiaLibrary::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail<Unsupported>("a library is too old: {}", dlerror());
  return address;
}

std::string NvidiaLibrary::path_of(const char* name) const {
  Dl_info info{};
  dladdr(address_of(name), &info);
  return std::filesystem::weakly_canonical(info.dli_fname);
}

}  // namespace wefft
