// What a caller does with the driver's own interface: virtual memory and contexts.
#pragma once

#include <cuda.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "codegen/nvidia_library.hpp"

namespace wefft::test {

struct CallersDriver {
  NvidiaLibrary library{{"libcuda.so.1"}, {}};
  WEFFT_IMPORT(cuMemAddressReserve);
  WEFFT_IMPORT(cuMemAddressFree);
  WEFFT_IMPORT(cuMemCreate);
  WEFFT_IMPORT(cuMemRelease);
  WEFFT_IMPORT(cuMemMap);
  WEFFT_IMPORT(cuMemUnmap);
  WEFFT_IMPORT(cuMemSetAccess);
  WEFFT_IMPORT(cuCtxGetCurrent);
  WEFFT_IMPORT(cuCtxDestroy_v2);
  /// CUDA 12 and 13 give its plain name to different functions.
  CUresult (*create_context)(CUcontext*, unsigned, CUdevice) = library.find<decltype(create_context)>("cuCtxCreate_v2");
};

inline void check_driver(CUresult status) {
  if (status != CUDA_SUCCESS) throw std::runtime_error("the driver gives error " + std::to_string(status));
}

/// Reserved addresses on GPU 0, whose pages are mapped one by one, as in PyTorch's expandable segments.
class VirtualPages {
 public:
  static constexpr std::size_t kPageBytes = 2 << 20;

  explicit VirtualPages(int pages) : is_mapped_(pages) {
    check_driver(driver_.cuMemAddressReserve(&start_, pages * kPageBytes, 0, 0, 0));
  }
  VirtualPages(const VirtualPages&) = delete;
  VirtualPages& operator=(const VirtualPages&) = delete;
  ~VirtualPages() {
    for (std::size_t page = 0; page < is_mapped_.size(); ++page) unmap(page);
    driver_.cuMemAddressFree(start_, is_mapped_.size() * kPageBytes);
  }

  std::byte* at(std::size_t page) const { return reinterpret_cast<std::byte*>(start_ + page * kPageBytes); }

  void map(std::size_t page, CUmemAccess_flags access = CU_MEM_ACCESS_FLAGS_PROT_READWRITE) {
    unmap(page);
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemGenericAllocationHandle memory = 0;
    check_driver(driver_.cuMemCreate(&memory, kPageBytes, &properties, 0));
    check_driver(driver_.cuMemMap(start_ + page * kPageBytes, kPageBytes, 0, memory, 0));
    check_driver(driver_.cuMemRelease(memory));
    is_mapped_[page] = true;
    if (access != CU_MEM_ACCESS_FLAGS_PROT_NONE) grant(page, access);
  }

  void grant(std::size_t page, CUmemAccess_flags access) {
    CUmemAccessDesc description{};
    description.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    description.flags = access;
    check_driver(driver_.cuMemSetAccess(start_ + page * kPageBytes, kPageBytes, &description, 1));
  }

  void unmap(std::size_t page) {
    if (is_mapped_[page]) driver_.cuMemUnmap(start_ + page * kPageBytes, kPageBytes);
    is_mapped_[page] = false;
  }

 private:
  CallersDriver driver_;
  CUdeviceptr start_ = 0;
  std::vector<bool> is_mapped_;
};

}  // namespace wefft::test
