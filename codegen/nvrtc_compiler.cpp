#include "build_config.hpp"
#include "codegen/compiler.hpp"
#include "planner/base/fail.hpp"

#if WEFFT_HAVE_CUDA
#include <cuda.h>
#include <dlfcn.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
#include <utility>

#include "codegen/embedded_headers.hpp"
#include "codegen/nvidia_library.hpp"

namespace wefft {
namespace {

struct Nvrtc {
  NvidiaLibrary library;
  WEFFT_IMPORT(nvrtcVersion);
  WEFFT_IMPORT(nvrtcGetErrorString);
  WEFFT_IMPORT(nvrtcGetNumSupportedArchs);
  WEFFT_IMPORT(nvrtcGetSupportedArchs);
  WEFFT_IMPORT(nvrtcCreateProgram);
  WEFFT_IMPORT(nvrtcDestroyProgram);
  WEFFT_IMPORT(nvrtcCompileProgram);
  WEFFT_IMPORT(nvrtcGetProgramLogSize);
  WEFFT_IMPORT(nvrtcGetProgramLog);
  WEFFT_IMPORT(nvrtcGetCUBINSize);
  WEFFT_IMPORT(nvrtcGetCUBIN);

  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) fail<DeviceError>("NVRTC failed: {}", nvrtcGetErrorString(result));
  }

  std::pair<int, int> version() const {
    std::pair<int, int> found;
    check(nvrtcVersion(&found.first, &found.second));
    return found;
  }

  /// NVRTC opens this library by its name alone, and some releases do not look in their own folder.
  void load_builtins() const {
    const auto [major, minor] = version();
    const std::filesystem::path own = library.path_of("nvrtcVersion");
    dlopen((own.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor)).c_str(), RTLD_NOW);
  }

  /// Says why this copy cannot compile wefft's kernels for `arch`, or else nothing.
  std::string obstacle_to(int arch) const {
    const auto [major, minor] = version();
    const std::string copy = fmt::format("{} is NVRTC {}.{}", library.path_of("nvrtcVersion"), major, minor);
    if (version() < std::pair(12, 4)) {
      return copy + ", and wefft needs 12.4 or later; in Python, install wefft with the extra cuda12 or cuda13";
    }
    int known = 0;
    check(nvrtcGetNumSupportedArchs(&known));
    std::vector<int> archs(known);
    check(nvrtcGetSupportedArchs(archs.data()));
    if (std::find(archs.begin(), archs.end(), arch) != archs.end()) return {};
    return fmt::format("{}, which cannot compile for sm_{}; it knows {}", copy, arch, fmt::join(archs, ", "));
  }
};

// A framework may have brought a copy that is too old for wefft or for the GPU.
const Nvrtc& nvrtc_for(int arch) {
  static std::mutex mutex;
  static std::map<int, Nvrtc> chosen;
  const std::scoped_lock lock(mutex);
  if (chosen.contains(arch)) return chosen.at(arch);
  const auto suits = [arch](const NvidiaLibrary& copy) { return Nvrtc{copy}.obstacle_to(arch).empty(); };
  const Nvrtc found{NvidiaLibrary(versions_of("libnvrtc", CUDA_VERSION / 1000, 13), build::kCudaLibraryDir, suits)};
  if (const std::string obstacle = found.obstacle_to(arch); !obstacle.empty()) throw Unsupported(obstacle);
  found.load_builtins();
  return chosen.emplace(arch, found).first->second;
}

class NvrtcCompiler : public Compiler {
 public:
  explicit NvrtcCompiler(int arch)
      : api_(nvrtc_for(arch)),
        options_{fmt::format("--gpu-architecture=sm_{}", arch), "--std=c++20", "--device-as-default-execution-space"} {
    const auto [major, minor] = api_.version();
    // wefft has its own cache, and NVRTC's would start the driver.
    if (std::pair(major, minor) >= std::pair(12, 9)) options_.emplace_back("--no-cache");
    // The version leaves out the patch level, which the library's size tells apart.
    identity_ = fmt::format("NVRTC {}.{} ({} bytes) {}", major, minor,
                            std::filesystem::file_size(api_.library.path_of("nvrtcVersion")), fmt::join(options_, " "));
  }

  std::string identity() const override { return identity_; }

  std::string compile(const KernelSource& source) const override {
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const EmbeddedHeader& header : embedded_headers()) {
      names.push_back(header.name);
      texts.push_back(header.text);
    }
    nvrtcProgram program = nullptr;
    api_.check(api_.nvrtcCreateProgram(&program, source.text.c_str(), (source.name + ".cu").c_str(), count(names),
                                       texts.data(), names.data()));
    const std::unique_ptr<nvrtcProgram, decltype(api_.nvrtcDestroyProgram)> owner(&program, api_.nvrtcDestroyProgram);

    std::vector<const char*> options;
    options.reserve(options_.size() + 1);
    for (const std::string& option : options_) options.push_back(option.c_str());
    // The templates use neither textures nor the device runtime, whose declarations take time to parse.
    if (!source.has_users_code) options.push_back("--minimal");
    const bool compiled = api_.nvrtcCompileProgram(program, count(options), options.data()) == NVRTC_SUCCESS;
    std::size_t size = 0;
    api_.check((compiled ? api_.nvrtcGetCUBINSize : api_.nvrtcGetProgramLogSize)(program, &size));
    std::string output(size, '\0');
    api_.check((compiled ? api_.nvrtcGetCUBIN : api_.nvrtcGetProgramLog)(program, output.data()));
    if (!compiled) fail_to_compile("NVRTC", source, output.c_str());
    return output;
  }

 private:
  const Nvrtc& api_;
  std::vector<std::string> options_;
  std::string identity_;
};

}  // namespace

std::unique_ptr<Compiler> make_nvrtc_compiler(int arch) { return std::make_unique<NvrtcCompiler>(arch); }

}  // namespace wefft

#else

std::unique_ptr<wefft::Compiler> wefft::make_nvrtc_compiler(int /*arch*/) {
  fail<Unsupported>("this build has no CUDA; build wefft with the CUDA toolkit, 12.4 or later");
}

#endif
