// Saving, loading and gathering arrays.
#include "wefft/files.hpp"

#include "runtime/c/boundary.hpp"
#include "runtime/c/handles.hpp"
#include "runtime/plan/read_only.hpp"

using namespace wefft;
using namespace wefft::c;

wefft_status wefft_array_save(const wefft_plan* plan, const char* name, const wefft_array* array, const char* file) {
  return guarded(__func__, [&] {
    save_array(required(plan, "plan").on_ranks(), text_of(name, "array's name"),
               read_only(required(array, "array").operand), text_of(file, "file's name"));
  });
}

wefft_status wefft_array_load(const wefft_plan* plan, const char* name, wefft_array* array, const char* file) {
  return guarded(__func__, [&] {
    load_array(required(plan, "plan").on_ranks(), text_of(name, "array's name"), required(array, "array").operand,
               text_of(file, "file's name"));
  });
}

wefft_status wefft_array_gather(const wefft_plan* plan, const char* name, const wefft_array* array, int root,
                                void* host, size_t bytes) {
  const auto checked_host = [&](std::size_t needed) {
    if (bytes != needed) fail<BadRequest>("the host array has {} bytes, and the whole array {}", bytes, needed);
    return bytes_of(host, bytes, "host array").data();
  };
  return guarded(__func__, [&] {
    detail::gather_into(required(plan, "plan").on_ranks(), text_of(name, "array's name"),
                        read_only(required(array, "array").operand), root, checked_host);
  });
}
