#include "planner/emit/ordered_sums.hpp"

#include <set>

#include "planner/base/fail.hpp"

namespace wefft {
namespace {

constexpr Index kMostSummedBoxes = Index{1} << 18;

class Cutter {
 public:
  Cutter(const Piece& before, int result) : before_(before), result_(result), order_(order_by(before.strides)) {}

  std::vector<Move> moves;

  // The slowest dimension is cut first, so that most rows stay whole.
  void cut(const Box& box, const std::vector<const Term*>& terms, int place = 0) {
    if (terms.empty()) return;
    if (place == count(order_)) return add_move(box, terms);
    const int dim = order_[place];
    std::set<Index> edges;
    for (const Term* term : terms) edges.insert({term->cells.lower[dim], end_of(*term, dim)});
    for (auto lower = edges.begin(), upper = std::next(lower); upper != edges.end(); ++lower, ++upper) {
      Box layer = box;
      layer.lower[dim] = *lower;
      layer.extent[dim] = *upper - *lower;
      std::vector<const Term*> covering = terms;
      std::erase_if(covering,
                    [&](const Term* term) { return term->cells.lower[dim] > *lower || end_of(*term, dim) < *upper; });
      cut(layer, covering, place + 1);
    }
  }

 private:
  static Index end_of(const Term& term, int dim) { return term.cells.lower[dim] + term.cells.extent[dim]; }

  void add_move(const Box& box, const std::vector<const Term*>& terms) {
    if ((summed_boxes_ += count(terms)) > kMostSummedBoxes) {
      fail<BadRequest>("a rank's sums cut its ghosts into over the limit of 2^18 boxes; make the halo narrower");
    }
    Move& move = moves.emplace_back(Move{before_.part(box), {before_.part(box)}});
    move.target.value = result_;
    for (const Term* term : terms) {
      Box theirs = box;
      for (int dim : order_) theirs.lower[dim] += term->piece.box.lower[dim] - term->cells.lower[dim];
      move.sources.push_back(term->piece.part(theirs));
    }
  }

  const Piece& before_;
  int result_;
  Order order_;
  Index summed_boxes_ = 0;
};

}  // namespace

std::vector<Move> ordered_sums(const Piece& before, const std::vector<Term>& terms, int result) {
  Cutter cutter(before, result);
  cutter.cut(before.box, pointers_to(terms));
  return std::move(cutter.moves);
}

}  // namespace wefft
