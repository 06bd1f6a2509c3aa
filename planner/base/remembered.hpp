// The results of a slow function, kept for calls with the same key.
#pragma once

#include <cstddef>
#include <map>

namespace wefft {

/// Returns `compute()`, or what that gave for an equal key. Each thread has its own results for each lambda.
template <std::size_t kMostResults = 256, class Key, class Compute>
auto remembered(const Key& key, Compute compute) {
  thread_local std::map<Key, decltype(compute())> results;
  if (const auto found = results.find(key); found != results.end()) return found->second;
  if (results.size() == kMostResults) results.clear();
  return results.emplace(key, compute()).first->second;
}

}  // namespace wefft
