// From the rounds of a host plan to its steps.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "planner/problem/pipeline_outline.hpp"
#include "planner/streaming/half_spectra.hpp"
#include "planner/streaming/streaming_blueprint.hpp"

namespace wefft {
namespace {

// Dense, in C order.
Piece rows_of(const Box& box, int value) { return {box, 0, value, 0, {box.extent[1], 1}}; }

class HostSpecializer {
 public:
  HostSpecializer(const StreamingBlueprint& blueprint, Direction direction)
      : schedule_(blueprint.schedule(direction)),
        callers_(blueprint.layouts.schedule(direction)),
        bytes_per_gpu_(blueprint.device_bytes()),
        queues_(schedule_.gpus) {
    program_.direction = direction;
    program_.may_overwrite_source = callers_.may_overwrite_source;
    program_.source_bytes = callers_.source_bytes(0);
    program_.target_bytes = callers_.in_place ? program_.source_bytes : callers_.arrays.back().bytes(0);
    program_.workspace_bytes = schedule_.gpus * bytes_per_gpu_;
    program_.scratch_bytes = schedule_.between.scratch_bytes;
  }

  Program program() && {
    for (int array = 0; array < count(schedule_.between.arrays); ++array) add_array(array);
    const int result = count(program_.values) - 1;
    add_ports();
    if (schedule_.has_half_spectra) restrict_to_lines(result);
    for (int round = 0; round < count(schedule_.rounds); ++round) add_round(round);
    program_.values_after_result = count(program_.values) - 1 - result;
    return std::move(program_);
  }

 private:
  // The last steps of one GPU.
  struct Queues {
    int upload = -1;
    int kernel = -1;
    std::vector<int> downloads;
  };

  // What one tile needs while it is built.
  struct Tile {
    const TiledRound& round;
    Index number;
    SliceStep work;
    Index next_offset;
    TransferStep upload;
    TransferStep download;
  };

  int add_value(Value value) {
    program_.values.push_back(std::move(value));
    return count(program_.values) - 1;
  }

  void add_array(int index) {
    const DistributedArray& array = schedule_.between.arrays[index];
    const Place& place = schedule_.between.places[index];
    const std::string name = index == 0                         ? "source"
                             : index == count(schedule_.rounds) ? "result"
                                                                : fmt::format("v{}", index);
    first_values_.push_back(count(program_.values));
    for (int gpu = 0; gpu < array.distribution.ranks(); ++gpu) {
      const Index start =
          place.buffer == Buffer::workspace ? (gpu + 1) * bytes_per_gpu_ - schedule_.between.resident_bytes : 0;
      add_value({name, array.element, array.box(gpu), array.size(gpu), place.buffer, start + place.byte_offset});
    }
  }

  void add_ports() {
    first_port_ = count(program_.values);
    const std::vector<PortArray>& ports = schedule_.whole.ports;
    for (int number = 0; number < 2 * count(ports); ++number) {
      const PortArray& port = ports[number % count(ports)];
      Value value{port.port.name, port.array.element, port.array.box(0), port.array.size(0), Buffer::port};
      value.port = number;
      const bool is_shares = number >= count(ports);
      if (port.port.role == Role::table) value.box = {{0, 0}, {port.port.count, value.size / port.port.count}};
      if (is_shares) value.box = {{0, 0}, {kMostTiles, value.size}};
      if (is_shares) value.size = 0;
      add_value(std::move(value));
    }
  }

  void restrict_to_lines(int result) {
    const auto restrict_value = [&](int number, const DistributedArray& line, Index points) {
      Value& value = program_.values[number];
      value.size = line.size(0);
      value.lacks = volume(value.box) - value.box.extent.front() * points;
      line_points_[number] = points;
    };
    restrict_value(0, callers_.arrays.front(), callers_.arrays.front().shape.back());
    restrict_value(result, callers_.arrays.back(), callers_.arrays.back().shape.back());
    for (int number = 0; number < count(callers_.ports); ++number) {
      const PortArray& port = callers_.ports[number];
      if (is_field(schedule_.whole.ports[number].port.role))
        restrict_value(first_port_ + number, port.array, points_of(port));
    }
  }

  // The part of an array that a tile has. Along dimension 0, that has `per_member` for each member, or else is whole.
  static Box part_of(const DistributedArray& array, const Tile& tile, bool has_members) {
    Box box{Extents(array.shape.size()), array.shape};
    for (int dim : tile.round.cut_dims) {
      if (dim == 0 && !has_members) continue;
      const Index scale = dim == 0 ? array.shape[0] / tile.round.problem.batch : 1;
      box.lower[dim] = scale * tile.work.tile.lower[dim];
      box.extent[dim] = scale * tile.work.tile.extent[dim];
    }
    return box;
  }

  Map pieces_in(const DistributedArray& array, int first_value, const Box& box) const {
    Map pieces;
    if (const auto points = line_points_.find(first_value); points != line_points_.end()) {
      const Piece all{array.box(0), 0, first_value, 0, array.strides_of(0)};
      for (const Box& part : parts_within(box, array, points->second)) pieces.push_back(all.part(part));
      return pieces;
    }
    for (const Overlap& owner : owners_of(box, array.shape, array.distribution)) {
      const Piece block{array.box(owner.rank), 0, first_value + owner.rank, array.offset_of(owner.rank),
                        array.strides_of(owner.rank)};
      pieces.push_back(block.part(owner.box));
    }
    return pieces;
  }

  // Gives the tile's plan an array in its station, and copies `outside` to or from that.
  void add_operand(Tile& tile, const DistributedArray& own, Piece inside, const Map& outside, bool is_read) {
    inside.value = add_value({"tile", own.element, inside.box, own.size(0), Buffer::workspace, tile.next_offset});
    tile.next_offset += round_up(own.most_bytes(), kTileAlignment);
    for (const Piece& piece : outside) {
      if (is_read) tile.upload.moves.push_back({inside.part(piece.box), {piece}});
      if (!is_read) tile.download.moves.push_back({piece, {inside.part(piece.box)}});
      (is_read ? tile.work.load : tile.work.store).push_back(inside.part(piece.box));
    }
  }

  void add_block(Tile& tile, const DistributedArray& own, const DistributedArray& whole, int value, bool has_members,
                 bool is_read) {
    const Box box = part_of(whole, tile, has_members);
    if (volume(box) > 0)
      add_operand(tile, own, {box, 0, 0, 0, own.strides_of(0)}, pieces_in(whole, value, box), is_read);
  }

  void add_port(Tile& tile, const PortArray& own) {
    const std::vector<PortArray>& ports = schedule_.whole.ports;
    const auto whole = std::ranges::find(ports, own.port.name, [](const PortArray& one) { return one.port.name; });
    const int value = first_port_ + static_cast<int>(whole - ports.begin());
    const Role role = own.port.role;
    if (is_field(role))
      return add_block(tile, own.array, whole->array, value, role == Role::batch_field, !is_written(role));
    if (role == Role::table) {
      const Box box{{0, tile.work.tile.lower[own.port.axis + 1]}, {own.port.count, own.array.size(0) / own.port.count}};
      return add_operand(tile, own.array, rows_of(box, 0), {rows_of(program_.values[value].box, value).part(box)},
                         true);
    }
    const Box box{{tile.number, tile.work.tile.lower[0] * parts_of(own.port)}, {1, own.array.size(0)}};
    Piece share = rows_of(box, value + count(ports));
    share.offset = std::exchange(program_.values[share.value].size, program_.values[share.value].size + volume(box));
    add_operand(tile, own.array, rows_of(box, 0), {share}, false);
  }

  template <class Work>
  int add_step(const char* label, Work work, const std::vector<int>& after) {
    Step step;
    step.label = label;
    step.work = std::move(work);
    for (int earlier : after) {
      if (earlier >= 0) step.after.push_back({0, earlier});
    }
    program_.steps.push_back(std::move(step));
    return count(program_.steps) - 1;
  }

  // `earlier` are the last steps of the round before.
  void add_tile(int index, Index number, int gpu, std::vector<int> earlier) {
    const TiledRound& round = schedule_.rounds[index];
    Queues& queues = queues_[gpu];
    const int turn = count(queues.downloads);
    const Index station = round.stations.start + turn % round.stations.number * round.stations.bytes_each;
    Tile tile{round,       number,      {gpu, index, round.tile_at(number)}, gpu * bytes_per_gpu_ + station,
              {gpu, true}, {gpu, false}};
    const Blueprint& plan = round.plans[round.plan_of(tile.work.tile)];
    const std::vector<DistributedArray>& arrays = schedule_.between.arrays;
    const Index outputs_start = tile.next_offset + input_bytes(round);
    add_block(tile, source_of(plan, round.direction), arrays[index], first_values_[index], true, true);
    for (const PortArray& port : plan.schedules.front().ports) {
      if (port.port.role != Role::parameter && !is_written(port.port.role)) add_port(tile, port);
    }
    tile.next_offset = outputs_start;
    add_block(tile, target_of(plan, round.direction), arrays[index + 1], first_values_[index + 1], true, false);
    for (const PortArray& port : plan.schedules.front().ports) {
      if (is_written(port.port.role)) add_port(tile, port);
    }

    // A station's inputs are free once its last tile's kernels are over, and its outputs once that is downloaded.
    const int last_there = turn < round.stations.number ? -1 : queues.downloads[turn - round.stations.number];
    if (turn > 0) earlier.clear();
    earlier.insert(earlier.end(), {queues.upload, last_there < 0 ? -1 : last_there - 1});
    queues.upload = add_step("upload", std::move(tile.upload), earlier);
    queues.kernel = add_step("transform", std::move(tile.work), {queues.upload, queues.kernel, last_there});
    const int last_download = turn > 0 ? queues.downloads.back() : -1;
    queues.downloads.push_back(add_step("download", std::move(tile.download), {queues.kernel, last_download}));
  }

  // Of the thickest tile, so that a thinner one's outputs are not where that has inputs.
  static Index input_bytes(const TiledRound& round) {
    const Blueprint& plan = round.plans.front();
    Index bytes = round_up(source_of(plan, round.direction).most_bytes(), kTileAlignment);
    for (const PortArray& port : plan.schedules.front().ports) {
      if (!is_written(port.port.role)) bytes += round_up(port.array.most_bytes(), kTileAlignment);
    }
    return bytes;
  }

  // Each GPU has a run of neighbouring tiles, which is mostly its own block of an array that stays on the GPUs.
  void add_round(int index) {
    std::vector<int> earlier;
    for (Queues& queues : queues_) {
      if (!queues.downloads.empty()) earlier.push_back(queues.downloads.back());
      queues.downloads.clear();
    }
    const Index tiles = schedule_.rounds[index].tile_count();
    const GridSide split{schedule_.gpus};
    for (Index turn = 0; turn < ceil_div(tiles, split.parts); ++turn) {
      for (int gpu = 0; gpu < split.parts; ++gpu) {
        const Index number = split.block_start(tiles, gpu) + turn;
        if (number < split.block_start(tiles, gpu + 1)) add_tile(index, number, gpu, earlier);
      }
    }
  }

  const StreamingSchedule& schedule_;
  /// The schedule that has the caller's layouts.
  const Schedule& callers_;
  Index bytes_per_gpu_;
  Program program_;
  /// By array.
  std::vector<int> first_values_;
  int first_port_ = 0;
  /// By value, of those that are restricted to a line: the points of each member.
  std::map<int, Index> line_points_;
  std::vector<Queues> queues_;
};

}  // namespace

Program make_streaming_program(const StreamingBlueprint& blueprint, Direction direction) {
  require_direction(blueprint.layouts.problem, direction);
  return HostSpecializer(blueprint, direction).program();
}

}  // namespace wefft
