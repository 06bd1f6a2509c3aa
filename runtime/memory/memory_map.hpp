// What lies at an address, and whether a GPU or the host may touch an array there.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "wefft/context.hpp"

namespace wefft {

using Address = std::uintptr_t;

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

/// Returns false for a GPU's memory, and where there is no memory.
bool host_can_read(Address address);

/// Stands for the host among the numbers of GPUs.
constexpr int kNoGpu = -1;

enum class Permission { none, read, write };

/// Addresses that the CUDA driver has backed with memory, and to which one GPU has the same access.
struct Mapping {
  /// It changes when the address is freed, reused or given other access. It is 0 if nothing would tell that.
  std::uint64_t stamp = 0;
  Address end = 0;
  /// The end of the allocation. Virtual and pinned memory have none, since their owner may join mappings at will.
  std::optional<Address> limit = {};
  /// The GPU that has the memory.
  int owner = kNoGpu;
  Permission permission = Permission::none;
};

/// What the driver knows of this process's addresses. This base knows none, as in a build without CUDA.
class MemoryMap {
 public:
  virtual ~MemoryMap() = default;

  /// Returns nothing for pageable or unmapped memory. If `stream` is being captured, its graph's allocations count.
  virtual std::optional<Mapping> mapping_at(Address, int /*gpu*/, Stream /*stream*/) const { return {}; }
  /// Returns only the mapping's stamp, which is quicker.
  virtual std::uint64_t stamp_at(Address) const { return 0; }
  /// A GPU reaches pageable memory on Grace Hopper, or with Linux's heterogeneous memory management.
  virtual bool reaches_pageable(int /*gpu*/) const { return false; }
};

/// The map asks the driver nothing until it is used.
const MemoryMap& drivers_memory_map();

/// The addresses from `first` to before `end`, as kernels on `gpu` or the host would touch them.
struct MemoryUse {
  int gpu;
  Address first;
  Address end;
  Permission needed = Permission::write;
  Stream stream = nullptr;
};

struct StampedAddress {
  Address address;
  std::uint64_t stamp;
};

/// Returns why the use is impossible, as words that follow the array's name and end with a remedy, or an empty string.
/// It adds an address in each mapping of the range to `stamps`.
std::string obstacle_to(const MemoryUse& use, const MemoryMap& map, std::vector<StampedAddress>& stamps);

}  // namespace wefft
