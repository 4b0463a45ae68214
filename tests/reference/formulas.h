#pragma once

#include <random>
#include <string>
#include <vector>

#include "reference/bounds/arithmetic.h"

// Random formulas in the bounded primitives, and two other ways to evaluate them.
namespace opsieve {

using Dice = std::mt19937_64;

struct Formula {
  enum class Kind : uint8_t { input, sum, product, dot, sigmoid, rsqrt };

  Kind kind = Kind::input;
  // An input's value in each lane.
  Tensor values;
  // A dot's are products.
  std::vector<Formula> operands;
  std::vector<Formula> scales;

  // With hostile inputs of the dtype.
  static Formula draw(Dice& dice, DType dtype, int64_t lanes, int depth);
  std::string describe(int64_t lane) const;

  Bounded bounds(const Arithmetic& f) const;
  // By MPFR, rounded to f64 at the end.
  double truth(int64_t lane) const;
};

// Values of one kind: ordinary, whole, of any size, near overflow or underflow, or special.
Tensor hostile_values(Dice& dice, DType dtype, const Shape& shape);

// A correct kernel, which makes every choice that is left to it at random.
struct LegalKernel {
  Dice& dice;
  DType compute = DType::f32;
  bool flushes = false;
  bool may_use_tanh = true;

  double evaluate(const Formula& formula, int64_t lane);
  // The sum of the products of each term's factors, times the scales.
  double dot(std::vector<std::vector<double>> terms, const std::vector<double>& scales);

 private:
  double operand(double value) const;
  double rounded(double value) const { return operand(round_to(compute, value)); }
  double combine(std::vector<double> values, bool multiplies);
  double sigmoid(double x);
};

}  // namespace opsieve
