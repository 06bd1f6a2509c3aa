#include "davidson.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <stdexcept>
#include <utility>

#include "driver.hpp"

namespace example {
namespace {

using Vector = std::vector<Complex>;

constexpr int kMostIterations = 200;
constexpr int kKeptBlocks = 3;
constexpr double kResidual = 1e-6;  // an eigenvalue's error goes with its square

// Of `vector` with each of `basis`, over all processes.
Vector overlaps(const wefft::Context& context, std::span<const Vector> basis, const Vector& vector) {
  Vector sums(basis.size());
  for (std::size_t b = 0; b < basis.size(); ++b) {
    for (std::size_t i = 0; i < vector.size(); ++i) sums[b] += std::conj(basis[b][i]) * vector[i];
  }
  sum_over_processes(context, {reinterpret_cast<double*>(sums.data()), 2 * sums.size()});
  return sums;
}

double length(const wefft::Context& context, const Vector& vector) {
  return std::sqrt(overlaps(context, {&vector, 1}, vector)[0].real());
}

Vector combination(const Vectors& basis, const Vector& weights) {
  Vector sum(basis.front().size());
  for (std::size_t b = 0; b < basis.size(); ++b) {
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += weights[b] * basis[b][i];
  }
  return sum;
}

// Gram-Schmidt, twice, since a direction may lie almost within the basis.
void append_orthonormal(const wefft::Context& context, Vectors& basis, Vector direction) {
  for (int pass = 0; pass < 2 && !basis.empty(); ++pass) {
    const Vector within = combination(basis, overlaps(context, basis, direction));
    for (std::size_t i = 0; i < direction.size(); ++i) direction[i] -= within[i];
  }
  const double scale = 1 / length(context, direction);
  for (Complex& value : direction) value *= scale;
  basis.push_back(std::move(direction));
}

struct Eigenpair {
  double value;
  Vector vector;
};

// Jacobi's rotations, of a small Hermitian matrix that is given by its columns. The lowest pair comes first.
std::vector<Eigenpair> diagonalize(Vectors matrix) {
  const std::size_t n = matrix.size();
  std::vector<Eigenpair> pairs(n, {0, Vector(n)});
  for (std::size_t p = 0; p < n; ++p) pairs[p].vector[p] = 1;
  for (bool has_rotated = true; std::exchange(has_rotated, false);) {
    for (std::size_t q = 0; q < n; ++q) {
      for (std::size_t p = 0; p < q; ++p) {
        const Complex corner = matrix[q][p];
        if (!(std::abs(corner) > 1e-12)) continue;
        has_rotated = true;
        const double angle = std::atan(2 * std::abs(corner) / (matrix[q][q] - matrix[p][p]).real()) / 2;
        const Complex sine = std::sin(angle) * corner / std::abs(corner);
        const auto rotate = [cosine = std::cos(angle)](Complex& a, Complex& b, Complex s) {
          b = s * std::exchange(a, cosine * a - std::conj(s) * b) + cosine * b;
        };
        for (std::size_t i = 0; i < n; ++i) rotate(pairs[p].vector[i], pairs[q].vector[i], sine);
        for (std::size_t i = 0; i < n; ++i) rotate(matrix[p][i], matrix[q][i], sine);
        for (std::size_t i = 0; i < n; ++i) rotate(matrix[i][p], matrix[i][q], std::conj(sine));
        matrix[p][q] = matrix[q][p] = 0;
      }
    }
  }
  for (std::size_t p = 0; p < n; ++p) pairs[p].value = matrix[p][p].real();
  std::ranges::sort(pairs, {}, &Eigenpair::value);
  return pairs;
}

}  // namespace

std::vector<double> lowest_eigenvalues(const wefft::Context& context, const std::function<Vectors(Vectors)>& apply,
                                       const std::vector<double>& preconditioner, int count) {
  const std::size_t size = preconditioner.size();
  std::array rows{static_cast<double>(size)};
  sum_over_processes(context, rows);
  if (count > rows[0] / (kKeptBlocks + 1)) throw wefft::BadRequest("the basis would outgrow the matrix; ask for fewer");

  std::mt19937 random(context.first_rank());
  std::normal_distribution<double> normal;
  Vectors residuals(count, Vector(size));
  for (Vector& guess : residuals) std::ranges::generate(guess, [&] { return Complex{normal(random), normal(random)}; });

  Vectors basis, products;
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    for (Vector direction : residuals) {
      for (std::size_t i = 0; i < size; ++i) direction[i] *= preconditioner[i];
      append_orthonormal(context, basis, std::move(direction));
    }
    for (Vector& product : apply({basis.end() - count, basis.end()})) products.push_back(std::move(product));

    // Rayleigh-Ritz: the basis becomes the best approximations that it spans, and drops the highest.
    Vectors projected, next_basis, next_products;
    for (const Vector& product : products) projected.push_back(overlaps(context, basis, product));
    std::vector<double> values;
    for (const auto& [value, weights] : diagonalize(projected)) {
      if (std::ssize(values) == kKeptBlocks * count) break;
      values.push_back(value);
      next_basis.push_back(combination(basis, weights));
      next_products.push_back(combination(products, weights));
    }
    basis = std::move(next_basis);
    products = std::move(next_products);

    int converged = 0;
    for (int b = 0; b < count; ++b) {
      for (std::size_t i = 0; i < size; ++i) residuals[b][i] = products[b][i] - values[b] * basis[b][i];
      if (length(context, residuals[b]) < kResidual) ++converged;
    }
    if (converged == count) return {values.begin(), values.begin() + count};
  }
  throw std::runtime_error("the eigensolver did not converge");
}

}  // namespace example
