#include "codegen/reduction_source.hpp"

#include "codegen/sweep_arguments.hpp"
#include "planner/ir/operator_sweeps.hpp"
#include "planner/problem/port_roles.hpp"

namespace wefft {
namespace {

std::string_view reduction_of(const Port& port) {
  return port.role == Role::max ? "Reduction::max" : port.role == Role::min ? "Reduction::min" : "Reduction::sum";
}

// The reductions of the sweep's operators, those with bins last.
std::vector<const PortMap*> reductions_of(const Sweep& sweep) {
  std::vector<const PortMap*> ports;
  for (const PortMap& map : sweep.ports) {
    if (reduces_points(map.port.role) && !find_node<Apply>(sweep.body)->operators.empty()) ports.push_back(&map);
  }
  std::ranges::stable_sort(ports, {}, [](const PortMap* map) { return has_bins(map->port); });
  return ports;
}

// `k` counts the numbers of all reductions. A total over ranks is stored once for each rank, as the message to that.
void write_store_total(SourceText& out, const Sweep& sweep) {
  out.line("static WEFFT_DEVICE void store_total(const Arguments& a, long long member, int k, double total) {{");
  Index first = 0;
  for (const PortMap* map : reductions_of(sweep)) {
    const Index row = row_length_of(map->port);
    out.line("for (long long copy = 0; copy < {} && k >= {} && k < {}; ++copy) {{", map->form.most_extents[1], first,
             first + row);
    out.line("reduce_into(a.{} + copy * a.copy_stride + (a.lower_0 + member) * {} + k - {}, {}, a.continues, total);",
             member_name(*map), row, first, reduction_of(map->port));
    out.line("}}");
    first += row;
  }
  out.line("}}");
}

}  // namespace

int first_partial_of(const Sweep& sweep, const PortMap& port) {
  int first = 0;
  for (const PortMap* map : reductions_of(sweep)) {
    if (map == &port) break;
    first += parts_of(map->port) + (has_bins(map->port) ? 1 : 0);
  }
  return first;
}

void write_reductions(SourceText& out, const Sweep& sweep) {
  const Reductions all(*find_node<Apply>(sweep.body));
  out.line("static constexpr int kReduced = {}, kBinNumbers = {}, kPartials = {};", all.numbers, all.bin_numbers,
           first_partial_of(sweep, {}));
  if (!all.any()) return;
  std::string kinds;
  std::string binned_sums;
  Index first_number = 0;
  for (const PortMap* map : reductions_of(sweep)) {
    const Port& port = map->port;
    const int first = first_partial_of(sweep, *map);
    if (has_bins(port)) {
      binned_sums +=
          fmt::format(", BinnedSum<{}, {}, {}, {}, {}>", port.length, port.count, parts_of(port) / port.count, first,
                      std::exchange(first_number, first_number + row_length_of(port)));
    } else {
      kinds += fmt::format("k < {} ? {} : ", first + parts_of(port), reduction_of(port));
    }
  }
  out.line("static WEFFT_DEVICE Reduction reduction_of(int k) {{ return {}Reduction::sum; }}", kinds);
  if (all.bin_numbers > 0) {
    out.line("static constexpr unsigned kBinRowsInGroup = {};", kBinRowsInGroup);
    out.line("using AllBins = Bins<Sweep{}>;", binned_sums);
  }
  write_store_total(out, sweep);
}

void write_total_over_ranks(SourceText& out, const Sweep& sweep) {
  Index first = 0;
  for (const PortMap& map : sweep.ports) {
    const Index end = first + map.form.most_extents.back();
    out.line("if (p.at[2] >= {0} && p.at[2] < {1}) reduce_into(a.{2} + (p.at[2] - {0}), {3}, p.at[0] > 0, fields[0]);",
             std::exchange(first, end), end, member_name(map), reduction_of(map.port));
  }
}

}  // namespace wefft
