// cuFFT, opened when it is first needed.
#pragma once

#include <cufftXt.h>

#include <string>

#include "build_config.hpp"
#include "codegen/nvidia_library.hpp"
#include "wefft/problem.hpp"

namespace wefft {

struct Cufft {
  NvidiaLibrary library{versions_of("libcufft", CUFFT_VER_MAJOR, 12), build::kCudaLibraryDir};
  WEFFT_IMPORT(cufftGetVersion);
  WEFFT_IMPORT(cufftCreate);
  WEFFT_IMPORT(cufftDestroy);
  WEFFT_IMPORT(cufftSetAutoAllocation);
  WEFFT_IMPORT(cufftMakePlanMany64);
  WEFFT_IMPORT(cufftSetWorkArea);
  WEFFT_IMPORT(cufftSetStream);
  WEFFT_IMPORT(cufftXtExec);
};

const Cufft& cufft();

/// `action` completes "cuFFT cannot ...".
void check(cufftResult result, std::string_view action);

cufftType cufft_type(Precision precision, bool is_real, Direction direction);

}  // namespace wefft
