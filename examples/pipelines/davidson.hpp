// A small block eigensolver on the host, which knows its matrix only by products.
#pragma once

#include <wefft/wefft.hpp>

#include <complex>
#include <functional>
#include <vector>

namespace example {

using Complex = std::complex<double>;
/// Each has this process's part of one vector.
using Vectors = std::vector<std::vector<Complex>>;

/// By Davidson's method. `apply` multiplies `count` vectors by a Hermitian matrix. `preconditioner` is a positive
/// diagonal that resembles its inverse. Collective.
std::vector<double> lowest_eigenvalues(const wefft::Context& context, const std::function<Vectors(Vectors)>& apply,
                                       const std::vector<double>& preconditioner, int count);

}  // namespace example
