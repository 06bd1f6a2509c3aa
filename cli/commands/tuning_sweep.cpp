// `wefft tune --sweep`: many tunings within one job.
#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "build_config.hpp"
#include "cli/commands/commands.hpp"
#include "cli/job/output_file.hpp"
#include "cli/reports/tuning_sweep_report.hpp"
#include "cli/request/own_outputs.hpp"
#include "cli/request/request.hpp"
#include "cli/tune/tuning_run.hpp"
#include "cli/tune/tuning_sweep_file.hpp"
#include "cli/tune/tuning_sweep_results.hpp"
#include "codegen/files.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/problem_json.hpp"

namespace wefft::cli {
namespace {

// One interruption is a time limit or bad luck. After more, the case may be what ends the job, and must not hold up
// the others.
constexpr int kInterruptionsToGoLast = 2;

// Only the first process reads and writes files, so only its cases have keys and results.
class TuningSweep {
 public:
  TuningSweep(const CommandLine& line, const Job& job) : line_(line), job_(job) {}

  void run() {
    const TuningSweepFile file = read_tuning_sweep();
    job_.together([&] {
      options_ = requested_options(line_);
      request_ = requested_tuning(line_);
      if (file.budget && line_.budget != CommandLine().budget) {
        throw BadRequest("both the tuning sweep file and --budget give a budget; leave one out");
      }
      request_.budget = std::chrono::duration<double>(file.budget.value_or(line_.budget.count()));
      machine_of_first(line_.machine, file.ranks.back());
    });
    job_.on_first_process([&] {
      refuse_standard_output(line_.output);
      require_own_outputs(line_,
                          {{"the table", csv_path_}, {"the report", html_path_}, {"the results", results_path_}});
      for (const std::string& path : {csv_path_, html_path_, results_path_}) require_writable_output(path);
      TuningFolder().require_writable();
      results_.emplace(results_path_);
    });
    list_cases(file);
    job_.on_first_process([&] { write_reports(); });
    for (int index : cases_to_tune()) tune_case(index);
    print_outcome();
  }

 private:
  TuningSweepFile read_tuning_sweep() const {
    const std::string path = line_.tuning_sweep_file.value_or("");
    std::string text = job_.on_first_process([&] {
      if (std::filesystem::path(line_.output).filename().empty()) {
        throw BadRequest("--sweep needs a name for its reports; -o results/run writes results/run.csv and .html");
      }
      if (line_.has_problem() || line_.ranks) {
        fail<BadRequest>("a tuning sweep has its own problems and ranks; give them in '{}', and not as flags", path);
      }
      return read_json_file(path);
    });
    text = job_.broadcast(std::move(text));
    return job_.together([&] {
      return parse_file(path, [&] {
        TuningSweepFile file = parse_tuning_sweep(text, job_.size());
        if (job_.size() > 1 && file.ranks.back() > job_.size()) {
          fail<BadRequest>("sweep.ranks has {}, but this job has {} processes; start more, or take it off the list",
                           file.ranks.back(), job_.size());
        }
        return file;
      });
    });
  }

  void with_context(int ranks, const std::function<void(const Job&, const Context&)>& work) const {
    job_.on_part(ranks, [&](const Job& part) {
      ContextOptions options = requested_context_options(line_);
      options.machine = machine_of_first(line_.machine, ranks);
      work(part, part.make_context(ranks, line_.device, options));
    });
  }

  // Each rank count's context is made now. That shows mistakes before any work, and describes the hardware for the
  // keys.
  void list_cases(const TuningSweepFile& file) {
    std::map<int, std::pair<std::string, std::string>> hardware;
    for (int ranks : file.ranks) {
      with_context(ranks, [&](const Job& /*part*/, const Context& context) {
        hardware[ranks] = {context.describe(), context.machine()};
      });
    }
    const std::string settings =
        fmt::format("{} {} {} {} {} {}", build::kVersion, request_.budget.count(), name_of(options_.engine),
                    name_of(options_.transport), to_json(parse_choices(options_.choices)), to_json(request_.start));
    for (const Problem& problem : file.problems) {
      for (int ranks : file.ranks) {
        const auto& [context, machine] = hardware[ranks];
        cases_.push_back({problem, ranks, context, request_.budget.count(),
                          digest(fmt::format("{} {} {} {}", to_json(problem), context, machine, settings))});
        if (results_) results_->recall(cases_.back());
      }
    }
  }

  std::vector<int> cases_to_tune() const {
    std::vector<int> order;
    for (int index = 0; index < count(cases_); ++index) {
      if (!cases_[index].record) order.push_back(index);
    }
    const auto lateness = [&](int index) { return std::max(cases_[index].interruptions, kInterruptionsToGoLast - 1); };
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return lateness(a) < lateness(b); });
    say(fmt::format("{}: {} already done, and {} to tune for about {:g} s each", counted(count(cases_), "case"),
                    count(cases_) - count(order), count(order), request_.budget.count()));
    return nlohmann::json::parse(job_.broadcast(nlohmann::json(order).dump()));
  }

  void tune_case(int index) {
    TuningSweepCase& one = cases_[index];
    // The interruption is counted beforehand, since neither a kill nor a lost link leaves time to write.
    ++one.interruptions;
    job_.on_first_process([&] { results_.value().save(cases_); });
    say(fmt::format("case {} of {}: {}", index + 1, count(cases_), one.name()));
    try {
      with_context(one.ranks, [&](const Job& part, const Context& context) {
        one.record = run_tuning(part, context, one.problem, options_, request_);
        if (part.is_first() && one.record->has_searched && one.record->saved_to.empty())
          throw DeviceError("its winner could not be saved");
      });
    } catch (const Failure& failure) {
      one.record.reset();
      one.failure = brief_failure(failure.what());
    }
    --one.interruptions;
    job_.on_first_process([&] {
      results_.value().save(cases_);
      write_reports();
      say(fmt::format("case {} of {}: {}", index + 1, count(cases_), outcome_of(one)));
    });
  }

  void write_reports() const {
    write_output(csv_path_, tuning_sweep_to_csv(cases_));
    write_output(html_path_, tuning_sweep_to_html(cases_, std::filesystem::path(line_.output).filename()));
  }

  void print_outcome() const {
    std::string text;
    nlohmann::ordered_json json = nlohmann::ordered_json::array();
    int failed = 0;
    for (const TuningSweepCase& one : cases_) {
      text += fmt::format("{}: {}\n", one.name(), outcome_of(one));
      json.push_back(case_to_json(one));
      failed += one.record ? 0 : 1;
    }
    job_.print(line_.json ? json_text(json) : fmt::format("{}wrote {} and {}\n", text, csv_path_, html_path_));
    job_.on_first_process([&] {
      if (failed == 0) return;
      fail<DeviceError>("{} of {} failed; '{}' says why", failed, counted(count(cases_), "case"), csv_path_);
    });
  }

  static std::string outcome_of(const TuningSweepCase& one) {
    return one.record ? outcome_line(*one.record) : "failed: " + one.failure;
  }

  void say(const std::string& line) const {
    if (job_.is_first()) std::fprintf(stderr, "%s\n", line.c_str());
  }

  const CommandLine& line_;
  const Job& job_;
  std::string csv_path_ = line_.output + ".csv";
  std::string html_path_ = line_.output + ".html";
  std::string results_path_ = line_.output + ".results.json";
  PlanOptions options_;
  TuningRequest request_;
  std::optional<TuningSweepResults> results_;
  std::vector<TuningSweepCase> cases_;
};

}  // namespace

void tuning_sweep_command(const CommandLine& line, const Job& job) { TuningSweep(line, job).run(); }

}  // namespace wefft::cli
