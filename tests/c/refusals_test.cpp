// Status codes, the last error, and what C can pass that C++ cannot.
#include <functional>
#include <limits>
#include <thread>

#include "runtime/c/boundary.hpp"
#include "tests/c/handles.hpp"
#include "tests/support/devices.hpp"

namespace wefft::test {
namespace {

template <class Exception>
wefft_status status_after(const Exception& exception) {
  return c::guarded("caller", [&] { throw exception; });
}

TEST(CErrors, HaveAStatusForEachClass) {
  EXPECT_TRUE(fails_with(WEFFT_BAD_REQUEST, status_after(BadRequest("a")), "caller: a"));
  EXPECT_TRUE(fails_with(WEFFT_UNSUPPORTED, status_after(Unsupported("b")), "caller: b"));
  EXPECT_TRUE(fails_with(WEFFT_DEVICE_ERROR, status_after(DeviceError("c")), "caller: c"));
  EXPECT_TRUE(fails_with(WEFFT_LINK_ERROR, status_after(LinkError("d")), "caller: d"));
  EXPECT_TRUE(fails_with(WEFFT_INTERNAL_ERROR, status_after(InternalError("e")), "caller: e"));
  EXPECT_TRUE(fails_with(WEFFT_DEVICE_ERROR, status_after(std::bad_alloc()), "memory ran out"));
  EXPECT_TRUE(fails_with(WEFFT_INTERNAL_ERROR, status_after(42), "unknown type"));
}

TEST(CErrors, BelongToTheirThreadAndOutlastSuccess) {
  ASSERT_EQ(wefft_context_check(nullptr), WEFFT_BAD_REQUEST);
  std::thread([] {
    EXPECT_STREQ(wefft_last_error(), "");
    EXPECT_TRUE(fails_with(WEFFT_UNSUPPORTED, wefft_set_last_error(WEFFT_UNSUPPORTED, "elsewhere"), "elsewhere"));
  }).join();
  const COptions options(wefft_options_create);
  EXPECT_STREQ(wefft_last_error(), "wefft_context_check: the context is null");
}

template <class... Arguments>
wefft_status with_zeros(wefft_status (*function)(Arguments...)) {
  return function(Arguments{}...);
}

template <class... Functions>
void expect_each_to_refuse_null(Functions... functions) {
  for (const auto& call : {std::function([=] { return with_zeros(functions); })...}) {
    EXPECT_TRUE(refused(call(), "is null"));
  }
}

TEST(CErrors, EveryFunctionRefusesNull) {
  expect_each_to_refuse_null(
      wefft_gpu_count, wefft_select_gpu, wefft_options_create, wefft_options_set_text, wefft_options_set_integer,
      wefft_options_set_integers, wefft_options_set_real, wefft_options_set_reals, wefft_options_set_workspace,
      wefft_options_set_nccl, wefft_options_set_log, wefft_options_set_progress, wefft_context_create_local,
      wefft_context_create_cpu, wefft_context_create_processes, wefft_context_get_text, wefft_context_get_integer,
      wefft_context_get_integers, wefft_context_check, wefft_context_synchronize, wefft_problem_create,
      wefft_problem_parse, wefft_problem_copy, wefft_problem_set_text, wefft_problem_set_integer,
      wefft_problem_set_integers, wefft_problem_set_real, wefft_problem_set_reals, wefft_problem_get_text,
      wefft_problem_get_integer, wefft_problem_add_block, wefft_problem_add_wave_vectors, wefft_problem_add_transform,
      wefft_problem_add_operator, wefft_problem_add_port, wefft_problem_add_convolution, wefft_problem_add_derivatives,
      wefft_plan_create, wefft_plan_create_host, wefft_plan_create_poisson, wefft_plan_compile, wefft_plan_load,
      wefft_plan_load_bytes, wefft_plan_get_text, wefft_plan_get_integer, wefft_plan_use_scratch, wefft_plan_execute,
      wefft_plan_start, wefft_plan_finish, wefft_plan_execute_arrays, wefft_plan_start_arrays, wefft_plan_finish_arrays,
      wefft_plan_bind_integer, wefft_plan_bind_real, wefft_plan_bind_complex, wefft_plan_bind_structure,
      wefft_plan_bind_pointer, wefft_plan_bind_array, wefft_layout_create, wefft_layout_get_text,
      wefft_layout_get_integer, wefft_layout_get_integers, wefft_layout_get_wavenumbers, wefft_array_create,
      wefft_array_borrow, wefft_array_get_block, wefft_array_copy_from_host, wefft_array_copy_to_host,
      wefft_workspace_bytes_for, wefft_workspace_create, wefft_workspace_borrow, wefft_workspace_of_plan,
      wefft_workspace_get_integer, wefft_pinned_allocate);
}

TEST(CErrors, LeaveANullHandle) {
  const CProblem earlier(wefft_problem_parse, "{}");
  wefft_problem* problem = earlier;
  EXPECT_TRUE(refused(wefft_problem_parse(R"({"shape": [8, "x"]})", &problem), "key 'shape'"));
  EXPECT_EQ(problem, nullptr);
  wefft_problem_destroy(problem);
}

TEST(CPinnedMemory, IsFreedOnlyOnceAndOnlyIfItIsOurs) {
  void* memory = nullptr;
  ok(wefft_pinned_allocate(4096, &memory));
  static_cast<char*>(memory)[4095] = 1;
  EXPECT_TRUE(refused(wefft_pinned_free(static_cast<char*>(memory) + 8), "is not from wefft_pinned_allocate"));
  ok(wefft_pinned_free(memory));
  EXPECT_TRUE(refused(wefft_pinned_free(memory), "freed before"));
  EXPECT_TRUE(fails_with(WEFFT_DEVICE_ERROR, wefft_pinned_allocate(std::numeric_limits<std::size_t>::max(), &memory),
                         "memory ran out"));
  ok(wefft_pinned_free(memory));
}

class COptionsOnCpu : public testing::Test {
 protected:
  void SetUp() override { skip_without(Device::cpu); }

  COptions options{wefft_options_create};
  wefft_context* context = nullptr;
};

TEST_F(COptionsOnCpu, AreRefusedWhereTheyWouldDoNothing) {
  ok(wefft_options_set_text(options, "engine", "cufft"));
  EXPECT_TRUE(refused(wefft_context_create_cpu(1, options, &context), "'engine' is for a plan on ranks, and not for"));
}

TEST_F(COptionsOnCpu, RefuseBadValues) {
  EXPECT_TRUE(refused(wefft_options_set_text(options, "effort", "high"), "choose one of estimate, saved, tune"));
  EXPECT_TRUE(refused(wefft_options_set_text(options, "domain.boundaries", "free,"), "unknown boundary ''"));
  EXPECT_TRUE(refused(wefft_options_set_integer(options, "memory_limit", -1), "outside its range"));
  ok(wefft_options_set_real(options, "timeout", -2));
  EXPECT_TRUE(refused(wefft_context_create_cpu(1, options, &context), "the time-out is -2 s"));
}

TEST_F(COptionsOnCpu, ReachTheContextWhoseGettersCheckTheirForm) {
  ok(wefft_options_set_text(options, "machine", R"({"ranks_per_node": 2})"));
  const CContext four(wefft_context_create_cpu, 4, options);
  EXPECT_EQ(get(wefft_context_get_text, four, "machine"), Context::cpu(4, {R"({"ranks_per_node": 2})"}).machine());
  Integers gpus(4);
  ok(wefft_context_get_integers(four, "gpus", 4, gpus.data()));
  EXPECT_EQ(gpus, Integers(4, -1));
  EXPECT_TRUE(refused(wefft_context_get_integers(four, "gpus", 3, gpus.data()), "has 4 integers, and there is room"));
  EXPECT_TRUE(refused(wefft_context_get_integer(four, "machine", gpus.data()), "'machine' is text"));
  EXPECT_TRUE(refused(wefft_context_get_integer(four, "size", nullptr), "is null"));
  EXPECT_TRUE(refused(wefft_context_get_integer(four, nullptr, gpus.data()), "the key is null"));
}

}  // namespace
}  // namespace wefft::test
