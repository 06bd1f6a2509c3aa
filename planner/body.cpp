#include "planner/body.hpp"

namespace wefft {

Index Transform::stored_length() const { return is_real && direction == Direction::forward ? length / 2 + 1 : length; }

bool Drain::reads_others() const {
  if (is_half || formula == Kind::dct1 || formula == Kind::dst1) return false;
  return formula != Kind::none || nyquist == Nyquist::split;
}

const LineEnd* first_end_of(const Body& body) {
  const LineEnd* feed = find_node<Feed>(body);
  return feed != nullptr ? feed : find_node<Drain>(body);
}

const Selection* selection_of(const Body& body) {
  const LineEnd* end = first_end_of(body);
  return end != nullptr ? end->selection.get() : nullptr;
}

bool walks_stored_box(const Body& body) {
  const auto* feed = find_node<Feed>(body);
  return feed != nullptr && (feed->selection || find_node<Transform>(body) == nullptr);
}

}  // namespace wefft
