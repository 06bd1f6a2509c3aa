// The versions of the libraries that the GPU back end opens at run time. These throw `Unsupported` if one is missing.
#pragma once

#include <string>

namespace wefft {

std::string cufft_version();
std::string nccl_version();

}  // namespace wefft
