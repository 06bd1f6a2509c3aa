// Small helpers for the standard containers.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

namespace wefft {

template <class Container>
int count(const Container& items) {
  return static_cast<int>(items.size());
}

template <class Container, class Item, class Projection = std::identity>
bool contains(const Container& items, const Item& item, Projection projection = {}) {
  return std::ranges::find(items, item, projection) != items.end();
}

template <class Item>
std::vector<const Item*> pointers_to(const std::vector<Item>& items) {
  std::vector<const Item*> pointers(items.size());
  std::ranges::transform(items, pointers.begin(), [](const Item& item) { return &item; });
  return pointers;
}

/// Lists the items by their keys, and those with equal keys in the order in which they were added.
template <class Key, class Item>
std::vector<Item> in_order(std::multimap<Key, Item> keyed) {
  std::vector<Item> items;
  items.reserve(keyed.size());
  for (auto& entry : keyed) items.push_back(std::move(entry.second));
  return items;
}

}  // namespace wefft
