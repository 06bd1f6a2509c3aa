// Workspaces and pinned memory.
#include <mutex>

#include "runtime/c/handles.hpp"
#include "runtime/c/keys.hpp"

using namespace wefft;
using namespace wefft::c;

namespace {

constexpr Getter<wefft_workspace> kWorkspaceGetters[] = {
    {"bytes", [](const wefft_workspace& h) { return number(h.workspace.bytes()); }},
};

// Freeing needs an allocation's size, and a wrong one would unmap other memory. So the sizes are kept here.
struct PinnedSizes {
  std::mutex mutex;
  std::map<void*, std::size_t> bytes;
};

// The table is never destroyed, since a handler may free memory at exit.
PinnedSizes& pinned_sizes() {
  static auto* sizes = new PinnedSizes;
  return *sizes;
}

}  // namespace

wefft_status wefft_workspace_bytes_for(const wefft_context* context, const wefft_problem* problem,
                                       const wefft_options* options, size_t* bytes) {
  return give(__func__, bytes, [&] {
    const Context& own = required(context, "context").context;
    return Plan::workspace_bytes_for(own, problem_to_plan(problem), options_for(Use::plan, options).plan);
  });
}

wefft_status wefft_workspace_create(const wefft_context* context, size_t bytes, wefft_workspace** workspace) {
  return create(__func__, workspace, [&] { return Workspace(required(context, "context").context, bytes); });
}

wefft_status wefft_workspace_borrow(const wefft_context* context, int ranks, void* const* blocks, size_t bytes,
                                    wefft_workspace** workspace) {
  return create(__func__, workspace, [&] {
    const Context& own = required(context, "context").context;
    return Workspace(own, vector_of(ranks, blocks, "blocks"), bytes);
  });
}

wefft_status wefft_workspace_of_plan(const wefft_plan* plan, wefft_workspace** workspace) {
  return create(__func__, workspace, [&] { return required(plan, "plan").on_ranks().workspace(); });
}

void wefft_workspace_destroy(wefft_workspace* workspace) { delete workspace; }

wefft_status wefft_workspace_get_integer(const wefft_workspace* workspace, const char* key, int64_t* value) {
  return get_key(__func__, kWorkspaceGetters, workspace, "workspace", key, value);
}

wefft_status wefft_pinned_allocate(size_t bytes, void** memory) {
  if (memory != nullptr) *memory = nullptr;
  return give(__func__, memory, [&] {
    void* start = detail::allocate_pinned(bytes);
    const std::scoped_lock lock(pinned_sizes().mutex);
    if (start != nullptr) pinned_sizes().bytes[start] = bytes;
    return start;
  });
}

wefft_status wefft_pinned_free(void* memory) {
  return guarded(__func__, [&] {
    if (memory == nullptr) return;
    const std::scoped_lock lock(pinned_sizes().mutex);
    const auto entry = pinned_sizes().bytes.extract(memory);
    if (entry.empty()) fail<BadRequest>("{} is not from wefft_pinned_allocate, or was freed before", memory);
    detail::free_pinned(memory, entry.mapped());
  });
}
