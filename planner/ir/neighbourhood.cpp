#include "planner/ir/neighbourhood.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "planner/base/fail.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/halo_problem.hpp"

namespace wefft {
namespace {

Extents negated(Extents numbers) {
  for (Index& number : numbers) number = -number;
  return numbers;
}

// A part of one of a rank's reaches, brought back into the array by taking `shift` away.
struct Image {
  int reach = 0;
  Box cells;
  Extents shift;

  bool is_shifted() const { return shift != Extents(shift.size()); }
};

std::vector<Image> images_of(const Neighbourhood& halo, int rank) {
  const Extents& shape = halo.array.shape;
  std::vector<Image> images;
  for (Box& reach : halo.reaches(rank)) images.push_back({count(images), std::move(reach), Extents(shape.size())});
  for (int dim = 0; dim < count(shape); ++dim) {
    const Index period = halo.periods[dim];
    std::vector<Image> finer;
    for (const Image& coarse : images) {
      const Index begin = coarse.cells.lower[dim];
      const Index end = begin + coarse.cells.extent[dim];
      for (Index shift = period == 0 || begin >= 0 ? 0 : -round_up(-begin, period); shift < end; shift += period) {
        Image& part = finer.emplace_back(coarse);
        part.shift[dim] = shift;
        part.cells.lower[dim] = std::max<Index>(0, begin - shift);
        part.cells.extent[dim] = std::min(shape[dim], end - shift) - part.cells.lower[dim];
        if (period == 0) break;
      }
    }
    images = std::move(finer);
  }
  return images;
}

// Calls `visit(image, owner)` for each of the rank's contacts.
template <class Visit>
void for_each_owner(const Neighbourhood& halo, int rank, Visit visit) {
  for (const Image& image : images_of(halo, rank)) {
    for (const Overlap& owner : owners_of(image.cells, halo.array.shape, halo.array.distribution)) {
      if (owner.rank != rank || image.is_shifted()) visit(image, owner);
    }
  }
}

Neighbourhood mirrored(Neighbourhood halo) {
  std::swap(halo.widths.lower, halo.widths.upper);
  return halo;
}

std::vector<Contact> sorted(std::vector<Contact> contacts) {
  std::ranges::sort(contacts, {}, [](const Contact& one) { return std::tie(one.holder, one.owner, one.shift); });
  return contacts;
}

void require_countable(Index contacts) {
  constexpr Index kMostCountedContacts = Index{1} << 22;
  if (contacts <= kMostCountedContacts) return;
  fail<BadRequest>(
      "with these boxes, the ghosts of all ranks fall into over the limit of 2^22 pieces; make the halo narrower, or "
      "use a decomposition");
}

// Counts the rank's periodic images without listing them. Each has at least one contact.
Index shifted_images(const Neighbourhood& halo, int rank) {
  Index all = 0;
  for (const Box& reach : halo.reaches(rank)) {
    Index images = 1;
    for (int dim = 0; dim < count(reach.lower); ++dim) {
      const Index period = halo.periods[dim];
      if (period == 0) continue;
      images *= ceil_div(std::max<Index>(0, -reach.lower[dim]), period) +
                ceil_div(reach.lower[dim] + reach.extent[dim], period);
    }
    all += images - 1;
  }
  return all;
}

ContactBounds counted_bounds(const Neighbourhood& halo) {
  const int ranks = halo.array.distribution.ranks();
  Index least = 0;
  for (int rank = 0; rank < ranks; ++rank) require_countable(least += shifted_images(halo, rank));
  std::vector<Box> images;
  std::vector<int> holders;
  std::vector<Box> blocks;
  for (int rank = 0; rank < ranks; ++rank) {
    for (Image& image : images_of(halo, rank)) images.push_back(std::move(image.cells));
    holders.resize(images.size(), rank);
    blocks.push_back(halo.array.box(rank));
  }
  Extents held(ranks);
  Extents served(ranks);
  std::vector<std::set<int>> neighbours(ranks);
  Extents contacts(ranks);
  Index all_contacts = 0;
  ContactBounds most;
  for_each_overlap(pointers_to(images), pointers_to(blocks), [&](int image, int owner) {
    const int holder = holders[image];
    require_countable(++all_contacts);
    most.contacts = std::max(most.contacts, ++contacts[holder]);
    if (holder == owner) return;
    const Index points = volume(intersect(images[image], blocks[owner]));
    neighbours[holder].insert(owner);
    neighbours[owner].insert(holder);
    most = {std::max(most.held, held[holder] += points), std::max(most.served, served[owner] += points),
            std::max<Index>({most.neighbours, count(neighbours[holder]), count(neighbours[owner])}), most.contacts};
  });
  return most;
}

// The points that trade with other ranks, if along each dimension a block has `extents` and trades `layers` more.
Index traded_points(const Neighbourhood& halo, Extents extents, const Extents& layers) {
  const auto is_split = [&](int dim) { return halo.array.distribution[dim].parts > 1; };
  if (!halo.corners) {
    Index points = 0;
    for (int dim = 0; dim < count(extents); ++dim) {
      if (is_split(dim)) points += product(extents) / extents[dim] * layers[dim];
    }
    return points;
  }
  Extents grown = extents;
  for (int dim = 0; dim < count(extents); ++dim) {
    grown[dim] += layers[dim];
    if (!is_split(dim)) extents[dim] = grown[dim];
  }
  return product(grown) - product(extents);
}

ContactBounds regular_bounds(const Neighbourhood& halo) {
  Extents extents;
  Extents held;
  Extents served;
  Index neighbours = halo.corners ? 1 : 0;
  Index contacts = neighbours;
  for (int dim = 0; dim < count(halo.periods); ++dim) {
    const Index length = halo.array.shape[dim];
    const Index parts = std::min<Index>(halo.array.distribution[dim].parts, length);
    const Index smallest = length / parts;
    extents.push_back(ceil_div(length, parts));
    held.push_back(0);
    served.push_back(0);
    Index blocks_each_side = 0;
    for (const Index layers : {halo.widths.lower[dim], halo.widths.upper[dim]}) {
      const Index width = halo.periods[dim] == 0 ? std::min(layers, length - smallest) : layers;
      blocks_each_side = std::max(blocks_each_side, ceil_div(width, smallest));
      held.back() += width;
      // A large block gives each small one that it reaches a point more than it takes.
      served.back() += width + (length % parts == 0 || width <= smallest ? 0 : ceil_div(width, smallest));
    }
    const Index blocks = std::min(parts, 1 + 2 * blocks_each_side);
    neighbours = halo.corners ? neighbours * blocks : neighbours + blocks - 1;
    const Index reached = halo.periods[dim] == 0 ? blocks : 1 + 2 * blocks_each_side;
    contacts = halo.corners ? contacts * reached : contacts + reached;
  }
  return {traded_points(halo, extents, held), traded_points(halo, extents, served), neighbours - (halo.corners ? 1 : 0),
          contacts};
}

}  // namespace

Box shifted(Box box, const Extents& shift) {
  for (int dim = 0; dim < count(shift); ++dim) box.lower[dim] += shift[dim];
  return box;
}

Box Contact::cells() const { return shifted(ghosts, negated(shift)); }

Neighbourhood::Neighbourhood(const Problem& problem, Distribution distribution)
    : Neighbourhood(callers_array(problem.input, Dimensions(problem).input_element, Dimensions(problem).real_space,
                                  std::move(distribution)),
                    problem.halo.value()) {}

Neighbourhood::Neighbourhood(DistributedArray with_ghosts, const Halo& halo)
    : array(std::move(with_ghosts)),
      widths(halo_widths(halo, array.ghosts)),
      periods(halo_periods(halo, array.shape)),
      corners(halo.corners) {}

std::vector<Box> Neighbourhood::reaches(int rank) const {
  const Box own = array.box(rank);
  std::vector<Box> boxes;
  for (int dim = 0; dim < count(periods) && volume(own) > 0; ++dim) {
    if (widths.both(dim) == 0) continue;
    Box& reach = corners && !boxes.empty() ? boxes.back() : boxes.emplace_back(own);
    const Index end = own.lower[dim] + own.extent[dim] + widths.upper[dim];
    const bool wraps = periods[dim] > 0;
    reach.lower[dim] -= wraps ? widths.lower[dim] : std::min(widths.lower[dim], own.lower[dim]);
    reach.extent[dim] = (wraps ? end : std::min(end, array.shape[dim])) - reach.lower[dim];
  }
  return boxes;
}

std::vector<Contact> Neighbourhood::held_by(int rank) const {
  std::vector<Contact> contacts;
  for_each_owner(*this, rank, [&](const Image& image, const Overlap& owner) {
    contacts.push_back({rank, owner.rank, shifted(owner.box, image.shift), image.shift});
  });
  return sorted(std::move(contacts));
}

// Each contact that a rank serves mirrors one that it would hold with its two sides swapped.
std::vector<Contact> Neighbourhood::served_by(int rank) const {
  const Box own = array.box(rank);
  std::vector<Contact> contacts;
  for_each_owner(mirrored(*this), rank, [&](const Image& image, const Overlap& holder) {
    const Extents shift = negated(image.shift);
    contacts.push_back({holder.rank, rank, intersect(reaches(holder.rank)[image.reach], shifted(own, shift)), shift});
  });
  return sorted(std::move(contacts));
}

std::vector<int> Neighbourhood::neighbours_of(int rank) const {
  std::set<int> ranks;
  const auto add = [&](const Image& /*image*/, const Overlap& owner) { ranks.insert(owner.rank); };
  for_each_owner(*this, rank, add);
  if (widths.lower != widths.upper) for_each_owner(mirrored(*this), rank, add);
  ranks.erase(rank);
  return {ranks.begin(), ranks.end()};
}

ContactBounds Neighbourhood::bounds() const {
  return array.distribution.partition ? counted_bounds(*this) : regular_bounds(*this);
}

}  // namespace wefft
