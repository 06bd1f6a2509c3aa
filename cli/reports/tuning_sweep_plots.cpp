#include "cli/reports/tuning_sweep_plots.hpp"

#include <algorithm>
#include <cmath>

#include "cli/reports/svg.hpp"
#include "planner/problem/names.hpp"

namespace wefft::cli {
namespace {

constexpr double kLeftMargin = 58;
constexpr double kRightMargin = 8;
constexpr double kTopMargin = 8;
constexpr double kBottomMargin = 38;

// Maps values to pixels, and leaves some room beyond the values at both ends.
class PlotAxis {
 public:
  PlotAxis(const std::vector<double>& values, bool is_logarithmic, double from_pixel, double to_pixel)
      : is_logarithmic_(is_logarithmic), from_pixel_(from_pixel), to_pixel_(to_pixel) {
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    const double room = std::max(0.06 * (warped(*most) - warped(*least)), is_logarithmic ? 0.02 : 0.5);
    low_ = warped(*least) - room;
    high_ = warped(*most) + room;
  }

  double operator()(double value) const {
    return from_pixel_ + (to_pixel_ - from_pixel_) * (warped(value) - low_) / (high_ - low_);
  }

  /// The values at which a logarithmic axis gets its grid lines.
  std::vector<double> round_values() const {
    const double least = std::pow(10, low_);
    const double most = std::pow(10, high_);
    std::vector<double> values;
    if (most < 4 * least) {
      const double step = round_step((most - least) / 6);
      for (auto index = std::lround(std::ceil(least / step)); index * step <= most; ++index)
        values.push_back(index * step);
      return values;
    }
    std::vector<double> digits{1};
    if (high_ - low_ < 2.5) digits = {1, 2, 5};
    if (high_ - low_ < 1.2) digits = {1, 2, 3, 5, 7};
    for (auto power = std::lround(std::floor(low_)); power <= high_; ++power) {
      for (double digit : digits) {
        const double value = digit * std::pow(10, power);
        if (value >= least && value <= most) values.push_back(value);
      }
    }
    return values;
  }

  /// The least of 1, 2 and 5 times a power of ten that is at least `least`.
  static double round_step(double least) {
    const double power = std::pow(10, std::floor(std::log10(least)));
    for (double digit : {1, 2, 5}) {
      if (digit * power >= least) return digit * power;
    }
    return 10 * power;
  }

 private:
  // A clock can give 0, which has no logarithm.
  double warped(double value) const { return is_logarithmic_ ? std::log10(std::clamp(value, 1e-6, 1e12)) : value; }

  bool is_logarithmic_;
  double from_pixel_;
  double to_pixel_;
  double low_ = 0;
  double high_ = 0;
};

struct PlotPoint {
  double x;
  double ms;
  std::string tip = {};
};

// A plot whose vertical axis is logarithmic, and shows milliseconds.
class TimePlot {
 public:
  TimePlot(double width, double height, const std::vector<double>& xs, bool x_is_logarithmic,
           const std::vector<double>& times)
      : width_(width),
        height_(height),
        x_(xs, x_is_logarithmic, kLeftMargin, width - kRightMargin),
        y_(times, true, height - kBottomMargin, kTopMargin) {
    for (double ms : y_.round_values()) {
      rule(ms, "grid");
      body_ += svg::text("tick", {kLeftMargin - 6, y_(ms) + 4}, fmt::format("{:g}", ms));
    }
    body_ += svg::line("axis", {{kLeftMargin, kTopMargin}, {kLeftMargin, floor()}, {width - kRightMargin, floor()}});
  }

  /// The values must ascend. A label that would touch the one before is left out.
  void label_x(const std::vector<double>& values) {
    constexpr double kDigitWidth = 7;
    double free_from = 0;
    for (double value : values) {
      const std::string label = fmt::format("{:.0f}", value);
      const double half = kDigitWidth * static_cast<double>(label.size() + 1) / 2;
      if (x_(value) - half < free_from) continue;
      free_from = x_(value) + half;
      body_ += svg::line("axis", {{x_(value), floor()}, {x_(value), floor() + 4}});
      body_ += svg::text("label", {x_(value), floor() + 16}, label);
    }
  }

  void rule(double ms, std::string_view style) {
    body_ += svg::line(style, {{kLeftMargin, y_(ms)}, {width_ - kRightMargin, y_(ms)}});
  }

  void line(const std::vector<PlotPoint>& points, std::string_view style) {
    std::vector<svg::Point> pixels;
    for (const PlotPoint& point : points) pixels.push_back({x_(point.x), y_(point.ms)});
    body_ += svg::line(style, pixels);
  }

  void dot(const PlotPoint& point, std::string_view style, double radius) {
    body_ += svg::circle(style, {x_(point.x), y_(point.ms)}, radius, point.tip);
  }

  /// Marks on the horizontal axis something that has no time.
  void cross(double x, std::string_view tip) {
    for (double rise : {-4, 4})
      body_ += svg::line("failed", {{x_(x) - 4, floor() - rise}, {x_(x) + 4, floor() + rise}}, tip);
  }

  std::string finish(std::string_view description, std::string_view x_title) {
    body_ += svg::text("label", {(kLeftMargin + width_ - kRightMargin) / 2, height_ - 4}, x_title);
    body_ += svg::text("label", {11, (kTopMargin + floor()) / 2}, "ms", -90);
    return svg::embedded({width_, height_}, description, body_);
  }

 private:
  double floor() const { return height_ - kBottomMargin; }

  double width_;
  double height_;
  PlotAxis x_;
  PlotAxis y_;
  std::string body_;
};

}  // namespace

std::string scaling_plot(std::span<const TuningSweepCase> cases) {
  std::vector<double> ranks;
  std::vector<double> times;
  std::vector<PlotPoint> tuned;
  std::vector<PlotPoint> usual;
  for (const TuningSweepCase& one : cases) {
    ranks.push_back(one.ranks);
    if (!one.record) continue;
    const auto add = [&](std::vector<PlotPoint>& points, std::string_view plan, double ms) {
      points.push_back(
          {ranks.back(), ms, fmt::format("{}, {}: {} ms", counted(one.ranks, "rank"), plan, readable_ms(ms))});
      times.push_back(ms);
    };
    add(tuned, "tuned", one.record->ms);
    if (const std::optional<double> ms = one.record->default_ms) add(usual, "default", *ms);
  }
  if (tuned.empty()) return {};
  times.push_back(tuned[0].ms * tuned[0].x / ranks.back());

  TimePlot plot(360, 250, ranks, true, times);
  plot.label_x(ranks);
  plot.line({tuned[0], {ranks.back(), times.back()}}, "ideal");
  plot.line(usual, "usual");
  plot.line(tuned, "tuned");
  // The larger rings stay visible around a winner that is the default.
  for (const PlotPoint& point : usual) plot.dot(point, "usual", 5);
  for (const PlotPoint& point : tuned) plot.dot(point, "tuned", 3);
  for (const TuningSweepCase& one : cases) {
    if (!one.failure.empty()) plot.cross(one.ranks, one.failure);
  }
  return plot.finish("Time against ranks for " + summary(cases[0].problem), "ranks");
}

std::string search_plot(const TuningRecord& record) {
  if (record.candidates.size() < 2) return {};
  const double last = count(record.candidates);
  std::vector<double> times{record.candidates[record.winner].ms};
  for (const TuningRecord::Candidate& candidate : record.candidates) {
    if (candidate.failure.empty()) times.push_back(candidate.ms);
  }
  TimePlot plot(560, 170, {1, last}, false, times);
  const int step = std::max(1, static_cast<int>(PlotAxis::round_step(last / 10)));
  std::vector<double> labels{1};
  for (int number = std::max(2, step); number <= last; number += step) labels.push_back(number);
  plot.label_x(labels);
  for (int index = 0; index < count(record.candidates); ++index) {
    const TuningRecord::Candidate& candidate = record.candidates[index];
    if (!candidate.failure.empty()) {
      plot.cross(index + 1, candidate.name + ": " + candidate.failure);
      continue;
    }
    const PlotPoint point{index + 1.0, candidate.ms,
                          fmt::format("{}: {} ms", candidate.name, readable_ms(candidate.ms))};
    if (candidate.is_default()) {
      plot.rule(candidate.ms, "usual");
      plot.dot(point, "usual", 5.5);
    }
    if (index == record.winner) {
      plot.dot(point, "tuned", 4);
    } else if (!candidate.is_default()) {
      plot.dot(point, "other", 3);
    }
  }
  return plot.finish("Each candidate's time", "candidate, in the order of the search");
}

}  // namespace wefft::cli
