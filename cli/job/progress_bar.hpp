// A progress bar on standard error, which is drawn only if that is a terminal.
#pragma once

#include <string_view>

namespace wefft::cli {

class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  /// Erases the bar.
  ~ProgressBar();

  bool is_visible() const { return is_visible_; }
  void draw(double share, std::string_view text) const;

 private:
  static constexpr const char* kEraseToEnd = "\033[K";

  bool is_visible_;
};

}  // namespace wefft::cli
