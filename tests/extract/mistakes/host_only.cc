// What a device cannot run.
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <typeinfo>
#include <vector>

#include "noisy_helper.hpp"
#include "wefft/operator.hpp"

using At = wefft::op::Point<2>;

WEFFT_OPERATOR double through_a_header(const At&, double u) {  // note: in the operator 'through_a_header'
  return noisy(u);  // note: 'noisy' is used here
}

double gain = 2;
thread_local const double per_thread = 1;
extern const double kElsewhere;
const double kAtStart = std::atof("2");
double linked(double);
struct Cache {
  mutable double last;
  static inline int hits = 0;
};
constexpr Cache kCache{};

WEFFT_OPERATOR double variables(const At&, double u) {
  u *= gain;  // error: 'gain' is a mutable global variable
  u *= Cache::hits;  // error: 'hits' is a mutable static variable
  u *= kCache.last;  // error: 'kCache' is a mutable global variable
  u *= per_thread;  // error: 'per_thread' is thread_local
  u *= kElsewhere;  // error: the constant 'kElsewhere' has no value in this source
  u *= kAtStart;  // error: the constant 'kAtStart' is computed when the program runs
  static int calls = 0;  // error: 'calls' is a mutable static variable
  static const double kFirst = u;  // error: the constant 'kFirst' is computed when the program runs
  return u * ++calls * kFirst;
}

WEFFT_OPERATOR double calls(const At&, double u) {
  std::printf("%f", u);  // error: printf' is only in the host's library
  std::vector<double> values(3);  // error: 'std::vector' is only in the host's library
  assert(u > 0);  // error: assert calls the host's library
  u += drand48();  // error: 'drand48' is in a library of the host
  u += std::cyl_bessel_j(0, u);  // error: 'std::cyl_bessel_j' is only in the host's library
  u += std::array{u}.at(0);  // error: 'std::array::at' is only in the host's library
  return linked(u);  // error: 'linked' has no definition in this source
}

struct Shape {  // error: 'Shape' has virtual functions or bases
  virtual double area() const { return 1; }
};
#pragma pack(push, 1)
struct Packed {  // error: 'Packed' is under #pragma pack
  char tag;
  double value;
};
#pragma pack(pop)
struct __attribute__((packed)) Squeezed {  // error: 'Squeezed' is packed
  char tag;
  double value;
};
double first_of(double x, ...) { return x; }  // error: no C-style variadic functions

WEFFT_OPERATOR double language(const At& at, double u) {
  if (u < 0) throw 1;  // error: a device has no exceptions
  delete new int;  // error: cannot use new or delete
  (void)&typeid(u);  // error: no run-time type information
  asm("");  // error: cannot have asm
  long double wide = u;  // error: a device has no long double
  _Complex double z = u;  // error: a device has no _Complex
  double __attribute__((vector_size(16))) lanes;  // error: the host's vector types
  double sized[at.shape[0]];  // error: an array's size must be a constant
  return Shape().area() + Packed().value + Squeezed().value + first_of(u, 1);
}

template <class T>
T jittered(T x) {
  return x + std::rand();  // error: rand' is only in the host's library
}
WEFFT_OPERATOR double through_a_template(const At&, double u) { return jittered(u) + jittered(1.0F); }
