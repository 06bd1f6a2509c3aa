#include "codegen/shared_library.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "planner/base/fail.hpp"

namespace wefft {

SharedLibrary::SharedLibrary(const std::vector<std::string>& files, const std::string& remedy) {
  for (const std::string& file : files) {
    handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
  }
  fail<Unsupported>("cannot load {}: {}. {}", files.front(), dlerror(), remedy);
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail<Unsupported>("a library is too old: {}", dlerror());
  return address;
}

std::string SharedLibrary::path_of(const char* name) const {
  Dl_info info{};
  dladdr(address_of(name), &info);
  return std::filesystem::weakly_canonical(info.dli_fname);
}

}  // namespace wefft
