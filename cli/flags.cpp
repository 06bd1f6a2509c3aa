#include "cli/request/command_line.hpp"

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <set>

#include "build_config.hpp"
#include "cli/commands/commands.hpp"
#include "planner/problem/problem_keys.hpp"

namespace wefft::cli {
namespace {

constexpr const char* kProblemGroup = "Problem";

void refuse_beside_plan(const std::vector<CLI::Option*>& given) {
  const std::set<std::string> choices{"--engine",          "--transport", "--chunks", "--choices",
                                      "--workspace-limit", "--effort",    "--suite"};
  for (const CLI::Option* option : given) {
    if (option->get_group() != kProblemGroup && !choices.contains(option->get_name())) continue;
    throw CLI::ValidationError(fmt::format(
        "{} cannot go with --plan, whose file has the problem and the choices; leave one out", option->get_name()));
  }
}

// Where the plan that a command makes may run.
enum class Place { here, elsewhere };

// Declares one command and its flags.
class Command {
 public:
  Command(CLI::App& program, CommandLine& line, decltype(CommandLine::command) function, const char* name,
          const char* purpose, const char* example)
      : app_(program.add_subcommand(name, purpose)), line_(line) {
    app_->group("Commands")->footer(fmt::format("Example:\n  {}", example));
    app_->callback([app = app_, function, &line] {
      line.command = function;
      if (line.plan_file) refuse_beside_plan(app->parse_order());
    });
  }

  // Values stay text here, so that flags and problem files share their rules and messages.
  template <class Text>
  CLI::Option* option(const char* name, const char* value, Text& text, const char* help) {
    return handled_option(name, value, help, [&text](const std::string& typed) { text = typed; });
  }

  CLI::Option* handled_option(const char* name, const char* value, const std::string& help,
                              const std::function<void(const std::string&)>& handle) {
    return app_->add_option_function(name, handle, help)->type_name(value)->group(group_);
  }

  // Times do not stay text like other values, since the job needs its time-out before it can report any error.
  CLI::Option* seconds(const char* name, std::chrono::duration<double>& time, const char* help, const char* examples,
                       double most) {
    const auto store = [=, &time](const std::string& text) {
      char* end = nullptr;
      const double given = std::strtod(text.c_str(), &end);
      if (*end != '\0' || !(given > 0 && given <= most))
        throw CLI::ValidationError(
            fmt::format("{} is '{}'; it must be seconds above 0, such as {}", name, text, examples));
      time = std::chrono::duration<double>(given);
    };
    return handled_option(name, "SECONDS", fmt::format("{}. Default: {:g}", help, time.count()), store);
  }

  CLI::Option* list(const char* name, const char* value, std::vector<std::string>& texts, const char* help) {
    const auto store = [&texts](const CLI::results_t& typed) {
      texts = typed;
      return true;
    };
    return app_->add_option(name, store, help)->type_name(value)->expected(1, -1)->allow_extra_args()->group(group_);
  }

  CLI::Option* flag(const char* name, bool& on, const char* help) {
    const auto store = [&on](std::int64_t times) { on = times > 0; };
    return app_->add_flag_function(name, store, help)->group(group_);
  }

  void problem_flag(const Flag& own) {
    const auto store = [&line = line_, own](const std::string& text) { line.problem_flags[own.name] = text; };
    const auto turn = [store](std::int64_t times) { store(times > 0 ? "true" : "false"); };
    if (own.value == nullptr) {
      app_->add_flag_function(own.name, turn, own.help)->group(group_);
    } else {
      handled_option(own.name, own.value, own.help, store);
    }
  }

  void takes_a_problem(Place place = Place::here) {
    group_ = kProblemGroup;
    option("--problem", "FILE.json", line_.problem_file,
           "These flags as keys, and boxes, spheres and pipelines; flags override it");
    for (const Key<Problem>& key : problem_keys()) {
      if (key.flag.name != nullptr) problem_flag(key.flag);
    }

    takes_a_machine(place);
    group_ = "Execution";
    option("--engine", "ENGINE", line_.engine, "auto (default), cufft or generated");
    option("--chunks", "N", line_.chunks, "The most chunks that an exchange is cut into, to overlap it; 1 cuts none");
    option("--workspace-limit", "SIZE", line_.workspace_limit, "The most workspace on each rank, as in 512MiB");
    option("--choices", "FILE.json", line_.choices_file, "Fixes any of the \"choices\" that plan --json shows");
    group_ = "Options";
  }

  void may_stream() {
    option("--memory-limit", "SIZE", line_.memory_limit, "Stream a whole array through so much of each GPU, as in 2GiB")
        ->group("Execution");
  }

  void takes_a_plan() {
    option("--plan", "FILE", line_.plan_file, "A file of 'wefft compile', in place of the problem and the choices");
  }

  void takes_a_machine(Place place = Place::here) {
    group_ = "Execution";
    option("--ranks", "P", line_.ranks,
           place == Place::here ? "Default: the job's under mpirun; else the machine's, the grid's or 1"
                                : "Default: the machine's, the grid's or 1");
    option("--machine", "FILE.json", line_.machine_file, "Nodes, peer groups and links, as in {\"ranks_per_node\": 4}");
    option("--transport", "TRANSPORT", line_.transport,
           "auto (default), peer, nccl, mpi, copy, peer+nccl, peer+mpi or peer+copy");
    if (place == Place::here) takes_a_device();
    group_ = "Options";
  }

  void takes_a_device() {
    const auto store_device = [&line = line_](const std::string& word) {
      line.device = word == "gpu" ? Device::gpu : word == "cpu" ? Device::cpu : Device::automatic;
    };
    handled_option("--device", "auto|gpu|cpu", "auto (default) takes a GPU if there is one", store_device)
        ->check(CLI::IsMember({"auto", "gpu", "cpu"}).description(""));
    seconds("--timeout", line_.timeout, "How long to wait for another process", "60 or 0.5, or inf", HUGE_VAL);
  }

  CLI::Option* takes_an_effort(const std::vector<std::string>& efforts, const char* help) {
    const auto store = [&line = line_](const std::string& word) {
      line.effort = word == "estimate" ? Effort::estimate : word == "saved" ? Effort::saved : Effort::tune;
    };
    return handled_option("--effort", "EFFORT", help, store)
        ->check(CLI::IsMember(efforts).description(""))
        ->group("Execution");
  }

  CLI::Option* takes_a_budget() {
    return seconds("--budget", line_.budget, "About how long a tuning may search", "20 or 0.5", DBL_MAX)
        ->group("Execution");
  }

  void may_tune() {
    CLI::Option* effort =
        takes_an_effort({"estimate", "saved", "tune"},
                        "saved (default) follows a saved tuning, estimate ignores it, and tune makes one if need be");
    takes_a_budget()->needs(effort);
  }

  void may_follow_a_tuning() {
    takes_an_effort({"estimate", "saved"}, "saved (default) follows a tuning saved here, and estimate ignores it");
  }

  void takes_an_architecture() {
    option("--arch", "sm_80", line_.arch, "The GPU to plan for. Default: this machine's, or else an H100");
  }

 private:
  CLI::App* app_;
  CommandLine& line_;
  const char* group_ = "Options";
};

void declare_commands(CLI::App& program, CommandLine& line) {
  Command plan(program, line, plan_command, "plan",
               "Print one rank's program and its costs; with --machine, modelled times",
               "wefft plan --shape 512x512x512 --kind r2c --ranks 8 --decomposition 2x4");
  plan.takes_a_problem();
  plan.takes_a_plan();
  plan.may_stream();
  plan.may_follow_a_tuning();
  plan.takes_an_architecture();
  plan.option("--rank", "R", line.rank, "The rank to show. Default: 0");
  plan.flag("--backward", line.backward, "Show the backward transform");
  CLI::Option* json = plan.flag("--json", line.json, "Print JSON");
  CLI::Option* dot = plan.flag("--dot", line.dot, "Print a graph for Graphviz")->excludes(json);
  CLI::Option* svg = plan.flag("--svg", line.svg, "Draw which rank owns what along the way")->excludes(json, dot);
  plan.flag("--passes", line.passes, "Print the schedule of all ranks after each pass")->excludes(json, dot, svg);

  Command emit(program, line, emit_command, "emit", "Write the generated CUDA of both directions",
               "wefft emit --shape 256x256x256 --ranks 4 -o kernels");
  emit.takes_a_problem();
  emit.takes_a_plan();
  emit.may_follow_a_tuning();
  emit.takes_an_architecture();
  emit.option("-o,--output", "DIR", line.output, "The folder to write into; it is made if need be")->required();

  Command compile(program, line, compile_command, "compile", "Write a plan file with compiled kernels; needs no GPU",
                  "wefft compile --shape 512x512x512 --kind r2c --ranks 8 --arch sm_80,sm_90 -o cube.plan");
  compile.takes_a_problem(Place::elsewhere);
  compile.list("--arch", "sm_80,sm_90", line.archs, "The GPUs to compile for. Default: the machine file's")
      ->delimiter(',');
  compile.option("-o,--output", "FILE", line.output, "Replaced only once the plan is complete")->required();

  Command run(program, line, run_command, "run", "Transform the array in a .npy file",
              "wefft run --input u.npy --output u_hat.npy --kind r2c --ranks 4");
  run.takes_a_problem();
  run.takes_a_plan();
  run.may_stream();
  run.may_tune();
  run.option("-i,--input", "FILE.npy", line.input, "Gives the shape and precision, unless flags do");
  run.option("-o,--output", "FILE.npy", line.output, "Replaced only once the result is complete")->required();
  CLI::Option* wave_vectors =
      run.option("--wave-vectors", "FILE.npy", line.wave_vector_file,
                 "A sphere's modes, in the spectrum's order. Written, unless it lists them already");
  run.option("--mode-order", "sorted|ranks", line.mode_order,
             "The order of a sphere's files: sorted (default), or the ranks' lists in turn")
      ->check(CLI::IsMember({"sorted", "ranks"}).description(""))
      ->excludes(wave_vectors);
  run.list("--bind", "NAME=VALUE", line.bindings, "For a pipeline's ports: a number, as in 0.5 or 1,-2, or a FILE.npy");
  run.flag("--backward", line.backward, "The input is a spectrum");

  Command check(program, line, check_command, "check", "Compare both directions with a long double reference",
                "mpirun -n 4 wefft check --shape 96x80x75 --kind r2c --precision f32");
  check.takes_a_problem();
  check.takes_a_plan();
  check.may_stream();
  check.may_tune();
  check.flag("--backward", line.backward, "Check only the backward transform");
  check.option("--seed", "N", line.seed, "Chooses the random data. Default: 1");
  check.option("--repeat", "N", line.repeat,
               "Check so many runs, back to back and each with the next seed. Default: 1");

  Command bench(program, line, bench_command, "bench", "Time a problem or a suite, and check each result",
                "wefft bench --shape 512x512x512 --precision f32 --decomposition 2x4");
  bench.takes_a_problem();
  bench.takes_a_plan();
  bench.may_tune();
  bench.flag("--backward", line.backward, "Time the backward transform");
  CLI::Option* suite = bench.option(
      "--suite", "NAME", line.suite,
      "On one GPU: accuracy, core, cubes, host, layouts, neighbours, pipelines, shapes "
      "or tuning. Under mpirun: scaling or transports. In both: memory or overlap. With no GPU: published");
  bench.option("--filter", "TEXT", line.filter, "Only the suite's cases whose names contain this; 'a|b' keeps both")
      ->needs(suite);
  bench.option("--trace", "FILE.json", line.trace, "Write a timeline of the steps, which Perfetto opens");
  bench.flag("--json", line.json, "Print a list of rows as JSON");

  Command tune(program, line, tune_command, "tune", "Time candidate plans here, and save the fastest for later plans",
               "mpirun -n 8 wefft tune --shape 512x512x512 --kind r2c --budget 60");
  tune.takes_a_problem();
  tune.takes_a_budget();
  tune.option("--start", "FILE.json", line.start_file, "Choices to start from, which the search may change");
  CLI::Option* sweep = tune.option("--sweep", "FILE.json", line.tuning_sweep_file,
                                   "Tune each of its shapes, precisions and rank counts");
  tune.list("--merge", "FILE.json", line.merge_files, "Join tuning files, and keep the fastest of each entry")
      ->excludes(sweep);
  tune.option("-o,--output", "PATH", line.output, "Where the winner's choices, a sweep's report or the merged file go");
  tune.flag("--json", line.json, "Print JSON");

  Command doctor(program, line, doctor_command, "doctor",
                 "Say what this build and machine can do, and measure the links between ranks",
                 "mpirun -n 2 wefft doctor");
  doctor.takes_a_machine();
  doctor.option("-o,--output", "FILE.json", line.output, "Write a machine file, with the measured bandwidths");
}

}  // namespace

CommandLine parse_command_line(int argc, const char* const* argv) {
  CommandLine line;
  CLI::App program("wefft compiles and runs distributed FFTs, alone or under mpirun.", "wefft");
  program.get_formatter()->column_width(32);
  program.set_version_flag("--version", fmt::format("wefft {}", build::kVersion));
  program.require_subcommand(0, 1);
  declare_commands(program, line);
  program.footer("Example:\n  wefft check --shape 64x48x32 --ranks 4\n\nEach command has its own --help.");
  try {
    program.parse(argc, argv);
    if (line.command == nullptr) throw CLI::RequiredError("A command");
  } catch (const CLI::CallForVersion& version) {
    line.help = fmt::format("{}\n", version.what());
  } catch (const CLI::CallForHelp&) {
    line.help = program.help();
  } catch (const CLI::ParseError& error) {
    const auto chosen = program.get_subcommands();
    line.usage_error =
        fmt::format("{}; see 'wefft {}--help'", error.what(), chosen.empty() ? "" : chosen.front()->get_name() + " ");
  }
  return line;
}

}  // namespace wefft::cli
