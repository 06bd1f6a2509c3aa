// The tuner's search: which candidates to time next, and which one wins. It sees only times, so it runs the same on all
// ranks, and again after a kill.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "planner/model/variations.hpp"

namespace wefft {

/// What was found out about one candidate.
struct Measurement {
  /// The time of a forward and a backward transform, on the slowest rank.
  double ms = 0;
  /// The time of each kernel alone, by its key.
  std::map<std::string, double> kernel_ms = {};
  /// Why it could not run, or was wrong.
  std::string failure = {};
};

enum class Probe {
  plan,     ///< Times the whole plan.
  kernels,  ///< Times the generated kernels alone.
  check,    ///< Checks the result.
};

/// What the search asks of the machine.
class Prober {
 public:
  virtual ~Prober() = default;

  /// These will be probed next, in this order, so their kernels can be compiled meanwhile.
  virtual void expect(const std::vector<Blueprint>& plans, Probe probe) = 0;
  /// `repeat` tells apart probes of one plan that are meant to be made anew. Empty if the probe would end after that
  /// share of the budget; none is ever refused a share above 1.
  virtual std::optional<Measurement> probe(const Blueprint& plan, Probe probe, int repeat, double share) = 0;
};

struct Candidate {
  Blueprint plan;
  /// How it differs from the default, as in "grid 4x2, other tiles".
  std::string name;
  double modelled_ms = 0;
  double ms = 0;
  std::string failure = {};
};

struct SearchResult {
  Blueprint winner;
  /// The times of the winner and the default, from the last rounds, in which they took turns.
  double ms = 0;
  double default_ms = 0;
  /// The plans that were timed whole, in that order.
  std::vector<Candidate> candidates;
  /// The numbers of plans that the model ruled out, and of tiles whose kernels were timed alone.
  int pruned = 0;
  int tiles_timed = 0;
  /// The best working plan on the default's grid, if the winner has other boxes than the default.
  std::optional<Candidate> best_in_same_boxes = {};
  /// The budget ended the search while there was more to try.
  bool is_cut_short = false;

  /// Returns false if the search was cut short with nothing timed but the default.
  bool has_searched() const { return !is_cut_short || candidates.size() > 1 || tiles_timed > 0; }
};

/// Whether two plans of one problem give each rank the same points of the caller's arrays.
bool have_same_boxes(const Blueprint& a, const Blueprint& b);

/// `usual` is the heuristics' plan, which wins unless another is clearly faster. `start` is timed first, and may be the
/// same. Throws `DeviceError` if no candidate gives the right result.
SearchResult search(const Blueprint& usual, const Blueprint& start, const Choices& fixed, Prober& prober,
                    const std::function<void(const SearchResult& so_far)>& progress);

}  // namespace wefft
