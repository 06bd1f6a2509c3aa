// Signatures that no plan can call.
#include <vector>

#include "wefft/operator.hpp"

using namespace wefft::op;
using At = Point<2>;
using Complex = std::complex<double>;
using Row = Line<double, 1>;

WEFFT_OPERATOR double no_position(double u) { return u; }  // error: takes its position and then its fields
WEFFT_OPERATOR void swapped(double, const At&) {}  // error: first argument is a const wefft::op::Point<axes>&
WEFFT_OPERATOR void moves(At&, double) {}  // error: first argument is a const wefft::op::Point<axes>&
WEFFT_OPERATOR void seven(Mode<7>, double) {}  // error: the operator has 7 axes
WEFFT_OPERATOR void none(Mode<0>, double) {}  // error: a problem has from 1 to 6
WEFFT_OPERATOR void whole(At, int) {}  // error: second argument is its fields
WEFFT_OPERATOR void in_place(At, double&) {}  // error: the fields come by value or by const reference
WEFFT_OPERATOR void crowd(At, std::array<double, 65>) {}  // error: there are 65 values here, and the limit is 64
WEFFT_OPERATOR void off_axis(At, Line<double, 2>) {}  // error: there is no axis 2; this operator's are 0 to 1
WEFFT_OPERATOR double line_result(At, Row) { return 0; }  // error: changes its lines in place; return void
WEFFT_OPERATOR float narrows(At, double) { return 0; }  // error: returns 'float', but its fields are double
WEFFT_OPERATOR Complex widens(At, double) { return 0; }  // error: returns 'std::complex<double>', but its fields are
WEFFT_OPERATOR void größe(At, double) {}  // error: name must be made of ASCII letters

WEFFT_OPERATOR void nameless(At, double, double) {}  // error: callers bind this argument by its name
WEFFT_OPERATOR void reserved(At, double, double out) {}  // error: a port cannot be called 'out'
WEFFT_OPERATOR void changes(At, double, double& dt) {}  // error: an operator cannot change 'dt'
WEFFT_OPERATOR void pointer(At, double, const double* k) {}  // error: and 'k' is a 'const double *'
WEFFT_OPERATOR void turned(At, double, Complex c = {0, 1}) {}  // error: the default of 'c' must be a finite real
WEFFT_OPERATOR void huge(At, double, long n = (1L << 60) + 1) {}  // error: the default of 'n' has more digits
template <class... T>
WEFFT_OPERATOR void pack(At, double, T... gains) {}  // error: two ports are called 'gains'
const wefft::Operator packed = wefft::operator_of<pack<double, double>>();  // note: is asked for here

struct Owner {
  std::vector<double> values;
};
struct Viewer {
  const double* values;  // note: in this member
};
struct alignas(16) Aligned {
  double value;
};
struct Large {
  double values[257];
};
struct Plain {
  double value;
};
class Secretive {
  struct Hidden {};

 public:
  using Shown = Hidden;
};
WEFFT_OPERATOR void owns(At, double, const Owner& p) {}  // error: 'Owner' goes to the device as bytes
WEFFT_OPERATOR void views(At, double, Viewer p) {}  // error: 'Viewer' holds a pointer or a reference
WEFFT_OPERATOR void aligned(At, double, Aligned p) {}  // error: 'Aligned' is aligned to 16 bytes
WEFFT_OPERATOR void large(At, double, Large p) {}  // error: 'Large' has 2056 bytes, and the limit is 2048
WEFFT_OPERATOR void hides(At, double, Secretive::Shown p) {}  // error: cannot be private or local
WEFFT_OPERATOR void preset(At, double, Plain p = {1}) {}  // error: a struct cannot have a default

WEFFT_OPERATOR void counts(At, double, Table<int, 0> n) {}  // error: 'n' must be made of floats, doubles or
WEFFT_OPERATOR void far_table(At, double, Table<double, 5> t) {}  // error: there is no axis 5
WEFFT_OPERATOR void single_sum(At, float, Sum<float> total) {}  // error: sums and device values are in double precision
WEFFT_OPERATOR void mixed(At, double, Field<float> v) {}  // error: 'v' must have the precision of the fields
WEFFT_OPERATOR void stray(At, double, Scratch<double, 1> s) {}  // error: 's' is a line, which only a line operator
WEFFT_OPERATOR void batched(At, Row, BatchSum<double> s) {}  // error: cannot have a wefft::op::BatchSum
WEFFT_OPERATOR void crossed(At, Row, Line<const double, 0> t) {}  // error: 't' lies along axis 0, and the fields along 1
WEFFT_OPERATOR void second(At, Row, Row v) {}  // error: 'v' must be a Line of const numbers
WEFFT_OPERATOR void spread(At, Row, Sum<Line<const double, 1>> s) {}  // error: 's' has one value for a whole line
WEFFT_OPERATOR void flat(At, Row, Field<double> v) {}  // error: make it of wefft::op::Line<const double, 1>

struct WEFFT_OPERATOR Generic {  // error: 'Generic' must have exactly one call operator
  void operator()(At, auto) const {}
};
struct WEFFT_OPERATOR Counting {
  int calls;
  void operator()(At, double) { ++calls; }  // error: the call operator must be public and const
};
struct WEFFT_OPERATOR Choosy {  // error: 'Choosy' has no data, so a kernel constructs it
  explicit Choosy(int) {}
  void operator()(At, double) const {}
};
WEFFT_OPERATOR void copied(At, double, Max speed) {}  // error: only its own copy of 'speed'
WEFFT_OPERATOR void mixed(At, double, Field<Lookup<double>> both) {}  // error: 'both' mixes two roles
