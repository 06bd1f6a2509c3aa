#include "cli/job/progress_bar.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace wefft::cli {
namespace {

constexpr const char* kEraseToEnd = "\033[K";

bool errors_go_to_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar() : is_visible_(errors_go_to_terminal()) {}

ProgressBar::~ProgressBar() {
  if (is_visible_) std::fputs(kEraseToEnd, stderr);
}

void ProgressBar::draw(double share, std::string_view text) const {
  constexpr int kCells = 20;
  if (!is_visible_) return;
  const auto filled = static_cast<std::size_t>(kCells * std::min(1.0, share));
  const std::string line = fmt::format("[{:{}}] {}", std::string(filled, '#'), kCells, text);
  // A line that wraps cannot be redrawn. The cursor rests at the start, so that a message replaces the bar.
  std::fprintf(stderr, "%s%s\r", line.substr(0, terminal_columns() - 1).c_str(), kEraseToEnd);
}

}  // namespace wefft::cli
