#include "runtime/c/handles.hpp"
#include "runtime/c/keys.hpp"
#include "wefft/c_context.hpp"

using namespace wefft::c;

namespace {

using ContextHandle = const wefft_context&;

Answer gpus_of(ContextHandle handle) {
  std::vector<std::int64_t> gpus;
  for (int local = 0; local < handle.context.local_ranks(); ++local) gpus.push_back(handle.context.gpu(local));
  return gpus;
}

constexpr Getter<wefft_context> kContextGetters[] = {
    {"size", [](ContextHandle h) { return number(h.context.size()); }},
    {"first_rank", [](ContextHandle h) { return number(h.context.first_rank()); }},
    {"local_ranks", [](ContextHandle h) { return number(h.context.local_ranks()); }},
    {"on_gpu", [](ContextHandle h) { return number(h.context.on_gpu()); }},
    {"gpus", gpus_of},
    {"description", [](ContextHandle h) { return Answer(h.context.describe()); }},
    {"machine", [](ContextHandle h) { return Answer(h.context.machine()); }},
};

}  // namespace

wefft_status wefft_gpu_count(int* count) { return give(__func__, count, wefft::gpu_count); }

wefft_status wefft_select_gpu(int* gpu) { return give(__func__, gpu, wefft::select_gpu); }

wefft_status wefft_context_create_local(int ranks, const int* gpus, const wefft_options* options,
                                        wefft_context** context) {
  return create(__func__, context, [&] {
    return wefft::Context::local(vector_of(ranks, gpus, "GPUs"), options_for(Use::local_context, options).context);
  });
}

wefft_status wefft_context_create_cpu(int ranks, const wefft_options* options, wefft_context** context) {
  return create(__func__, context,
                [&] { return wefft::Context::cpu(ranks, options_for(Use::local_context, options).context); });
}

wefft_status wefft_context_create_processes(int rank, int size, wefft_all_gather all_gather, void* user,
                                            const wefft_options* options, wefft_context** context) {
  const auto gather = [&](std::span<const std::byte> own, std::span<std::byte> all) {
    if (const int code = all_gather(own.data(), all.data(), own.size(), user); code != 0)
      throw wefft::LinkError("the all-gather returned " + std::to_string(code));
  };
  const auto join = [&](wefft::Device device, const wefft::ContextOptions& own) {
    return wefft::Context::processes(rank, size, all_gather != nullptr ? gather : wefft::AllGather(), device, own);
  };
  return wefft::detail::create_c_context(__func__, join, options, context);
}

wefft_status wefft::detail::create_c_context(const char* function,
                                             const std::function<Context(Device, const ContextOptions&)>& join,
                                             const wefft_options* options, wefft_context** context) noexcept {
  return create(function, context, [&] {
    const wefft_options& own = options_for(Use::mpi_context, options);
    return join(own.device, own.context);
  });
}

void wefft_context_destroy(wefft_context* context) { delete context; }

wefft_status wefft_context_get_text(const wefft_context* context, const char* key, const char** value) {
  return get_key(__func__, kContextGetters, context, "context", key, value);
}

wefft_status wefft_context_get_integer(const wefft_context* context, const char* key, int64_t* value) {
  return get_key(__func__, kContextGetters, context, "context", key, value);
}

wefft_status wefft_context_get_integers(const wefft_context* context, const char* key, int64_t capacity,
                                        int64_t* values) {
  return get_key(__func__, kContextGetters, context, "context", key, capacity, values);
}

wefft_status wefft_context_check(const wefft_context* context) {
  return guarded(__func__, [&] { required(context, "context").context.check(); });
}

wefft_status wefft_context_synchronize(const wefft_context* context) {
  return guarded(__func__, [&] { required(context, "context").context.synchronize(); });
}
