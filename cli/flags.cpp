#include "cli/request/command_line.hpp"

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include "build_config.hpp"
#include "cli/commands/commands.hpp"

namespace wefft::cli {
namespace {

constexpr const char* kProblemGroup = "Problem";

// Not left as text, since the job needs it before it can report anything.
std::chrono::duration<double> parse_timeout(const std::string& text) {
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !(seconds > 0)) {
    throw CLI::ValidationError(
        fmt::format("--timeout is '{}'; it must be seconds above 0, such as 60 or 0.5, or inf", text));
  }
  return std::chrono::duration<double>(seconds);
}

std::chrono::duration<double> parse_budget(const std::string& text) {
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !(seconds > 0) || std::isinf(seconds)) {
    throw CLI::ValidationError(fmt::format("--budget is '{}'; it must be seconds above 0, such as 20 or 0.5", text));
  }
  return std::chrono::duration<double>(seconds);
}

void refuse_beside_plan(const std::vector<CLI::Option*>& given) {
  const std::set<std::string> choices{"--engine", "--transport", "--chunks", "--choices", "--effort", "--suite"};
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
      const auto& given = app->parse_order();
      if (line.plan_file) refuse_beside_plan(given);
      line.has_problem = std::any_of(given.begin(), given.end(),
                                     [](const CLI::Option* option) { return option->get_group() == kProblemGroup; });
    });
  }

  // Values stay text here, so that flags and problem files share their rules and messages.
  template <class Text>
  CLI::Option* option(const char* name, const char* value, Text& text, const char* help) {
    const auto store = [&text](const std::string& typed) { text = typed; };
    return app_->add_option_function<std::string>(name, store, help)->type_name(value)->group(group_);
  }

  CLI::Option* list(const char* name, const char* value, std::vector<std::string>& texts, const char* help) {
    const auto store = [&texts](const CLI::results_t& typed) {
      texts = typed;
      return true;
    };
    return app_->add_option(name, store, help)->type_name(value)->expected(1, -1)->allow_extra_args()->group(group_);
  }

  template <class Bool>
  CLI::Option* flag(const char* name, Bool& on, const char* help) {
    return app_
        ->add_flag_function(
            name, [&on](std::int64_t times) { on = times > 0; }, help)
        ->group(group_);
  }

  void takes_a_problem(Place place = Place::here) {
    group_ = kProblemGroup;
    option("--problem", "FILE.json", line_.problem_file,
           "These flags as keys, and boxes, spheres and pipelines; flags override it");
    option("--shape", "64x48x32", line_.shape, "The real-space shape, without the batch and before padding");
    option("--kind", "KIND", line_.kind,
           "c2c (default), r2c, dct1-4, dst1-4, halfcomplex, none; or one per axis, as in c2c,r2c,dct2");
    option("--precision", "f32|f64", line_.precision, "Default: f64, or the input file's");
    option("--batch", "N", line_.batch, "Independent arrays; a leading axis in files");
    option("--norm", "NORM", line_.norm, "backward (default), ortho, forward or none");
    option("--decomposition", "HOW", line_.decomposition, "auto (default), slab, pencil, or a grid such as 2x4");
    option("--output-distribution", "HOW", line_.output_distribution, "transposed (default), or input");
    option("--whole-axis", "A", line_.whole_axis, "An axis that every rank holds whole in the output");
    option("--wire", "FORMAT", line_.wire, "What travels between ranks: full (default), f32, bf16 or scaled16");
    flag("--in-place", line_.in_place, "Input and output are one array");
    flag("--overwrite-source", line_.overwrite_source, "The transform may destroy the array that it reads");
    option("--numbers", "real|complex", line_.numbers, "What the input holds, where the kinds leave that open");
    option("--element-bytes", "2|4|8|16", line_.element_bytes,
           "With --kind none: elements of any type, moved bit for bit");
    option("--order", "ORDER", line_.order, "The input in memory: c (default), fortran, or slowest axis first: 2,0,1");
    option("--output-order", "ORDER", line_.output_order, "The same for the output");
    option("--ghosts", "LAYERS", line_.ghosts, "Ghost cells around each input block: 2, or per axis: 2,2,0");
    option("--output-ghosts", "LAYERS", line_.output_ghosts, "The same for the output");
    flag("--interleaved", line_.interleaved, "The batch is fastest in memory, on both sides");
    option("--pad", "FACTOR", line_.pad, "Grows each transformed axis: 1.5, or per axis: 1.5,1.5,1");
    option("--padded-shape", "96x72x48", line_.padded_shape, "The lengths after padding, in place of --pad");
    option("--pad-in", "PLACE", line_.pad_in, "Where the zeros go: spectrum (default) or real_space");
    option("--nyquist", "zero|split", line_.nyquist, "What becomes of the Nyquist modes of a padded spectrum");
    flag("--halo", line_.halo, "Fill the input's ghost cells, and transform nothing");
    option("--periodic", "true|false", line_.periodic, "With --halo: true (default), or per axis: true,true,false");
    flag("--faces-only", line_.faces_only, "With --halo: leave out edges and corners");

    takes_a_machine(place);
    group_ = "Execution";
    option("--engine", "ENGINE", line_.engine, "auto (default), cufft or generated");
    option("--chunks", "N", line_.chunks, "The most chunks that an exchange is cut into, to overlap it; 1 cuts none");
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
    app_->add_option_function<std::string>("--device", store_device, "auto (default) takes a GPU if there is one")
        ->check(CLI::IsMember({"auto", "gpu", "cpu"}).description(""))
        ->type_name("auto|gpu|cpu")
        ->group(group_);
    const auto store_timeout = [&line = line_](const std::string& text) { line.timeout = parse_timeout(text); };
    const std::string timeout_help =
        fmt::format("How long to wait for another process. Default: {:g}", line_.timeout.count());
    app_->add_option_function<std::string>("--timeout", store_timeout, timeout_help)
        ->type_name("SECONDS")
        ->group(group_);
  }

  CLI::Option* takes_an_effort(const std::vector<std::string>& efforts, const char* help) {
    const auto store = [&line = line_](const std::string& word) {
      line.effort = word == "estimate" ? Effort::estimate : word == "saved" ? Effort::saved : Effort::tune;
    };
    return app_->add_option_function<std::string>("--effort", store, help)
        ->check(CLI::IsMember(efforts).description(""))
        ->type_name("EFFORT")
        ->group("Execution");
  }

  CLI::Option* takes_a_budget() {
    const auto store = [&line = line_](const std::string& text) { line.budget = parse_budget(text); };
    const std::string help = fmt::format("About how long a tuning may search. Default: {:g}", line_.budget.count());
    return app_->add_option_function<std::string>("--budget", store, help)->type_name("SECONDS")->group("Execution");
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
  plan.flag("--svg", line.svg, "Draw which rank owns what at each stage")->excludes(json)->excludes(dot);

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
  run.option("-i,--input", "FILE.npy", line.input, "Gives the shape and precision, unless flags do")->required();
  run.option("-o,--output", "FILE.npy", line.output, "Replaced only once the result is complete")->required();
  run.option("--wave-vectors", "FILE.npy", line.wave_vector_file,
             "A sphere's modes, in the spectrum's order. Written, unless it lists them already");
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
  CLI::Option* suite = bench.option("--suite", "NAME", line.suite,
                                    "On one GPU: accuracy, core, cubes, host, layouts, neighbours or pipelines. Under "
                                    "mpirun: overlap, scaling or transports. "
                                    "With no GPU: published");
  bench.option("--filter", "TEXT", line.filter, "Only the suite's cases whose names contain this")->needs(suite);
  bench.option("--trace", "FILE.json", line.trace, "Write a timeline of the steps, which Perfetto opens");
  bench.flag("--json", line.json, "Print a list of rows as JSON");

  Command tune(program, line, tune_command, "tune", "Time candidate plans here, and save the fastest for later plans",
               "mpirun -n 8 wefft tune --shape 512x512x512 --kind r2c --budget 60");
  tune.takes_a_problem();
  tune.takes_a_budget();
  tune.option("--start", "FILE.json", line.start_file, "Choices to start from, which the search may change");
  CLI::Option* sweep =
      tune.option("--sweep", "FILE.json", line.sweep_file, "Tune each of its shapes, precisions and rank counts");
  tune.list("--merge", "FILE.json", line.merge_files, "Join tuning files, and keep the fastest of each entry")
      ->excludes(sweep);
  tune.option("-o,--output", "PATH", line.output, "Where the report, or the merged file, goes");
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
