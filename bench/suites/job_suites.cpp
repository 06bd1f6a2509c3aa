#include "bench/suites/job_suites.hpp"

#include <algorithm>

#include "bench/harness/room.hpp"
#include "planner/base/json_text.hpp"
#include "planner/lower/process_grid.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/links.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/validate.hpp"
#include "runtime/plan/state.hpp"

namespace wefft::bench {
namespace {

class JobSuites {
 public:
  JobSuites(const Context& job, const std::optional<Problem>& given, const PlanOptions& options)
      : job_(job), given_(given), options_(options), room_(room_per_process(job)) {}

  std::vector<Case> transports() && {
    const std::vector<Problem> problems = spread(given_.value_or(Problem{.shape = {512, 512, 512}}));
    const auto add_with = [&](const Problem& problem, Transport transport) {
      Case one = case_of(problem, Versus::undistributed);
      one.options.transport = transport;
      one.across_nodes = transport == Transport::peer_and_nccl || transport == Transport::peer_and_mpi;
      if (transport == Transport::peer && problem.wire == Wire::full) {
        one.directions.push_back(Direction::backward);
        one.times_calls = one.times_loading = job_.on_gpu();
      }
      try {
        make_blueprint(problem, machine_of(one, job_), {.transport = transport});
      } catch (const Unsupported& refusal) {
        one.obstacle = refusal.what();
      }
      add(std::move(one));
    };
    for (const Problem& problem : problems) add_with(problem, Transport::peer);
    for (Wire wire : {Wire::f32, Wire::bf16, Wire::scaled16}) {
      Problem narrow = problems.front();
      if (narrow.wire != Wire::full || Element{narrow.precision}.narrowed(wire).wire == Wire::full) continue;
      narrow.wire = wire;
      add_with(narrow, Transport::peer);
    }
    for (Transport transport : {Transport::nccl, Transport::mpi, Transport::peer_and_nccl, Transport::peer_and_mpi}) {
      for (const Problem& problem : problems) add_with(problem, transport);
    }
    return std::move(cases_);
  }

  std::vector<Case> overlap() && {
    // These are in the order of their computation for each byte sent. cuFFT takes many passes for a large prime.
    const std::vector<Problem> ladder{
        {.shape = {512, 512, 512}},
        {.shape = {256, 256, 256}, .batch = 8, .decomposition = slab},
        {.shape = {256, 256, 256}, .batch = 8, .decomposition = slab, .wire = Wire::scaled16},
        {.shape = {4099, 4099}, .batch = 8, .wire = Wire::f32},
        {.shape = {4099, 4099}, .batch = 8, .wire = Wire::scaled16},
        {.shape = {8209, 4099}, .batch = 4, .wire = Wire::scaled16}};
    for (const Problem& rung : given_ ? std::vector{*given_} : ladder) {
      for (const Problem& problem : spread(rung)) {
        Case one = case_of(problem, Versus::unchunked);
        if (one.options.transport == Transport::automatic) one.options.transport = Transport::mpi;
        if (!given_ && problem.shape.size() == 2) one.options.engine = Engine::cufft;
        if (!waits_for_ranks(make_program(blueprint_of(one, machine_of(one, job_)), Direction::forward, 0)))
          fail<BadRequest>("{} sends nothing, so it has nothing to overlap", one.name(Direction::forward));
        add(std::move(one));
      }
    }
    return std::move(cases_);
  }

  std::vector<Case> scaling() && {
    // The suite takes the two largest cubes that fit.
    std::vector<Problem> cubes;
    for (Index n : {2048, 1024, 512, 256, 128}) cubes.push_back({.shape = {n, n, n}, .precision = f32});
    int sizes_left = 2;
    for (const Problem& cube : given_ ? std::vector{*given_} : cubes) {
      bool fits = false;
      for (const Problem& problem : spread(cube)) fits = add(case_of(problem, Versus::nothing)) || fits;
      if (fits && --sizes_left == 0) break;
    }
    return std::move(cases_);
  }

 private:
  // Returns the problem on its own decomposition or, if it has none, on slabs and on pencils where those differ.
  std::vector<Problem> spread(Problem problem) const {
    validate(problem, job_.size());
    std::vector<Decomposition> ways{problem.decomposition};
    if (problem.decomposition.scheme == Scheme::automatic) {
      ways = {slab};
      if (count(problem.shape) > 2 && choose_grid({.decomposition = pencil}, job_.size()).back() > 1)
        ways = {pencil, slab};
    }
    std::vector<Problem> problems;
    for (const Decomposition& way : ways) {
      problem.decomposition = way;
      problem.decomposition = choose_grid(problem, job_.size());
      problems.push_back(problem);
    }
    return problems;
  }

  Case case_of(const Problem& problem, Versus versus) const {
    return {.problem = problem,
            .ranks = job_.size(),
            .options = options_,
            .directions = {Direction::forward},
            .versus = versus};
  }

  // Returns false if the case will be skipped.
  bool add(Case one) {
    if (one.obstacle.empty()) {
      const Program program = make_program(blueprint_of(one, machine_of(one, job_)), Direction::forward, 0);
      const Index arrays = program.source_bytes + (one.problem.in_place ? 0 : program.target_bytes);
      const Index bytes = arrays + program.workspace_bytes;
      one.times_calls = one.times_calls && bytes + arrays <= room_;
      one.times_loading = one.times_loading && bytes + program.workspace_bytes <= room_;
      if (bytes > room_) {
        one.obstacle = fmt::format("it needs {} on each rank, and there is room for {}", readable_bytes(bytes),
                                   readable_bytes(room_));
      }
    }
    return cases_.emplace_back(std::move(one)).obstacle.empty();
  }

  const Context& job_;
  const std::optional<Problem>& given_;
  const PlanOptions& options_;
  Index room_;
  std::vector<Case> cases_;
};

}  // namespace

bool is_job_suite(const std::string& suite) {
  return suite == "memory" || suite == "overlap" || suite == "scaling" || suite == "transports";
}

std::vector<Case> job_suite_cases(const std::string& suite, const Context& job, const std::optional<Problem>& problem,
                                  const PlanOptions& options) {
  // One process is where scaling starts.
  if (suite != "scaling" && job.size() == 1) {
    fail<BadRequest>(
        "the suite '{0}' times the links between processes, and this job has one; use a launcher, as in "
        "'mpirun -n 4 wefft bench --suite {0}'",
        suite);
  }
  if (suite == "transports" && options.transport != Transport::automatic)
    fail<BadRequest>("the suite 'transports' takes every transport in turn; pick among them with --filter");
  if (!job.on_gpu() && !problem)
    fail<Unsupported>("the sizes of the suite '{}' need a GPU; on the CPU, give it a small --shape", suite);
  JobSuites suites(job, problem, options);
  if (suite == "transports") return std::move(suites).transports();
  return suite == "overlap" ? std::move(suites).overlap() : std::move(suites).scaling();
}

Machine machine_of(const Case& one, const Context& job) {
  Machine machine = detail::Access::state(job)->machine;
  if (one.across_nodes && machine.nodes.first_outsider(machine.ranks) == machine.ranks) {
    machine.nodes = Groups::of_size((machine.ranks + 1) / 2);
    machine.peers = machine.peers.within(machine.nodes, machine.ranks);
  }
  return machine;
}

Blueprint blueprint_of(const Case& one, const Machine& machine) {
  return make_blueprint(one.problem, machine,
                        with_options(parse_choices(one.options.choices), one.options.engine, one.options.transport,
                                     one.options.workspace_limit));
}

Case unchunked(Case one) {
  nlohmann::json choices = parse_json(one.options.choices.empty() ? "{}" : one.options.choices, "the choices");
  choices["chunks"] = 1;
  one.options.choices = choices.dump();
  return one;
}

}  // namespace wefft::bench
