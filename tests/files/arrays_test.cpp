// Saving, loading and gathering the arrays of each kind of plan.
#include <fmt/core.h>

#include "planner/problem/storage.hpp"
#include "tests/c/handles.hpp"
#include "tests/files/numbered.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/random_layouts.hpp"
#include "tests/support/random_problem.hpp"
#include "tests/support/threads.hpp"

namespace wefft::test {
namespace {

using Complex = std::complex<double>;

class SavedArrays : public FilesTest {
 protected:
  void expect_numbered_file(const Layout& layout) const {
    const File file = open_npy(path());
    const auto bytes = static_cast<int>(layout.element_bytes());
    const NpyHeader header = read_npy_header(file);
    ASSERT_EQ(header.shape, shape_in_file(layout));
    WholeArray whole{header.shape, natural_order(count(header.shape)), bytes};
    if (header.fortran_order) std::ranges::reverse(whole.order);
    EXPECT_TRUE(read_file(path()).substr(header.data_offset) == numbered_whole(whole));
  }

  void expect_loads_into_plain_blocks(const Layout& saved) const {
    const Context context = quick_context(saved.global_shape().size() == 1 ? 1 : 3);
    const Plan plan(context, {.shape = saved.global_shape(),
                              .kind = Kind::none,
                              .batch = saved.batch(),
                              .element_bytes = static_cast<int>(saved.element_bytes())});
    NumberedArray loaded(context, plan, "input");
    load_array(plan, "input", loaded.array, path());
    EXPECT_TRUE(loaded.is_numbered());
  }

  static Problem sphere(Kind kind, MemoryOrder order = c_order, double cutoff = 150) {
    return {.shape = {8, 8, 8},
            .kind = std::vector{c2c, c2c, kind},
            .batch = 2,
            .input = {.order = order},
            .sphere = Sphere{.lattice = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, .cutoff = cutoff}};
  }

  // The value at -G is the conjugate of that at G.
  static std::vector<Complex> values_of_modes(const Layout& layout) {
    std::vector<Complex> values(layout.size());
    const std::vector<WaveVector> modes = layout.wave_vectors();
    for (Index member = 0; member < layout.batch(); ++member) {
      for (int mode = 0; mode < count(modes); ++mode) {
        values[member * layout.batch_stride() + mode] =
            Complex(static_cast<double>(member), 100 * modes[mode][0] + 10 * modes[mode][1] + modes[mode][2]);
      }
    }
    return values;
  }
};

TEST_P(SavedArrays, AreTheWholeArrayInAnyLayout) {
  for (int seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const int ranks = random.pick({1, 2, 3, 4, 6});
    const Problem problem = random_problem(random, kFamilies[seed % std::size(kFamilies)], ranks, 1000);
    const Context context = quick_context(ranks);
    const Plan plan(context, problem);
    for (const std::string name : {"input", "output"}) {
      SCOPED_TRACE(fmt::format("seed {}: the {} of {}", seed, name, describe(problem)));
      NumberedArray saved(context, plan, name), loaded(context, plan, name);
      saved.number();
      save_array(plan, name, saved.array, path());
      load_array(plan, name, loaded.array, path());
      EXPECT_TRUE(loaded.is_numbered());
      if (problem.sphere && name == "output") continue;

      const Layout& layout = saved.layouts.front();
      expect_numbered_file(layout);
      expect_loads_into_plain_blocks(layout);
      const Order order = order_of(name == "input" ? problem.input : problem.output, count(problem.shape));
      const WholeArray whole{shape_in_file(layout, true), order, static_cast<Index>(layout.element_bytes())};
      EXPECT_TRUE(as_text(gather_array(plan, name, saved.array, ranks - 1)) == numbered_whole(whole));
    }
  }
  EXPECT_EQ(files(), std::set<std::string>{"a.npy"});
}

TEST_P(SavedArrays, OfASphereServeOtherRanksAndStorage) {
  for (Kind kind : {c2c, r2c}) {
    const Plan saver(quick_context(3), sphere(kind, fortran_order));
    Array<Complex> saved = saver.make_output<Complex>();
    for (int rank = 0; rank < 3; ++rank) saved.copy_from_host(values_of_modes(saver.output_layout(rank)), rank);
    save_array(saver, "output", saved, path());
    for (int ranks : {1, 2}) {
      const Plan loader(quick_context(ranks), sphere(kind));
      Array<Complex> loaded = loader.make_output<Complex>();
      for (int rank = 0; rank < ranks; ++rank) loaded.copy_from_host(std::vector<Complex>(loaded.size(rank)), rank);
      load_array(loader, "output", loaded, path());
      for (int rank = 0; rank < ranks; ++rank)
        EXPECT_EQ(loaded.to_host(rank), values_of_modes(loader.output_layout(rank)));
    }
  }
}

TEST_P(SavedArrays, OfASphereMustShowTheirOrder) {
  const Plan plan(quick_context(2), sphere(c2c));
  Array<Complex> modes = plan.make_output<Complex>();
  save_array(plan, "output", modes, path());
  std::string bytes = read_file(path());
  const std::size_t mark = bytes.find("# wefft-modes-");
  ASSERT_NE(mark, std::string::npos);
  bytes[mark + 2] = 'W';
  write_file(path(), bytes);
  EXPECT_TRUE(throws<BadRequest>([&] { load_array(plan, "output", modes, path()); }, {"other modes"}));
  std::fill(&bytes[mark], &bytes[bytes.find('\n', mark)], ' ');
  write_file(path(), bytes);
  EXPECT_TRUE(throws<BadRequest>([&] { load_array(plan, "output", modes, path()); }, {"in which order"}));
  const Plan alone(quick_context(1), sphere(c2c));
  Array<Complex> all_modes = alone.make_output<Complex>();
  EXPECT_NO_THROW(load_array(alone, "output", all_modes, path()));
}

TEST_P(SavedArrays, ServeProcessesWithoutMpi) {
  on_threads(3, [&](int rank, const AllGather& all_gather) {
    const Context context = Context::processes(rank, 3, all_gather, Device::cpu);
    const Plan plan(context, {.shape = {2, 5}, .kind = Kind::none, .element_bytes = 8});
    NumberedArray saved(context, plan, "input"), loaded(context, plan, "output");
    saved.number();
    save_array(plan, "input", saved.array.data(), path());
    expect_numbered_file(saved.layouts.front());
    load_array(plan, "output", loaded.array.data(), path());
    EXPECT_TRUE(loaded.is_numbered());
    EXPECT_EQ(as_text(gather_array(plan, "output", loaded.array.data(), 1)),
              rank == 1 ? numbered_whole({{2, 5}, {0, 1}, 8}) : "");

    std::byte* block = rank == 1 ? nullptr : saved.array.data();
    EXPECT_TRUE(throws<BadRequest>([&] { save_array(plan, "input", block, path()); }, {"the input of rank 1 is null"}));
    const std::filesystem::path own = path(fmt::format("{}.npy", rank));
    EXPECT_TRUE(throws<BadRequest>([&] { save_array(plan, "input", saved.array, own); }, {"0.npy", "1.npy"}));
    context.check();
  });
  EXPECT_EQ(files(), std::set<std::string>{"a.npy"});
}

TEST_P(SavedArrays, ServeC) {
  const CContext context = on_gpu() ? CContext(wefft_context_create_local, 1, std::array{0}.data(), nullptr)
                                    : CContext(wefft_context_create_cpu, 1, nullptr);
  const CProblem problem(wefft_problem_parse, R"({"shape": [2, 3], "kind": "none", "numbers": "real"})");
  const CPlan plan(wefft_plan_create, context, problem, nullptr);
  const CArray saved(wefft_array_create, plan, "input"), loaded(wefft_array_create, plan, "output");
  const std::array<double, 6> values{1, 2, 3, 4, 5, 6};
  std::array<double, 6> whole{};
  ok(wefft_array_copy_from_host(saved, 0, values.data(), sizeof values));
  ok(wefft_array_save(plan, "input", saved, path().c_str()));
  ok(wefft_array_load(plan, "output", loaded, path().c_str()));
  ok(wefft_array_gather(plan, "output", loaded, 0, whole.data(), sizeof whole));
  EXPECT_EQ(whole, values);
  EXPECT_TRUE(
      refused(wefft_array_gather(plan, "output", loaded, 0, whole.data(), 8), "8 bytes, and the whole array 48"));
  EXPECT_TRUE(refused(wefft_array_gather(plan, "output", loaded, 0, nullptr, sizeof whole), "host array is null"));
  EXPECT_TRUE(refused(wefft_array_save(plan, "input", saved, nullptr), "file's name is null"));
}

WEFFT_TEST_ON(kEachDevice, SavedArrays);

}  // namespace
}  // namespace wefft::test
