// A plan's arrays by name: their layouts, and memory for them.
#include "runtime/c/handles.hpp"
#include "runtime/c/keys.hpp"
#include "runtime/plan/call_checks.hpp"

using namespace wefft;
using namespace wefft::c;

namespace {

constexpr std::string_view kPortPrefix = "port.";

std::string_view array_name(const char* text) {
  const std::string_view name = text_of(text, "array's name");
  if (name == "input" || name == "output" || name.starts_with(kPortPrefix)) return name;
  fail<BadRequest>("unknown array '{0:.60}'; choose input, output, or a port's as in port.{0:.60}", name);
}

// `rank` is left out for a host plan.
template <class AnyPlan, class... Rank>
Layout layout_of(const AnyPlan& plan, std::string_view name, Rank... rank) {
  if (name == "input") return plan.input_layout(rank...);
  if (name == "output") return plan.output_layout(rank...);
  return plan.layout(name.substr(kPortPrefix.size()), rank...);
}

Array<std::byte> allocate(const Plan& plan, std::string_view name) {
  if (name == "input") return plan.make_input<std::byte>();
  if (name == "output") return plan.make_output<std::byte>();
  return plan.make_array<std::byte>(name.substr(kPortPrefix.size()));
}

void check_whole_block(const wefft_array* array, int local, std::size_t bytes) {
  if (!required(array, "array").owned) fail<BadRequest>("the array is borrowed; copy its memory yourself");
  const std::size_t own = array->owned->size(local);
  if (bytes != own)
    fail<BadRequest>("the host array has {} bytes and the block {}; give the layout's bytes", bytes, own);
}

using LayoutHandle = const wefft_layout&;

Answer coordinates_of(LayoutHandle handle) {
  std::vector<std::int64_t> coordinates;
  for (const WaveVector& mode : handle.layout.wave_vectors()) {
    coordinates.insert(coordinates.end(), mode.begin(), mode.end());
  }
  return coordinates;
}

constexpr Getter<wefft_layout> kLayoutGetters[] = {
    {"axes", [](LayoutHandle h) { return number(h.layout.global_shape().size()); }},
    {"global_shape", [](LayoutHandle h) { return Answer(h.layout.global_shape()); }},
    {"lower", [](LayoutHandle h) { return Answer(h.layout.box().lower); }},
    {"extent", [](LayoutHandle h) { return Answer(h.layout.box().extent); }},
    {"strides", [](LayoutHandle h) { return Answer(h.layout.strides()); }},
    {"ghosts", [](LayoutHandle h) { return Answer(h.layout.ghosts()); }},
    {"upper_ghosts", [](LayoutHandle h) { return Answer(h.layout.upper_ghosts()); }},
    {"batch", [](LayoutHandle h) { return number(h.layout.batch()); }},
    {"batch_stride", [](LayoutHandle h) { return number(h.layout.batch_stride()); }},
    {"offset", [](LayoutHandle h) { return number(h.layout.offset()); }},
    {"precision", [](LayoutHandle h) { return Answer(std::string(name_of(h.layout.precision()))); }},
    {"is_complex", [](LayoutHandle h) { return number(h.layout.is_complex()); }},
    {"element_bytes", [](LayoutHandle h) { return number(h.layout.element_bytes()); }},
    {"bytes", [](LayoutHandle h) { return number(h.layout.bytes()); }},
    {"size", [](LayoutHandle h) { return number(h.layout.size()); }},
    {"wave_vectors", coordinates_of},
};

}  // namespace

wefft_status wefft_layout_create(const wefft_plan* plan, const char* name, int rank, wefft_layout** layout) {
  return create(__func__, layout, [&] {
    const bool is_own = rank == WEFFT_OWN_RANK;
    if (const auto* host = std::get_if<HostPlan>(&required(plan, "plan").held)) {
      if (!is_own && rank != 0) fail<BadRequest>("a host plan has no rank {}; give WEFFT_OWN_RANK", rank);
      return layout_of(*host, array_name(name));
    }
    return layout_of(plan->on_ranks(), array_name(name), is_own ? std::nullopt : std::optional(rank));
  });
}

void wefft_layout_destroy(wefft_layout* layout) { delete layout; }

wefft_status wefft_layout_get_text(const wefft_layout* layout, const char* key, const char** value) {
  return get_key(__func__, kLayoutGetters, layout, "layout", key, value);
}

wefft_status wefft_layout_get_integer(const wefft_layout* layout, const char* key, int64_t* value) {
  return get_key(__func__, kLayoutGetters, layout, "layout", key, value);
}

wefft_status wefft_layout_get_integers(const wefft_layout* layout, const char* key, int64_t capacity, int64_t* values) {
  return get_key(__func__, kLayoutGetters, layout, "layout", key, capacity, values);
}

wefft_status wefft_layout_get_wavenumbers(const wefft_layout* layout, int axis, int64_t capacity, int64_t* values) {
  return guarded(
      __func__, [&] { deliver(required(layout, "layout").layout.wavenumbers(axis), "wavenumbers", capacity, values); });
}

wefft_status wefft_array_create(const wefft_plan* plan, const char* name, wefft_array** array) {
  return create(__func__, array, [&] {
    if (std::holds_alternative<HostPlan>(required(plan, "plan").held)) {
      fail<BadRequest>("a host plan takes the host's memory; allocate it with wefft_pinned_allocate, or in any way");
    }
    auto owned = std::make_shared<Array<std::byte>>(allocate(plan->on_ranks(), array_name(name)));
    return wefft_array{*owned, owned};
  });
}

wefft_status wefft_array_borrow(int ranks, void* const* blocks, const size_t* bytes, wefft_array** array) {
  return create(__func__, array, [&] {
    if (ranks < 1) fail<BadRequest>("the array has {} blocks; give one for each rank of this process", ranks);
    wefft_array borrowed;
    borrowed.operand.blocks = vector_of(ranks, blocks, "blocks");
    if (bytes != nullptr) borrowed.operand.bytes = vector_of(ranks, bytes, "sizes");
    return borrowed;
  });
}

wefft_status wefft_array_set_type(wefft_array* array, int real_bytes, int is_complex) {
  return guarded(__func__, [&] {
    if (real_bytes != 0 && real_bytes != 4 && real_bytes != 8)
      fail<BadRequest>("a real number has 4 or 8 bytes, and not {}", real_bytes);
    required(array, "array").operand.tag =
        real_bytes == 0 ? detail::ElementTag::unchecked : tag_of({real_bytes == 4 ? f32 : f64, is_complex != 0});
  });
}

void wefft_array_destroy(wefft_array* array) { delete array; }

wefft_status wefft_array_get_block(const wefft_array* array, int local, void** block) {
  return give(__func__, block, [&] {
    const std::vector<void*>& blocks = required(array, "array").operand.blocks;
    if (local < 0 || local >= count(blocks)) {
      fail<BadRequest>("the array has no block {}; its blocks count from 0 to {}", local, count(blocks) - 1);
    }
    return blocks[local];
  });
}

wefft_status wefft_array_copy_from_host(wefft_array* array, int local, const void* host, size_t bytes) {
  return guarded(__func__, [&] {
    check_whole_block(array, local, bytes);
    array->owned->copy_from_host(bytes_of(host, bytes, "host array"), local);
  });
}

wefft_status wefft_array_copy_to_host(const wefft_array* array, int local, void* host, size_t bytes) {
  return guarded(__func__, [&] {
    check_whole_block(array, local, bytes);
    array->owned->copy_to_host(bytes_of(host, bytes, "host array"), local);
  });
}
