#include "cli/run/mode_lists.hpp"

#include <algorithm>
#include <cmath>

#include "cli/npy/conversion.hpp"
#include "planner/base/fail.hpp"
#include "planner/lower/sphere.hpp"

namespace wefft::cli {

std::vector<WaveVector> modes_by_rank(const Problem& problem, const std::vector<int>& grid) {
  std::vector<WaveVector> all;
  for (int rank = 0; rank < product(Extents(grid.begin(), grid.end())); ++rank)
    std::ranges::copy(wave_vectors_of(problem, grid, rank), std::back_inserter(all));
  return all;
}

void follow_mode_list(ModeOrder& order, const std::string& path) {
  const Index modes = std::ssize(order.list());
  const File file = open_npy(path);
  const NpyHeader header = read_npy_header(file);
  if (header.shape != Extents{modes, 3} || header.type.is_complex()) {
    fail<BadRequest>(
        "'{}' is {} of shape {}, and the sphere's wave vectors are integers of shape ({}, 3); give the list that was "
        "written with the spectrum, and the same problem",
        path, header.type.name(), as_tuple(header.shape), modes);
  }
  HostBlock numbers = dense_block({{0, 0, 0}, {1, modes, 3}}, {f64, false});
  read_block(file, header, numbers);
  std::vector<WaveVector> list(modes);
  for (Index index = 0; index < 3 * modes; ++index) {
    const double number = numbers.get(index).real();
    if (number != std::trunc(number) || std::abs(number) > 0x1p30) {
      fail<BadRequest>("row {} of '{}' has {}; a wave vector is three integers, in units of the reciprocal vectors",
                       index / 3, path, number);
    }
    list[index / 3][index % 3] = static_cast<int>(number);
  }
  order.follow(std::move(list), path);
}

void write_mode_list(const Job& job, OutputFiles& files, const ModeOrder& order, const std::string& path) {
  const NpyHeader header = make_npy_header({'i', sizeof(int)}, {std::ssize(order.list()), 3});
  const File& file = files.add_npy(path, header);
  job.on_first_process([&] { file.write_at(header.data_offset, std::as_bytes(std::span(order.list()))); });
}

}  // namespace wefft::cli
