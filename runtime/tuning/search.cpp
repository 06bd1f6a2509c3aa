#include "runtime/tuning/search.hpp"

#include <algorithm>

#include "codegen/kernel_cache.hpp"
#include "planner/base/fail.hpp"
#include "planner/model/time_model.hpp"
#include "planner/print/program_printer.hpp"
#include "planner/problem/choices_json.hpp"
#include "runtime/measure/timer.hpp"

namespace wefft {
namespace {

// Shares of the budget, by which each kind of work must end.
constexpr double kFirstStructuresShare = 0.4;
constexpr double kSearchShare = 0.8;
constexpr double kConfirmingShare = 0.9;
constexpr double kCombiningShare = 0.94;
constexpr double kWholeBudget = 1;
constexpr double kWhateverItTakes = 2;

constexpr int kStructuresInRound = 16;
constexpr int kTilesInRound = 12;
// How much slower than the best the model may call a plan that is still timed. It grows with each round, up to a limit.
constexpr double kModelMargin = 0.15;
constexpr double kWidestModelMargin = 0.9;
// Tiles rarely gain more than this, so slower structures get none.
constexpr double kTileGain = 0.12;
// A smaller gain cannot be told from noise, and would not hold when measured again.
constexpr double kLeastGain = 0.01;
constexpr int kFinalists = 3;
constexpr int kFinalRounds = 3;

double modelled_round_trip_ms(const Blueprint& plan) {
  double ms = 0;
  for (Direction direction : directions_of(plan.problem)) ms += modelled_ms(plan, direction);
  return ms;
}

// Plans have the same fingerprint if their choices differ only in what changes nothing.
std::string fingerprint(const Blueprint& plan) {
  std::string text;
  for (Direction direction : directions_of(plan.problem)) text += to_graphviz(make_program(plan, direction, 0));
  return digest(text + to_json(Choices{.tiles = plan.choices.tiles}));
}

// These map each kernel's key to the tiles that it gets in one trial, and to all that were tried, sorted by time.
using TilesByKernel = std::map<std::string, KernelTiles>;
using TileTimes = std::map<std::string, std::multimap<double, KernelTiles>>;

// Returns how many kernels it recorded.
int record_times(TileTimes& times, const TilesByKernel& selection, const Measurement& found) {
  int recorded = 0;
  for (const auto& [key, tiles] : selection) {
    if (!found.kernel_ms.contains(key)) continue;
    times[key].emplace(found.kernel_ms.at(key), tiles);
    ++recorded;
  }
  return recorded;
}

TilesByKernel nth_fastest(const TileTimes& times, int place) {
  TilesByKernel selection;
  for (const auto& [key, by_time] : times) {
    if (place < count(by_time)) selection[key] = std::next(by_time.begin(), place)->second;
  }
  return selection;
}

class Search {
 public:
  Search(const Blueprint& usual, const Choices& fixed, Prober& prober,
         const std::function<void(const SearchResult&)>& progress)
      : usual_(usual), fixed_(fixed), prober_(prober), progress_(progress) {}

  SearchResult run(const Blueprint& start) && {
    prober_.expect({start, usual_}, Probe::plan);
    add_structure(start, kWhateverItTakes);
    add_structure(usual_, kWhateverItTakes);
    usual_index_ = tried_.at(fingerprint(usual_));
    result_.candidates[usual_index_].name = "default";  // the start may be the same plan by other choices
    if (structures_.empty()) try_instead_of_default();
    for (int round = 0; !structures_.empty() && !out_of_time_; ++round) {
      const std::size_t probes = probes_;
      has_put_off_ = false;
      try_structures(round, Grids::any);
      if (best_moves_boxes()) try_structures(round, Grids::usual);
      for (Structure* structure : best_structures(round, Grids::any)) try_tiles(*structure);
      for (Structure* structure : best_moves_boxes() ? best_structures(round, Grids::usual) : std::vector<Structure*>{})
        try_tiles(*structure);
      sort_structures();
      if (probes_ == probes && margin(round) == kWidestModelMargin) break;
    }
    result_.is_cut_short = out_of_time_ || has_put_off_;
    choose_winner();
    result_.pruned = count(pruned_);
    return std::move(result_);
  }

 private:
  // A plan's choices other than its tiles. `best` is the candidate with the best tiles that have been found for them.
  struct Structure {
    int best;
    std::map<std::string, std::vector<KernelTiles>> options = {};
    /// How many of each kernel's options have been timed.
    int next = 0;
  };

  // Plans take another grid only if their callers ask, so the usual one is searched even where another is faster.
  enum class Grids { any, usual };

  const Blueprint& plan_of(const Structure& structure) const { return result_.candidates[structure.best].plan; }
  bool is_among(Grids grids, const Blueprint& plan) const {
    return grids == Grids::any || plan.choices.grid == usual_.choices.grid;
  }
  bool best_moves_boxes() const { return !have_same_boxes(plan_of(structures_.front()), usual_); }

  // Returns the best structure, and one more in each round if it is near the best.
  std::vector<Structure*> best_structures(int round, Grids grids) {
    std::vector<Structure*> found;
    for (Structure& structure : structures_) {
      if (!is_among(grids, plan_of(structure)) || count(found) > round) continue;
      if (found.empty() || ms_of(structure) <= (1 + kTileGain) * ms_of(*found.front())) found.push_back(&structure);
    }
    return found;
  }

  static double margin(int round) { return std::min(kWidestModelMargin, kModelMargin * (round + 1)); }
  double ms_of(const Structure& structure) const { return result_.candidates[structure.best].ms; }

  void sort_structures() {
    std::stable_sort(structures_.begin(), structures_.end(),
                     [&](const Structure& a, const Structure& b) { return ms_of(a) < ms_of(b); });
  }

  std::optional<Measurement> probe(const Blueprint& plan, Probe kind, double share, int repeat = 0) {
    std::optional<Measurement> found = prober_.probe(plan, kind, repeat, share);
    if (found) ++probes_;
    has_put_off_ = has_put_off_ || !found;
    out_of_time_ = out_of_time_ || (!found && share >= kSearchShare);
    return found;
  }

  // Times the plan, and returns its number among the candidates if it is new and has run.
  std::optional<int> time_whole(const Blueprint& plan, double share, const std::string& suffix = {}) {
    const std::string print = fingerprint(plan);
    if (tried_.contains(print)) return {};
    const std::optional<Measurement> found = probe(plan, Probe::plan, share);
    if (!found) return {};
    const int index = tried_[print] = count(result_.candidates);
    pruned_.erase(print);
    std::string name = describe_change(plan, usual_.choices);
    if (!name.ends_with("tiles")) name += suffix;
    result_.candidates.push_back({plan, name, modelled_round_trip_ms(plan), found->ms, found->failure});
    progress_(result_);
    return found->failure.empty() ? std::optional(index) : std::nullopt;
  }

  void add_structure(const Blueprint& plan, double share) {
    if (const std::optional<int> index = time_whole(plan, share)) structures_.push_back({*index});
    sort_structures();
  }

  // Another plan may fit where the default does not.
  void try_instead_of_default() {
    const std::vector<Blueprint> plans = vary_structure(usual_, fixed_);
    prober_.expect(plans, Probe::plan);
    for (auto plan = plans.begin(); plan != plans.end() && structures_.empty(); ++plan)
      add_structure(*plan, kSearchShare);
  }

  // Varies the best plan or, once that has no variations left, the next ones that are near it.
  void try_structures(int round, Grids grids) {
    std::multimap<double, Blueprint> by_model;
    std::set<std::string> seen;
    const std::vector<Structure*> varied = best_structures(round, grids);
    if (varied.empty()) return;
    const double limit = (1 + margin(round)) * result_.candidates[varied.front()->best].modelled_ms;
    for (auto structure = varied.begin(); structure != varied.end() && by_model.empty(); ++structure) {
      for (Blueprint& plan : vary_structure(plan_of(**structure), fixed_)) {
        if (!is_among(grids, plan)) continue;
        const std::string print = fingerprint(plan);
        if (tried_.contains(print) || !seen.insert(print).second) continue;
        const double modelled = modelled_round_trip_ms(plan);
        if (modelled > limit) {
          pruned_.insert(print);
        } else {
          by_model.emplace(modelled, std::move(plan));
        }
      }
    }
    std::vector<Blueprint> plans;
    for (auto& entry : by_model) {
      if (count(plans) < kStructuresInRound) plans.push_back(std::move(entry.second));
    }
    prober_.expect(plans, Probe::plan);
    for (const Blueprint& plan : plans) add_structure(plan, round == 0 ? kFirstStructuresShare : kSearchShare);
  }

  std::optional<Blueprint> with_tiles(const Blueprint& plan, const TilesByKernel& selection) const {
    Choices choices = plan.choices;
    for (const auto& [kernel, tiles] : selection) {
      for (const auto& [key, tile] : tiles) choices.tiles[key] = tile;
    }
    try {
      return make_blueprint(plan.problem, plan.machine, choices);
    } catch (const BadRequest&) {
      return {};  // a tile suits only the kernel that it was listed for, and another may have split or joined that
    }
  }

  // Each trial gives every kernel its next tile, since kernels that are timed alone do not depend on each other.
  TileTimes time_next_tiles(Structure& structure, const Blueprint& base) {
    if (structure.next == 0) structure.options = vary_tiles(base, fixed_);
    std::vector<Blueprint> trials;
    std::vector<TilesByKernel> selections;
    for (const int end = structure.next + kTilesInRound; structure.next < end; ++structure.next) {
      TilesByKernel selection;
      for (const auto& [key, options] : structure.options) {
        if (structure.next < count(options)) selection[key] = options[structure.next];
      }
      std::optional<Blueprint> trial = selection.empty() ? std::nullopt : with_tiles(base, selection);
      if (!trial) continue;
      trials.push_back(std::move(*trial));
      selections.push_back(std::move(selection));
    }
    prober_.expect(trials, Probe::kernels);
    TileTimes times;
    for (int index = 0; index < count(trials); ++index) {
      const std::optional<Measurement> found = probe(trials[index], Probe::kernels, kSearchShare);
      if (!found) break;
      result_.tiles_timed += record_times(times, selections[index], *found);
      progress_(result_);
    }
    return times;
  }

  void try_tiles(Structure& structure) {
    const Blueprint base = result_.candidates[structure.best].plan;
    const TileTimes first_times = time_next_tiles(structure, base);
    if (first_times.empty()) return;
    // The fastest of many short samples is partly luck, so the two best of each kernel meet its present tiles again.
    TilesByKernel present;
    for (const auto& entry : first_times) present[entry.first] = {};
    TileTimes second_times;
    for (const TilesByKernel& selection : {present, nth_fastest(first_times, 0), nth_fastest(first_times, 1)}) {
      const std::optional<Blueprint> plan = selection.empty() ? std::nullopt : with_tiles(base, selection);
      const auto found = plan ? probe(*plan, Probe::kernels, kConfirmingShare, structure.next) : std::nullopt;
      if (found) record_times(second_times, selection, *found);
    }
    const std::optional<Blueprint> plan = with_tiles(base, nth_fastest(second_times, 0));
    const std::optional<int> index = plan ? time_whole(*plan, kCombiningShare, ", other tiles") : std::nullopt;
    if (index && result_.candidates[*index].ms < ms_of(structure)) structure.best = *index;
  }

  // The best of many noisy times is too good, so the finalists are timed again, in turns.
  std::map<int, double> time_finalists(const std::vector<int>& finalists) {
    std::map<int, std::vector<double>> times;
    for (int round = 1; round <= kFinalRounds && finalists.size() > 1; ++round) {
      std::map<int, double> turn;
      for (int index : finalists) {
        const auto found =
            probe(result_.candidates[index].plan, Probe::plan, round == 1 ? kWhateverItTakes : kWholeBudget, round);
        if (found) turn[index] = found->ms;
        if (found && !found->failure.empty()) result_.candidates[index].failure = found->failure;
      }
      if (turn.size() < finalists.size()) break;
      for (const auto& [index, ms] : turn) times[index].push_back(ms);
    }
    std::map<int, double> medians;
    for (int index : finalists)
      medians[index] = times.contains(index) ? median(times[index]) : result_.candidates[index].ms;
    return medians;
  }

  void choose_winner() {
    std::vector<Candidate>& candidates = result_.candidates;
    const bool usual_runs = candidates[usual_index_].failure.empty();
    std::vector<int> finalists;
    const auto has_usual_grid = [&](int index) { return is_among(Grids::usual, candidates[index].plan); };
    for (const Structure& structure : structures_) {
      const bool may_win = !usual_runs || ms_of(structure) < candidates[usual_index_].ms;
      const bool is_first_on_usual_grid =
          has_usual_grid(structure.best) && std::ranges::none_of(finalists, has_usual_grid);
      if (may_win && (count(finalists) < kFinalists || is_first_on_usual_grid)) finalists.push_back(structure.best);
    }
    if (usual_runs) finalists.push_back(usual_index_);
    const std::map<int, double> times = time_finalists(finalists);
    const auto weighted_ms = [&](int index) { return times.at(index) * (index == usual_index_ ? 1 - kLeastGain : 1); };
    std::stable_sort(finalists.begin(), finalists.end(), [&](int a, int b) { return weighted_ms(a) < weighted_ms(b); });

    const auto first_right = [&](Grids grids) {
      return std::ranges::find_if(finalists, [&](int index) {
        Candidate& candidate = candidates[index];
        if (!is_among(grids, candidate.plan) || !candidate.failure.empty()) return false;
        candidate.failure = probe(candidate.plan, Probe::check, kWhateverItTakes).value().failure;
        return candidate.failure.empty();
      });
    };
    const auto winner = first_right(Grids::any);
    if (winner == finalists.end()) {
      fail<DeviceError>("the tuner found no plan that works; the default one: {}", candidates[usual_index_].failure);
    }
    result_.winner = candidates[*winner].plan;
    result_.ms = times.at(*winner);
    const auto second = have_same_boxes(result_.winner, usual_) ? finalists.end() : first_right(Grids::usual);
    if (second != finalists.end()) result_.best_in_same_boxes.emplace(candidates[*second]).ms = times.at(*second);
    result_.default_ms = candidates[usual_index_].failure.empty() ? times.at(usual_index_) : 0;
  }

  const Blueprint& usual_;
  const Choices& fixed_;
  Prober& prober_;
  const std::function<void(const SearchResult&)>& progress_;

  SearchResult result_;
  int usual_index_ = 0;
  /// The fastest structure comes first.
  std::vector<Structure> structures_;
  /// The number of each candidate, by its fingerprint.
  std::map<std::string, int> tried_;
  std::set<std::string> pruned_;
  std::size_t probes_ = 0;
  bool out_of_time_ = false;
  /// The budget has refused a probe of this round.
  bool has_put_off_ = false;
};

}  // namespace

bool have_same_boxes(const Blueprint& a, const Blueprint& b) {
  if (a.choices.grid == b.choices.grid) return true;
  const auto are_alike = [&](const DistributedArray& one, const DistributedArray& other) {
    for (int rank = 0; rank < a.machine.ranks; ++rank) {
      if (one.box(rank) != other.box(rank)) return false;
    }
    return true;
  };
  const Schedule& first = a.schedules.front();
  const Schedule& second = b.schedules.front();
  // Which points a rank sums is not among the arrays.
  const auto are_alike_ports = [&](const PortArray& one, const PortArray& other) {
    return one.port.role != Role::rank_sum && are_alike(one.array, other.array);
  };
  return are_alike(first.source(), second.source()) && are_alike(first.target(), second.target()) &&
         std::ranges::equal(first.ports, second.ports, are_alike_ports);
}

SearchResult search(const Blueprint& usual, const Blueprint& start, const Choices& fixed, Prober& prober,
                    const std::function<void(const SearchResult&)>& progress) {
  return Search(usual, fixed, prober, progress).run(start);
}

}  // namespace wefft
