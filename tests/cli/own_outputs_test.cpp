// No output of a command replaces another of its files, and each goes where its name says.
#include <fmt/core.h>

#include "runtime/plan/tuning_file.hpp"
#include "tests/cli/tune_shell.hpp"

namespace wefft::test {
namespace {

class OwnOutputs : public TuneShell {
 protected:
  std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> all;
    for (const std::string& name : files()) all[name] = read(name);
    return all;
  }

  void expect_refused(const std::string& command, std::initializer_list<std::string_view> phrases) const {
    const auto before = contents();
    EXPECT_TRUE(fails(shell("wefft " + command), 2, phrases)) << command;
    EXPECT_TRUE(contents() == before) << command;
  }

  // Each needs only the name of an output to be complete.
  const std::vector<std::string> writers{"tune --device cpu --shape 4x4 -o ", "compile --arch sm_90 --shape 4x4 -o ",
                                         "bench --device cpu --shape 4x4 --trace ", "run --device cpu -i a.npy -o "};
};

TEST_F(OwnOutputs, NoCommandReplacesAFileThatAFlagNames) {
  save("a.npy", Field(1, {4, 4}), true);
  write("in.json", "{}");
  ASSERT_TRUE(succeeds(shell("ln -s in.json soft && ln in.json hard && ln -s . here")));
  for (const std::string& writer : writers) {
    for (const char* flag : {"--problem", "--machine", "--choices"})
      expect_refused(fmt::format("{}in.json {} in.json", writer, flag), {"'in.json' would replace"});
  }
  for (const char* alias : {"./in.json", "soft", "hard", "here/in.json"}) {
    expect_refused(fmt::format("tune --shape 4x4 --problem in.json -o {}", alias), {"the problem file 'in.json'"});
    expect_refused(fmt::format("tune --shape 4x4 --start {} -o in.json", alias), {"the choices to start from"});
  }
  expect_refused("doctor --machine in.json -o in.json", {"the machine file"});
  expect_refused("tune --merge tunings --machine in.json -o in.json", {"the machine file"});

  write("k/templates/device.cuh", "{}");
  expect_refused("emit --shape 4x4 --problem k/templates/device.cuh -o k", {"the problem file"});
  write("p.plan", read_file(WEFFT_LAUNCHER_DIR "/plan_files/version-1.plan"));
  save("real.npy", Field(1, {8, 6}), false);
  expect_refused("run --plan p.plan -i real.npy -o p.plan", {"the plan file"});
  expect_refused("bench --plan p.plan --trace p.plan", {"the plan file"});
}

TEST_F(OwnOutputs, ASweepsReportsReplaceNeitherItsFileNorEachOther) {
  for (const std::string name : {"out.csv", "out.html", "out.results.json"}) {
    write(name, R"({"shapes": ["4x4"]})");
    expect_refused("tune -o out --sweep " + name, {"the tuning sweep file"});
  }
  std::filesystem::create_symlink("new.csv", path("new.html"));
  expect_refused("tune --sweep out.csv -o new", {"'new.html' would replace the table"});
}

TEST_F(OwnOutputs, ASavedTuningIsNotReplaced) {
  const Tuning tuning{.key = tuning_key({.shape = {4, 4}}, {}, "cpu"), .fixed = {}, .choices = {}, .ms = 1};
  write("tunings/mine.json", to_json(std::vector{tuning}));
  expect_refused("tune --shape 4x4 -o tunings/mine.json", {"a saved tuning"});
}

TEST_F(OwnOutputs, ARunReplacesNoPortsFile) {
  write("p.json", R"({"kind": "none", "pipeline": [{"body": "out[0] *= f; s += 1;",
                      "ports": [{"name": "f", "role": "field"}, {"name": "s", "role": "sum"}]}]})");
  for (const char* name : {"a.npy", "f.npy"}) save(name, Field(1, {4, 4}), false);
  std::filesystem::create_symlink("b.npy", path("link"));
  const std::string run = "run --problem p.json -i a.npy --bind f=f.npy ";
  expect_refused(run + "-o f.npy", {"f's file 'f.npy'"});
  expect_refused(run + "-o a.npy --bind s=a.npy", {"s's file 'a.npy' would replace"});
  expect_refused(run + "-o b.npy --bind s=p.json", {"the problem file"});
  expect_refused(run + "-o b.npy --bind s=link", {"the output 'b.npy'"});
  expect_refused(run + "-o b.npy --bind s=-", {"standard output"});
}

TEST_F(OwnOutputs, ADashIsNoName) {
  save("a.npy", Field(1, {4, 4}), true);
  write("s.json", R"({"shapes": ["4x4"]})");
  for (const std::string& writer : writers) expect_refused(writer + "-", {"standard output"});
  for (const std::string command : {"doctor", "emit --shape 4x4", "tune --sweep s.json", "tune --merge s.json"})
    expect_refused(command + " -o -", {"standard output"});
}

TEST_F(OwnOutputs, ALinkToWhatIsNotThereYetIsFollowed) {
  ASSERT_TRUE(succeeds(shell("mkdir far && ln -s far/hop link && ln -s m.json far/hop && ln -s far/k k && ln -s x x")));
  EXPECT_TRUE(succeeds(shell("wefft doctor --device cpu -o link && wefft emit --shape 4x4 -o k")));
  EXPECT_EQ(occurrences(read("far/m.json"), "\"version\""), 1);
  EXPECT_FALSE(read("far/k/templates/device.cuh").empty());
  std::filesystem::remove(path("far/m.json"));
  replace_file(path("link"), "new");
  EXPECT_EQ(read("far/m.json"), "new");
  for (const char* name : {"link", "far/hop", "k"}) EXPECT_TRUE(std::filesystem::is_symlink(path(name))) << name;
  EXPECT_TRUE(fails(shell("wefft tune --shape 4x4 -o x"), 2, {"cannot write 'x'", "symbolic links"}));
}

}  // namespace
}  // namespace wefft::test
