// The C interface from C++ tests: owners of handles, and assertions on status codes.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "wefft/wefft.h"

namespace wefft::test {

using Integers = std::vector<std::int64_t>;

/// Throws, since nothing after a failed call could be trusted.
inline void ok(wefft_status status) {
  if (status != WEFFT_OK) throw std::runtime_error(wefft_last_error());
}

inline testing::AssertionResult fails_with(wefft_status expected, wefft_status status, std::string_view phrase) {
  const std::string message = wefft_last_error();
  if (status == expected && message.find(phrase) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the status is " << status << ", and the last error: " << message;
}

inline testing::AssertionResult refused(wefft_status status, std::string_view phrase) {
  return fails_with(WEFFT_BAD_REQUEST, status, phrase);
}

/// Passes for its handle.
template <class Handle, void (*destroy)(Handle*)>
class Owner {
 public:
  /// Calls a function whose last argument receives the handle.
  template <class Create, class... Arguments>
  explicit Owner(Create create, const Arguments&... arguments) {
    Handle* made = nullptr;
    ok(create(arguments..., &made));
    handle_.reset(made);
  }
  operator Handle*() const { return handle_.get(); }
  void reset() { handle_.reset(); }

 private:
  std::unique_ptr<Handle, void (*)(Handle*)> handle_{nullptr, destroy};
};

using COptions = Owner<wefft_options, wefft_options_destroy>;
using CContext = Owner<wefft_context, wefft_context_destroy>;
using CProblem = Owner<wefft_problem, wefft_problem_destroy>;
using CPlan = Owner<wefft_plan, wefft_plan_destroy>;
using CLayout = Owner<wefft_layout, wefft_layout_destroy>;
using CArray = Owner<wefft_array, wefft_array_destroy>;
using CWorkspace = Owner<wefft_workspace, wefft_workspace_destroy>;

/// The answer of a getter for one value.
template <class Handle, class Value>
auto get(wefft_status (*getter)(const Handle*, const char*, Value*), std::type_identity_t<const Handle*> handle,
         const char* key) {
  Value value{};
  ok(getter(handle, key, &value));
  return std::conditional_t<std::is_pointer_v<Value>, std::string, Value>(value);
}

inline Integers per_axis(const wefft_layout* layout, const char* key) {
  Integers values(get(wefft_layout_get_integer, layout, "axes"));
  ok(wefft_layout_get_integers(layout, key, std::ssize(values), values.data()));
  return values;
}

}  // namespace wefft::test
