#include "runtime/tuning/tuner.hpp"

#include <cmath>

#include "codegen/files.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/base/fail.hpp"
#include "planner/planner.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/links.hpp"
#include "planner/problem/names.hpp"
#include "runtime/measure/plan_arrays.hpp"
#include "runtime/measure/timer.hpp"
#include "runtime/tuning/compile_pool.hpp"
#include "runtime/tuning/journal.hpp"
#include "runtime/tuning/saved_plans.hpp"

namespace wefft {
namespace {

using detail::Access;
using detail::ContextState;
using Clock = std::chrono::steady_clock;

// Candidates get short samples, since only the finalists' times decide.
constexpr double kCareForCandidates = 0.25;
// A job may be killed by chance during any probe, but hardly twice during the same one.
constexpr int kMostAttempts = 2;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

// Measures on the context's ranks, within the budget, and keeps a journal.
class DeviceProber : public Prober {
 public:
  DeviceProber(const std::shared_ptr<ContextState>& context, const TuningRequest& request,
               std::filesystem::path journal_file)
      : context_(Access::context(context)),
        team_(context->team),
        request_(request),
        journal_file_(std::move(journal_file)),
        journal_(team_.text_from(0, [&] { return read_file(journal_file_); })),
        earlier_seconds_(journal_.seconds),
        pool_(*context) {}

  double seconds() const { return earlier_seconds_ + seconds_since(start_); }
  int resumed() const { return resumed_; }

  void expect(const std::vector<Blueprint>& plans, Probe kind) override {
    std::vector<const Blueprint*> unknown;
    for (const Blueprint& plan : plans) {
      if (!journal_.results.contains(name_of_probe(plan, kind, 0))) unknown.push_back(&plan);
    }
    pool_.start(unknown);
  }

  std::optional<Measurement> probe(const Blueprint& plan, Probe kind, int repeat, double share) override {
    const std::string name = name_of_probe(plan, kind, repeat);
    if (journal_.results.contains(name)) {
      ++resumed_;
      return journal_.results.at(name);
    }
    double& usual_seconds = usual_seconds_[{kind, repeat > 0}];
    const bool is_late = seconds() + usual_seconds > share * request_.budget.count();
    if (share <= 1 && team_.any(is_late)) return {};

    Measurement found{.failure = "the job ended twice while it ran"};
    // What the search cannot do without, such as the default's time, is tried however often it was cut short.
    if (share > 1 || journal_.attempts[name] < kMostAttempts) {
      try {
        const KnownBinaries binaries = pool_.finish(plan);
        ++journal_.attempts[name];
        write_journal();
        const Clock::time_point begun = Clock::now();
        found = measure(plan, binaries, kind, repeat > 0 ? 1 : kCareForCandidates);
        usual_seconds = seconds_since(begun);
      } catch (const Error& error) {
        team_.watchdog().check();
        found = {.failure = error.what()};
      }
    }
    journal_.attempts.erase(name);
    journal_.results[name] = found;
    write_journal();
    return found;
  }

  void remove_journal() const {
    std::error_code ignored;
    if (team_.rank() == 0) std::filesystem::remove(journal_file_, ignored);
  }

 private:
  static std::string name_of_probe(const Blueprint& plan, Probe kind, int repeat) {
    return digest(fmt::format("{} {} {}", static_cast<int>(kind), repeat, to_json(plan.choices)));
  }

  void write_journal() {
    if (team_.rank() != 0 || journal_file_.empty()) return;
    journal_.seconds = seconds();
    try {
      replace_file(journal_file_, journal_.text());
    } catch (const std::system_error& error) {
      team_.watchdog().log(fmt::format("the tuning cannot be resumed if it is cut short: {}", error.what()));
      journal_file_.clear();
    }
  }

  Measurement measure(const Blueprint& blueprint, const KnownBinaries& binaries, Probe kind, double care) {
    if (kind == Probe::check && !blueprint.problem.pipeline.empty()) learn_usual_result();
    Blueprint limited = blueprint;
    limited.most_workspace_bytes = request_.usual.most_workspace_bytes;
    Plan plan =
        Access::plan(PlanBuilder(Access::state(context_), std::move(limited)).finish(request_.workspace, binaries));
    PlanArrays arrays(plan);
    if (kind == Probe::check) return {.failure = fault_in_results(arrays, blueprint.problem)};
    arrays.fill_at_random();
    Measurement found;
    if (kind == Probe::plan) {
      const Work round_trip = [&](Stream stream) {
        for (Direction direction : directions_of(blueprint.problem))
          plan.execute(direction, arrays.arguments(direction, stream));
      };
      round_trip(nullptr);
      found.ms = time_ms(context_, round_trip, care);
      return found;
    }
    for (Direction direction : directions_of(blueprint.problem)) {
      const Program& program = Access::state(plan)->half(direction).programs.front();
      for (const std::vector<int>& chunks : chunks_of_steps(program)) {
        const std::string key = kernel_key(program.steps[chunks[0]]);
        if (!key.empty()) found.kernel_ms[key] = arrays.time_alone(direction, chunks, care);
      }
    }
    // No signals order these kernels, so none may still be storing into a peer that goes on.
    start_together(context_);
    return found;
  }

  // A pipeline has no closed form, so its candidates must agree with the default plan.
  void learn_usual_result() {
    if (!usual_result_.empty()) return;
    Plan plan = Access::plan(PlanBuilder(Access::state(context_), request_.usual).finish({}));
    usual_result_ = PlanArrays(plan).reference();
    if (can_check()) return;
    team_.log_once(
        "the pipeline's result on random arrays is not finite, or only rounding errors, so the tuning cannot check it");
  }

  bool can_check() const { return !std::isnan(error_between(usual_result_, usual_result_)); }

  // Returns an empty string if each direction is right.
  std::string fault_in_results(PlanArrays& arrays, const Problem& problem) const {
    if (!can_check()) return {};
    for (Direction direction : directions_of(problem)) {
      const double error =
          usual_result_.empty() ? arrays.error_of(direction) : error_between(arrays.fingerprints(), usual_result_);
      if (!(error <= error_bound(problem))) {
        return fmt::format("its {} result is wrong, with a relative error of {:.1e}", name_of(direction), error);
      }
    }
    return {};
  }

  Clock::time_point start_ = Clock::now();
  Context context_;
  Team& team_;
  const TuningRequest& request_;
  /// The path is empty if there is to be no journal.
  std::filesystem::path journal_file_;
  Journal journal_;
  double earlier_seconds_;
  int resumed_ = 0;
  /// The seconds that the last probe of each kind took, first or repeated, without its compilation.
  std::map<std::pair<Probe, bool>, double> usual_seconds_;
  std::vector<Fingerprint> usual_result_;
  CompilePool pool_;
};

// The request's start, with what is fixed laid over it.
Blueprint start_of(const TuningRequest& request) {
  Choices choices = request.start;
  const Choices& fixed = request.fixed;
  const auto overlay = [](auto& own, const auto& given) {
    if (given != std::decay_t<decltype(given)>{}) own = given;
  };
  overlay(choices.grid, fixed.grid);
  overlay(choices.transport, fixed.transport);
  overlay(choices.engines, fixed.engines);
  overlay(choices.orders, fixed.orders);
  overlay(choices.row_alignment, fixed.row_alignment);
  overlay(choices.plane_lead, fixed.plane_lead);
  overlay(choices.chunks, fixed.chunks);
  overlay(choices.fusion, fixed.fusion);
  overlay(choices.slices, fixed.slices);
  overlay(choices.ring, fixed.ring);
  overlay(choices.hoist, fixed.hoist);
  overlay(choices.reversal, fixed.reversal);
  overlay(choices.workspace_limit, fixed.workspace_limit);
  for (const auto& [key, factoring] : fixed.factors) choices.factors[key] = factoring;
  for (const auto& [key, tile] : fixed.tiles) choices.tiles[key] = tile;
  Blueprint start = make_blueprint(request.usual.problem, request.usual.machine, choices);
  if (sends_over_mpi(start.choices.transport) && !sends_over_mpi(request.usual.choices.transport)) {
    fail<BadRequest>(
        "the start has the {} transport, which plans that leave it open must not get, since it forbids captures; fix "
        "the transport, or start without it",
        name_of(start.choices.transport));
  }
  return start;
}

// Returns the winner and, for callers who keep their boxes, the best plan on the usual grid as a tuning of its own.
std::vector<Tuning> tunings_from(const SearchResult& result, const TuningRequest& request, const TuningKey& key,
                                 const std::filesystem::path& file) {
  Tuning tuning{.key = key,
                .fixed = request.fixed,
                .choices = result.winner.choices,
                .ms = result.ms,
                .default_ms = result.default_ms,
                .file = file};
  if (result.is_cut_short) tuning.budget = request.budget.count();
  std::vector tunings{tuning};
  if (const std::optional<Candidate>& second = result.best_in_same_boxes) {
    tuning.choices = second->plan.choices;
    tuning.fixed.grid = tuning.choices.grid;
    tuning.ms = second->ms;
    tunings.push_back(tuning);
  }
  return tunings;
}

}  // namespace

TuningReport tune(const std::shared_ptr<ContextState>& context, const TuningRequest& request) {
  Team& team = context->team;
  const TuningFolder folder;
  Blueprint start;
  team.together([&] {
    if (!(request.budget.count() > 0))
      fail<BadRequest>("the tuning budget is {} s; it must be above 0", request.budget.count());
    start = start_of(request);
  });
  team.require_same("starts from " + to_json(start.choices), "give all the same start");
  // All take the first process's GPU for the key, since that process reads and writes the files.
  const std::string gpu = team.text_from(0, [&] { return context->backend->name(); });
  const TuningKey key = tuning_key(request.usual.problem, request.usual.machine, gpu);
  std::string obstacle;
  try {
    if (team.rank() == 0) folder.require_writable();
  } catch (const DeviceError& error) {
    team.watchdog().log(obstacle = error.what());
  }

  // A search within a workspace is another than a free one, and must not replace its winner.
  const std::string limit = request.workspace ? fmt::format("-in-{}", request.workspace->bytes()) : "";
  const JournalLock lock(team.rank() == 0 && obstacle.empty() ? folder.file_for(key, request.fixed, limit + ".journal")
                                                              : "");
  DeviceProber prober(context, request, lock.journal());
  TuningReport report;
  try {
    report = {search(request.usual, start, request.fixed, prober, [&](const SearchResult& so_far) {
      if (request.progress) request.progress({prober.seconds(), so_far});
    })};
  } catch (const DeviceError&) {
    // Nothing worked. The cause may be mended, so the next tuning must not replay these failures.
    if (!team.watchdog().has_failed()) prober.remove_journal();
    throw;
  }

  if (!report.has_searched()) {
    prober.remove_journal();
  } else if (team.rank() == 0) {
    const std::vector<Tuning> found =
        tunings_from(report, request, key, folder.file_for(key, request.fixed, limit + ".json"));
    std::vector<Tuning>& known = tunings_of(*context);
    std::erase_if(known, [&](const Tuning& other) { return other.file == found.front().file; });
    known.insert(known.end(), found.begin(), found.end());
    try {
      if (obstacle.empty()) report.saved_to = folder.save(found, limit);
      prober.remove_journal();
    } catch (const DeviceError& error) {
      team.watchdog().log(error.what());
    }
  }
  report.seconds = prober.seconds();
  report.resumed = prober.resumed();
  return report;
}

}  // namespace wefft
