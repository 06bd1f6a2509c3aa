// Marks that are missing or misplaced.
#include "wefft/operator.hpp"

using At = wefft::op::Point<2>;

double unmarked(At, double u) { return u; }
struct Unmarked {
  double operator()(At, double u) const { return u; }
};
struct Misplaced {
  WEFFT_OPERATOR double operator()(At, double u) const { return u; }  // error: put it between 'struct' and the name
};
WEFFT_OPERATOR const double kNumber = 1;  // error: WEFFT_OPERATOR marks a function that needs no object, or a struct
WEFFT_OPERATOR double elsewhere(At, double u);  // error: the operator 'elsewhere' has no definition in this source

void ask() {
  struct WEFFT_OPERATOR Local {
    double operator()(At, double u) const { return u; }
  };
  wefft::operator_of<unmarked>();  // error: 'unmarked' is not marked as an operator; put WEFFT_OPERATOR before its
  wefft::operator_of<Unmarked>();  // error: 'Unmarked' is not marked as an operator; put WEFFT_OPERATOR between
  wefft::operator_of<Local>();  // error: 'Local' is local, private or unnamed
  wefft::operator_of<3>();  // error: operator_of takes a function that needs no object
  wefft::operator_of<[](At, double u) { return u; }>();  // error: write a lambda as one of those
  wefft::operator_of<elsewhere>();  // note: 'elsewhere' is asked for here
}
