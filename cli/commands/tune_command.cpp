#include <cstdio>
#include <filesystem>
#include <set>

#include "cli/commands/commands.hpp"
#include "cli/job/output_file.hpp"
#include "cli/request/own_outputs.hpp"
#include "cli/request/request.hpp"
#include "cli/tune/tuning_run.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/problem_json.hpp"

namespace wefft::cli {
namespace {

void tune_one_problem(const CommandLine& line, const Job& job) {
  const Problem problem = job.together([&] { return requested_problem(line); });
  const PlanOptions options = job.together([&] { return requested_options(line); });
  const int ranks = job.together([&] { return requested_ranks(line, problem, job); });
  const TuningRequest request = job.together([&] { return requested_tuning(line); });
  job.on_first_process([&] {
    if (!line.output.empty()) {
      require_own_outputs(line, {{"the output", line.output}});
      require_writable_output(line.output);
    }
    TuningFolder().require_writable();
  });

  const Context context = job.make_context(ranks, line.device, requested_context_options(line));
  const TuningRecord record = run_tuning(job, context, problem, options, request);
  if (line.json) {
    nlohmann::ordered_json json{{"problem", nlohmann::ordered_json::parse(to_json(problem))},
                                {"ranks", ranks},
                                {"context", context.describe()},
                                {"budget", request.budget.count()}};
    json.update(record_to_json(record));
    job.print(json_text(json));
  } else {
    job.print(fmt::format("{}; {}\ntimes are of {}, on the slowest rank\n\n{}", summary(problem), context.describe(),
                          problem.pipeline.empty() ? "a forward and a backward transform" : "the pipeline",
                          record_to_text(record)));
  }
  job.on_first_process([&] {
    if (!line.output.empty()) write_output(line.output, to_json(record.choices) + '\n');
    if (record.has_searched && record.saved_to.empty()) throw DeviceError("later plans will not find this tuning");
  });
}

// A folder stands for its *.json files.
std::set<std::filesystem::path> files_to_merge(const std::vector<std::string>& paths) {
  std::set<std::filesystem::path> files;
  for (const std::string& path : paths) {
    std::error_code error;
    if (!std::filesystem::is_directory(path, error)) {
      if (error) fail_on_file("read", path, error.value());
      files.insert(path);
      continue;
    }
    for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
      if (entry->path().extension() == ".json") files.insert(entry->path());
    }
    if (error) fail_on_file("read", path, error.value());
  }
  if (files.empty()) fail<BadRequest>("'{}' holds no *.json files; name tuning files, or their folder", paths.front());
  return files;
}

// Returns what to tell the user, and counts the files that are `damaged`.
std::string merge(const CommandLine& line, int& damaged) {
  const std::string& output = line.output;
  if (output.empty()) throw BadRequest("--merge needs a file to write; add one, as in -o all.json");
  if (line.has_problem() || line.ranks || line.start_file || line.choices_file) {
    throw BadRequest("--merge joins whole files and tunes nothing; leave out the problem, its ranks and choices");
  }
  require_own_outputs(line, {{"the output", output}});
  const std::set<std::filesystem::path> files = files_to_merge(line.merge_files);
  std::vector<Tuning> tunings;
  for (const std::filesystem::path& file : files) {
    try {
      for (Tuning& tuning : read_tunings(file)) tunings.push_back(std::move(tuning));
    } catch (const BadRequest& damage) {
      std::error_code absent;
      if (std::filesystem::equivalent(file, output, absent)) {
        fail<BadRequest>("{}. It would be replaced; mend it, or give -o another name", damage.what());
      }
      std::fprintf(stderr, "wefft: %s\n", damage.what());
      ++damaged;
    }
  }
  if (damaged == count(files)) throw Failure(1, fmt::format("no file could be read, so '{}' was not written", output));
  tunings = merged(std::move(tunings));
  write_output(output, to_json(tunings));
  if (line.json) return json_text({{"files", files.size()}, {"damaged", damaged}, {"tunings", tunings.size()}});
  return fmt::format("wrote {} from {} to {}\n", counted(count(tunings), "tuning"),
                     counted(count(files) - damaged, "file"), output);
}

void merge_tuning_files(const CommandLine& line, const Job& job) {
  int damaged = 0;
  job.print(job.on_first_process([&] { return merge(line, damaged); }));
  job.together([&] {
    if (damaged == 0) return;
    throw Failure(1, fmt::format("'{}' lacks the tunings of {}", line.output, counted(damaged, "damaged file")));
  });
}

}  // namespace

void tune_command(const CommandLine& line, const Job& job) {
  if (!line.merge_files.empty()) return merge_tuning_files(line, job);
  if (line.tuning_sweep_file) return tuning_sweep_command(line, job);
  tune_one_problem(line, job);
}

}  // namespace wefft::cli
