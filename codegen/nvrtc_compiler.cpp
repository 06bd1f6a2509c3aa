#include "build_config.hpp"
#include "codegen/compiler.hpp"
#include "planner/base/fail.hpp"

#if WEFFT_HAVE_CUDA
#include <cuda.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

#include <algorithm>
#include <filesystem>

#include "codegen/embedded_headers.hpp"
#include "codegen/nvidia_library.hpp"

namespace wefft {
namespace {

struct Nvrtc {
  NvidiaLibrary library{versions_of("libnvrtc", CUDA_VERSION / 1000, 13), build::kCudaLibraryDir};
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
};

const Nvrtc& nvrtc() {
  static const Nvrtc kLoaded;
  return kLoaded;
}

class NvrtcCompiler : public Compiler {
 public:
  explicit NvrtcCompiler(int arch)
      : options_{fmt::format("--gpu-architecture=sm_{}", arch), "--std=c++20", "--device-as-default-execution-space"} {
    const Nvrtc& api = nvrtc();
    int major = 0;
    int minor = 0;
    int known = 0;
    api.check(api.nvrtcVersion(&major, &minor));
    if (major * 100 + minor < 1204) {
      fail<Unsupported>("{} is NVRTC {}.{}, and wefft needs 12.4 or later", api.library.path_of("nvrtcVersion"), major,
                        minor);
    }
    api.check(api.nvrtcGetNumSupportedArchs(&known));
    std::vector<int> archs(known);
    api.check(api.nvrtcGetSupportedArchs(archs.data()));
    if (std::find(archs.begin(), archs.end(), arch) == archs.end()) {
      fail<Unsupported>("NVRTC {}.{} cannot compile for sm_{}; it knows {}", major, minor, arch,
                        fmt::join(archs, ", "));
    }
    // wefft has its own cache, and NVRTC's would start the driver.
    if (major * 100 + minor >= 1209) options_.emplace_back("--no-cache");
    // The version leaves out the patch level, which the library's size tells apart.
    identity_ = fmt::format("NVRTC {}.{} ({} bytes) {}", major, minor,
                            std::filesystem::file_size(api.library.path_of("nvrtcVersion")), fmt::join(options_, " "));
  }

  std::string identity() const override { return identity_; }

  std::string compile(const KernelSource& source) const override {
    const Nvrtc& api = nvrtc();
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const EmbeddedHeader& header : embedded_headers()) {
      names.push_back(header.name);
      texts.push_back(header.text);
    }
    nvrtcProgram program = nullptr;
    api.check(api.nvrtcCreateProgram(&program, source.text.c_str(), (source.name + ".cu").c_str(), count(names),
                                     texts.data(), names.data()));
    const std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> owner(&program, api.nvrtcDestroyProgram);

    std::vector<const char*> options;
    options.reserve(options_.size() + 1);
    for (const std::string& option : options_) options.push_back(option.c_str());
    // The templates use neither textures nor the device runtime, whose declarations take time to parse.
    if (!source.has_users_code) options.push_back("--minimal");
    const bool compiled = api.nvrtcCompileProgram(program, count(options), options.data()) == NVRTC_SUCCESS;
    std::size_t size = 0;
    api.check((compiled ? api.nvrtcGetCUBINSize : api.nvrtcGetProgramLogSize)(program, &size));
    std::string output(size, '\0');
    api.check((compiled ? api.nvrtcGetCUBIN : api.nvrtcGetProgramLog)(program, output.data()));
    if (!compiled) fail_to_compile("NVRTC", source, output.c_str());
    return output;
  }

 private:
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
