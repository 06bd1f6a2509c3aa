// Seeded draws. The standard distributions differ between libraries, and a seed must name the same case everywhere.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

namespace wefft::test {

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// Both ends are included.
  int between(int least, int most) { return least + static_cast<int>(next() % (most - least + 1)); }
  bool one_in(int times) { return between(1, times) == 1; }
  /// From -1 to 1.
  double signed_fraction() { return static_cast<double>(next() >> 11) * 0x1p-52 - 1; }

  template <class T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[between(0, static_cast<int>(items.size()) - 1)];
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (int last = static_cast<int>(items.size()) - 1; last > 0; --last)
      std::swap(items[last], items[between(0, last)]);
  }

  /// SplitMix64, which gives unrelated sequences for neighbouring seeds.
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

 private:
  std::uint64_t state_;
};

}  // namespace wefft::test
