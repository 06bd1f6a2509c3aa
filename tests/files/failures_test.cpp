// What goes wrong when arrays are saved and loaded, and what is left afterwards.
#include <sys/resource.h>

#include <csignal>

#include "runtime/files/pending_file.hpp"
#include "tests/files/numbered.hpp"
#include "tests/support/errors.hpp"

namespace wefft::test {
namespace {

// A limit on the size of files stands in for a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

class FileFailures : public FilesTest {
 protected:
  static Problem real_cube() { return {.shape = {6, 8, 10}, .kind = r2c}; }

  void expect_only_the_old_file() const {
    EXPECT_EQ(read_file(path()), "old");
    EXPECT_EQ(files(), std::set<std::string>{"a.npy"});
  }
};

TEST_P(FileFailures, GiveBothShapesAndTypesAndLeaveTheArray) {
  const Context context = quick_context(2);
  const Plan plan(context, real_cube());
  NumberedArray u(context, plan, "input");
  u.number();
  const auto load = [&] { load_array(plan, "input", u.array, path()); };
  const auto save_zeros = [&](NpyType type, const Extents& shape) {
    write_file(path(), to_bytes(make_npy_header(type, shape)) + std::string(product(shape) * type.bytes, '\0'));
  };
  save_zeros({'f', 8}, {8, 6, 10});
  EXPECT_TRUE(
      throws<BadRequest>(load, {"is float64 of shape (8, 6, 10), and the input is float64 of shape (6, 8, 10)"}));
  save_zeros({'i', 8}, {6, 8, 10});
  EXPECT_TRUE(throws<BadRequest>(load, {"is int64 of shape (6, 8, 10), and the input is float64"}));
  save_zeros({'f', 2}, {6, 8, 10});
  EXPECT_TRUE(throws<BadRequest>(load, {"float16", "the array is float64"}));
  save_zeros({'f', 8}, {6, 8, 10});
  std::filesystem::resize_file(path(), 1000);
  EXPECT_TRUE(throws<BadRequest>(load, {"truncated"}));
  std::filesystem::remove(path());
  EXPECT_TRUE(throws<BadRequest>(load, {"cannot read", "a.npy"}));
  EXPECT_TRUE(u.is_numbered());
}

TEST_P(FileFailures, NameAWrongArgument) {
  const Plan plan(quick_context(2), real_cube());
  Array<double> u = plan.make_input<double>();
  Array<double> smaller = Plan(quick_context(2), {.shape = {4, 4}, .kind = r2c}).make_input<double>();
  EXPECT_TRUE(throws<BadRequest>([&] { save_array(plan, "u", u, path()); }, {"unknown array 'u'"}));
  EXPECT_TRUE(throws<BadRequest>([&] { save_array(plan, "output", u, path()); }, {"given as double"}));
  EXPECT_TRUE(throws<BadRequest>([&] { save_array(plan, "input", u.data(), path()); }, {"1 block(s)", "2 rank(s)"}));
  EXPECT_TRUE(throws<BadRequest>([&] { save_array(plan, "input", smaller, path()); }, {"rank 0 has 64 bytes"}));
  EXPECT_TRUE(
      throws<BadRequest>([&] { save_array(plan, "input", u, path("no/a.npy")); }, {"cannot write", "no/a.npy"}));
  EXPECT_TRUE(throws<BadRequest>([&] { save_array(plan, "input", u, path("")); }, {"folder"}));
  EXPECT_TRUE(throws<BadRequest>([&] { gather_array(plan, "input", u, 2); }, {"rank 2"}));
  EXPECT_TRUE(files().empty());
}

TEST_P(FileFailures, LeaveTheOldFileWhenTheDiskIsFull) {
  const Plan plan(quick_context(2), real_cube());
  const Array<double> u = plan.make_input<double>();
  write_file(path(), "old");
  const auto save_with_limit = [&] {
    const FileSizeLimit limit(1000);
    save_array(plan, "input", u, path());
  };
  EXPECT_TRUE(throws<DeviceError>(save_with_limit, {"cannot write", "a.npy"}));
  expect_only_the_old_file();
}

TEST_P(FileFailures, LeaveTheOldFileAfterAnInterrupt) {
  bool is_interrupted = false;
  const Context context = local_context(GetParam().device, 1, {.interrupted = [&] { return is_interrupted; }});
  detail::compile_sparingly(context);
  const Plan plan(context, real_cube());
  const Array<double> u = plan.make_input<double>();
  write_file(path(), "old");
  is_interrupted = true;
  EXPECT_TRUE(throws<LinkError>([&] { save_array(plan, "input", u, path()); }, {"interrupted"}));
  expect_only_the_old_file();
  is_interrupted = false;
  save_array(plan, "input", u, path());
  EXPECT_EQ(read_npy_header(open_npy(path())).shape, real_cube().shape);
}

// So a kill, which runs no destructor, leaves nothing either.
TEST_P(FileFailures, CannotLeaveTheUnfinishedFileOfALoneProcess) {
  if (!File::without_name(path(""), "a")) GTEST_SKIP() << "this file system has no files without a name";
  write_file(path(), "old");
  std::filesystem::permissions(path(), std::filesystem::perms::owner_all);
  Team alone(nullptr, {});
  PendingFile pending(alone, path());
  pending.create("new");
  pending.sync();
  expect_only_the_old_file();
  pending.publish();
  EXPECT_EQ(read_file(path()), "new");
  EXPECT_EQ(std::filesystem::status(path()).permissions(), std::filesystem::perms::owner_all);
}

WEFFT_TEST_ON(kEachDevice, FileFailures);

}  // namespace
}  // namespace wefft::test
