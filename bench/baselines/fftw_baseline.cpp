// FFTW's time for the first row of the suite `host`, on all cores. It is a program of its own, since FFTW is GPL.
//
//   fftw_baseline [SIDE [SECONDS_TO_PLAN]]
#include <fftw3.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

int main(int argc, char** argv) {
  const int side = argc > 1 ? std::atoi(argv[1]) : 1024;
  const double seconds = argc > 2 ? std::atof(argv[2]) : 60;
  if (argc > 3 || side < 1 || side > 8192 || !(seconds > 0)) {
    std::fputs("usage: fftw_baseline [SIDE, up to 8192 [SECONDS_TO_PLAN]]\n", stderr);
    return 2;
  }
  const std::size_t points = std::size_t{1} * side * side * side;
  fftw_complex* input = fftw_alloc_complex(points);
  fftw_complex* output = fftw_alloc_complex(points);
  if (input == nullptr || output == nullptr || fftw_init_threads() == 0) {
    std::fputs("fftw_baseline: the host is out of memory\n", stderr);
    return 1;
  }
  const int threads = static_cast<int>(std::thread::hardware_concurrency());
  fftw_plan_with_nthreads(threads);
  fftw_set_timelimit(seconds);
  fftw_plan plan = fftw_plan_dft_3d(side, side, side, input, output, FFTW_FORWARD, FFTW_MEASURE);
  for (std::size_t point = 0; point < points; ++point) {
    input[point][0] = static_cast<double>(point % 251);
    input[point][1] = static_cast<double>(point % 241);
  }
  std::array<double, 3> times{};
  for (double& ms : times) {
    const auto start = std::chrono::steady_clock::now();
    fftw_execute(plan);
    ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  std::printf("%s: %d^3 c2c f64 on %d threads takes %.0f ms\n", fftw_version, side, threads, times[1]);
  return 0;
}
