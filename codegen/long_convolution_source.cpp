#include "codegen/long_convolution_source.hpp"

#include <cmath>
#include <numbers>

namespace wefft {
namespace {

// The filter's spectrum as an error function fades it, in modes of the cyclic length.
struct Fade {
  explicit Fade(const Factor& factor)
      : convolution(factor.convolution.value()),
        modes_per_lag(static_cast<long double>(factor.whole) / convolution.length),
        width(modes_per_lag * std::sqrt(convolution.length / std::numbers::pi_v<long double>)) {}

  // From this far on, the error function is constant to 18 digits.
  Index reach() const { return static_cast<Index>(std::ceil(6.2L * width)); }
  // The first frequency that is left out, on the side that has so many lags.
  Index end_for(Index lags) const {
    return static_cast<Index>(std::ceil((lags - 1 + convolution.fading_lags()) * modes_per_lag)) + reach();
  }

  const LongConvolution& convolution;
  long double modes_per_lag;
  // This width makes the fade of the filter itself the shortest.
  long double width;
};

void write_rate(SourceText& out, __uint128_t numerator, __uint128_t denominator) {
  __uint128_t bits = 0;
  for (int bit = 0; bit < 128; ++bit) {
    numerator = numerator % denominator * 2;
    bits = 2 * bits + numerator / denominator;
  }
  out.line("struct Rate {{ static constexpr unsigned long long kHigh = {:#x}, kLow = {:#x}; }};",
           static_cast<std::uint64_t>(bits >> 64), static_cast<std::uint64_t>(bits));
}

void write_dft(SourceText& out, const LongConvolution& dft) {
  out.line("struct Dft {{");
  out.line("static constexpr Index kLength = {}, kInputs = {}, kOutputs = {};", dft.length, dft.inputs(),
           dft.outputs());
  out.line("static constexpr bool kIsReal = {}, kForward = {};", dft.is_real, dft.direction == Direction::forward);
  // The sums on the way reach the root of the length times the largest output.
  out.line("static constexpr double kShrink = {};", std::ldexp(1.0, -3 - std::ilogb(std::sqrt(dft.length))));
  write_rate(out, 1, 2 * static_cast<__uint128_t>(dft.length));
  out.line("}};");
}

void write_filter(SourceText& out, const Factor& factor) {
  const Fade fade(factor);
  const LongConvolution& dft = fade.convolution;
  out.line("struct Filter {{");
  out.line("static constexpr Count kPositiveEnd = {}, kNegativeEnd = {}, kFadePoints = {};",
           fade.end_for(dft.outputs()), fade.end_for(dft.inputs()), 2 * fade.reach());
  out.line("static constexpr double kGain = {};", static_cast<double>(std::sqrt(dft.length / 2.0L) / factor.whole));
  write_rate(out, dft.length, 2 * static_cast<__uint128_t>(factor.whole) * factor.whole);
  out.line("static WEFFT_DEVICE Count reversed(Count digits) {{");
  out.line("Count number = 0;");
  for (Index radix : dft.outer_factors) out.line("number = number * {0} + take_digit<Count>(digits, {0});", radix);
  out.line("return number;");
  out.line("}}");
  out.line("}};");
}

}  // namespace

void write_long_convolution(SourceText& out, const Transform& step) {
  if (step.has_chirp()) write_dft(out, step.factor.value().convolution.value());
  if (step.filters()) write_filter(out, step.factor.value());
}

void append_fade(const Factor& factor, Precision precision, Relocatable& table) {
  const Fade fade(factor);
  std::vector<double> weights;
  for (Index past = fade.reach(); past > -fade.reach(); --past)
    weights.push_back(static_cast<double>(std::erfc(past / fade.width) / 2));
  precision == f32 ? table.append(std::vector<float>(weights.begin(), weights.end())) : table.append(weights);
}

}  // namespace wefft
