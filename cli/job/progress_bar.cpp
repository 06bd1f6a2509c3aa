#include "cli/job/progress_bar.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace wefft::cli {

ProgressBar::ProgressBar() {
  const char* kind = std::getenv("TERM");
  is_visible_ = isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

ProgressBar::~ProgressBar() {
  if (is_visible_) std::fputs(kEraseToEnd, stderr);
}

void ProgressBar::draw(double share, std::string_view text) const {
  constexpr int kCells = 20;
  if (!is_visible_) return;
  const auto filled = static_cast<std::size_t>(kCells * std::min(1.0, share));
  const std::string line = fmt::format("[{:{}}] {}", std::string(filled, '#'), kCells, text);
  winsize size{};
  const std::size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  // A line that wraps cannot be redrawn. The cursor rests at the start, so that a message replaces the bar.
  std::fprintf(stderr, "%s%s\r", line.substr(0, columns - 1).c_str(), kEraseToEnd);
}

}  // namespace wefft::cli
