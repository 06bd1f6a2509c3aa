#include "runtime/memory/memory_map.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace wefft {

// Linux reads the mask before it finds that the action is invalid. So this changes nothing, and cannot fault.
bool host_can_read(Address address) {
  constexpr Address kMaskBytes = 8;
  constexpr int kNoAction = -1;
  const Address mask = address - address % kMaskBytes;
  return mask != 0 && !(syscall(SYS_rt_sigprocmask, kNoAction, mask, nullptr, kMaskBytes) != 0 && errno == EFAULT);
}

namespace {

std::string too_short(Address first, Address end) {
  return fmt::format("needs {} bytes from {:#x}, and its memory ends sooner; allocate the size that the plan gives",
                     end - first, first);
}

std::string without_access(const Mapping& mapping, int gpu, Address address) {
  if (mapping.permission == Permission::read)
    return fmt::format("is at {:#x}, which GPU {} may only read; give it memory that it may write", address, gpu);
  if (mapping.owner != gpu && mapping.owner != kNoGpu) {
    return fmt::format(
        "is in memory of GPU {}, to which GPU {} has no access; allocate it with cudaMalloc on its rank's GPU. For "
        "memory from a pool or a virtual mapping, grant the access or ask for the copy transport",
        mapping.owner, gpu);
  }
  return fmt::format(
      "is at {:#x}, to which GPU {} has no access; grant that with cuMemSetAccess or cudaMemPoolSetAccess, or "
      "allocate it with cudaMalloc",
      address, gpu);
}

// Linux prepares the page as a write would, and changes no byte. It refuses to prepare for a read too if it is older
// than 5.14 or the page is a driver's, and then nothing is known.
bool is_read_only_on_host(Address address) {
  // MADV_POPULATE_READ and MADV_POPULATE_WRITE, which older headers lack.
  constexpr int kPopulateRead = 22;
  constexpr int kPopulateWrite = 23;
  const Address page = address - address % static_cast<Address>(sysconf(_SC_PAGESIZE));
  const auto populates = [&](int advice) { return syscall(SYS_madvise, page, std::size_t{1}, advice) == 0; };
  return !populates(kPopulateWrite) && errno == EINVAL && populates(kPopulateRead);
}

std::string obstacle_on_host(Address first, Address end, Permission needed, std::vector<StampedAddress>& stamps) {
  stamps.push_back({first, 0});
  if (!host_can_read(first)) {
    return fmt::format(
        "is on a GPU or has been freed, since the host cannot read {:#x}; give the host's memory, or use a Plan on "
        "that GPU",
        first);
  }
  if (!host_can_read(end - 1)) return too_short(first, end);
  for (Address address : {first, end - 1}) {
    if (needed == Permission::write && is_read_only_on_host(address))
      return fmt::format("is read-only at {:#x}, and the plan writes it; give it memory that it may write", address);
  }
  return {};
}

}  // namespace

std::string obstacle_to(const MemoryUse& use, const MemoryMap& map, std::vector<StampedAddress>& stamps) {
  const auto [gpu, first, end, needed, stream] = use;
  if (gpu == kNoGpu) return obstacle_on_host(first, end, needed, stamps);
  for (Address next = first; next < end;) {
    const std::optional<Mapping> mapping = map.mapping_at(next, gpu, stream);
    if (!mapping && map.reaches_pageable(gpu) && host_can_read(next))
      return obstacle_on_host(next, end, needed, stamps);
    if (!mapping && next == first && host_can_read(first)) {
      return fmt::format(
          "is at {:#x} in pageable host memory, which GPU {} cannot reach; give device, pinned or managed memory, or "
          "use a HostPlan",
          first, gpu);
    }
    if (!mapping && next == first) {
      return fmt::format(
          "is at {:#x}, where there is no memory; it has been freed, or the graph that allocates it has not been "
          "launched",
          first);
    }
    if (!mapping || mapping->limit.value_or(end) < end) return too_short(first, end);
    if (mapping->permission < needed) return without_access(*mapping, gpu, next);
    stamps.push_back({next, mapping->stamp});
    next = mapping->end;
  }
  return {};
}

}  // namespace wefft
