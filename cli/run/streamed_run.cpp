#include <algorithm>

#include "cli/job/mapped_file.hpp"
#include "cli/job/progress_bar.hpp"
#include "cli/request/request.hpp"
#include "cli/request/streaming.hpp"
#include "cli/run/run.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/validate.hpp"
#include "runtime/memory/memory.hpp"

namespace wefft::cli {
namespace {

constexpr Index kConvertedAtOnce = Index{1} << 20;

Memory data_of(const File& file, const NpyHeader& header, bool writable) {
  const Memory whole = map_file(file, header.file_bytes(), writable);
  return {whole, whole.get() + header.data_offset};
}

// The files are whole arrays in C order, however the ranks would have held them.
Problem as_in_files(Problem problem, const ModeOrder& modes) {
  problem.input = problem.output = {};
  problem.in_place = problem.overwrite_source = false;
  if (problem.sphere) problem.sphere = modes.dealt_to(1);
  return problem;
}

class StreamedRun {
 public:
  StreamedRun(const CommandLine& line, const Job& job) : line_(line), job_(job) {}

  RunReport run(const RunRequest& request) {
    const TypedBindings& typed = request.ports;
    const Direction direction = requested_direction(line_);
    const bool forward = direction == Direction::forward;
    const Problem problem = as_in_files(request.files.problem, request.modes);
    std::optional<HostPlan> plan(std::in_place, context_, problem, options("transforming"));
    const Layout from = forward ? plan->input_layout() : plan->output_layout();
    const Layout to = forward ? plan->output_layout() : plan->input_layout();
    RunReport report{describe(*plan, context_, direction), request.header_of_result(to, direction), {}};

    // All room on the disk is taken before the long work starts.
    OutputFiles outputs(job_);
    const Conversion conversion = request.files.conversion;
    const Element element = conversion == Conversion::none ? Dimensions(problem).input_element : element_in(from);
    const File& output = outputs.add_npy(line_.output, report.target);
    const bool is_widened = conversion == Conversion::none && report.target.type.bytes < element.bytes();
    const Memory target =
        is_widened ? scratch_of(static_cast<Index>(to.bytes())) : data_of(output, report.target, true);
    if (request.modes_to_write) write_mode_list(job_, outputs, request.modes, *request.modes_to_write);
    const auto scratch_bytes = static_cast<Index>(plan->scratch_bytes(direction));
    const Memory scratch = scratch_bytes > 0 ? scratch_of(scratch_bytes) : Memory();
    std::vector<std::pair<Port, Layout>> ports;
    for (const Port& port : plan->ports()) {
      if (port.role != Role::parameter) ports.emplace_back(port, plan->layout(port.name));
    }
    // Turning a file to C order needs the GPUs' memory, so the plan is dropped meanwhile.
    const auto make_room = [&] { plan.reset(); };
    std::vector<Binding> bindings = typed.parameters;
    std::vector<File> port_files;
    std::vector<Memory> arrays;
    std::map<std::string, HostBlock> sums;
    for (const auto& [port, layout] : ports) {
      if (!typed.has_file(port)) {
        bindings.emplace_back(port.name, sums.emplace(port.name, block_for(layout)).first->second.bytes.data());
        continue;
      }
      if (is_written(port.role)) {
        const NpyHeader header = typed.header_of_sum(port, layout, request.modes.mark());
        arrays.push_back(data_of(outputs.add_npy(typed.file_of(port), header), header, true));
      } else {
        const File& file = port_files.emplace_back(open_npy(typed.file_of(port)));
        arrays.push_back(
            array_in(file, read_header_for(file, port, layout), element_in(layout), Conversion::rounding, make_room));
      }
      bindings.emplace_back(port.name, arrays.back().get());
    }
    const Memory data = array_in(request.input.value(), request.source, element, conversion, make_room);

    if (!plan) plan.emplace(context_, problem, options("transforming"));
    if (plan->scratch_bytes(direction) > static_cast<std::size_t>(scratch_bytes))
      throw DeviceError("the GPUs have less free memory than when the run began; give --memory-limit");
    plan->use_scratch({scratch.get(), static_cast<std::size_t>(scratch_bytes)});
    std::vector<const File*> inputs{&request.input.value()};
    for (const File& file : port_files) inputs.push_back(&file);
    read_mapped(inputs, [&] {
      if (!problem.pipeline.empty()) return plan->run(data.get(), target.get(), bindings);
      forward ? plan->forward(data.get(), target.get()) : plan->backward(data.get(), target.get());
    });
    bar_.draw(1, "writing to the disk");
    if (is_widened) write_narrowed(output, report.target, target, element);
    outputs.commit();
    for (const auto& [port, layout] : ports) {
      if (!is_written(port.role)) continue;
      report.sums +=
          typed.has_file(port) ? sum_in_file(port, typed.file_of(port)) : sum_as_text(port.name, sums.at(port.name));
    }
    return report;
  }

 private:
  // A plan refuses the mapping of a file that has been cut short, but cannot name the file.
  static void read_mapped(const std::vector<const File*>& files, const std::function<void()>& call) {
    const auto require_unchanged = [&] { std::ranges::for_each(files, &File::require_unchanged); };
    try {
      call();
    } catch (const BadRequest&) {
      require_unchanged();
      throw;
    }
    require_unchanged();
  }

  HostOptions options(const char* work) const {
    HostOptions all = streaming_options(line_);
    all.progress = [this, work](double share) { show(work, share); };
    return all;
  }

  void show(const char* work, double share) const { bar_.draw(share, fmt::format("{:3.0f}% {}", 100 * share, work)); }

  Memory scratch_of(Index bytes) const { return map_file(scratch_file_beside(line_.output, bytes), bytes, true); }

  // Converts the file's elements into scratch memory, and keeps their order.
  Memory converted(const File& file, const NpyHeader& header, Element element, Conversion conversion) const {
    const Index points = product(header.shape);
    Memory memory = scratch_of(points * element.bytes());
    const Converter convert = converter_to(element, file, header, conversion);
    std::vector<std::byte> stretch;
    for (Index first = 0; first < points; first += kConvertedAtOnce) {
      stretch.resize(std::min(kConvertedAtOnce, points - first) * header.type.bytes);
      file.read_at(header.offset_of(first), stretch);
      std::byte* target = memory.get() + first * element.bytes();
      if (convert) {
        convert(stretch, target);
      } else {
        std::ranges::copy(stretch, target);
      }
      show("converting", static_cast<double>(first) / static_cast<double>(points));
    }
    file.require_unchanged();
    return memory;
  }

  // Writes a file whose elements are smaller than any that kernels move.
  void write_narrowed(const File& file, NpyHeader header, const Memory& memory, Element element) const {
    const Index points = product(header.shape);
    header.shape = {points};
    const RankBlock all{memory.get(), kNoGpu, {.box = {{0, 0}, {1, points}}, .strides = {points, 1}}};
    job_.as_team([&](Team& team) { write_blocks(team, file, header, {{all}, element.bytes()}); });
  }

  // Returns the file's own bytes, or else a copy of the right type in C order.
  Memory array_in(const File& file, const NpyHeader& header, Element element, Conversion conversion,
                  const std::function<void()>& make_room) const {
    const Index bytes = element.bytes();
    const bool has_type =
        conversion == Conversion::none ? header.type.bytes == bytes : header.type == NpyType::of(element);
    const bool is_ready = has_type && header.data_offset % bytes == 0;
    Memory memory = is_ready ? data_of(file, header, false) : converted(file, header, element, conversion);
    if (!header.fortran_order || header.shape.size() < 2) return memory;

    make_room();
    Problem turn{.shape = header.shape,
                 .kind = Kind::none,
                 .input = {.order = fortran_order},
                 .element_bytes = static_cast<int>(bytes)};
    if (count(turn.shape) > kMostAxes) {
      turn.batch = turn.shape.front();
      turn.shape.erase(turn.shape.begin());
      turn.input.interleaved = true;
    }
    Memory turned = scratch_of(product(header.shape) * bytes);
    read_mapped({&file},
                [&] { HostPlan(context_, turn, options("turning to C order")).forward(memory.get(), turned.get()); });
    return turned;
  }

  const CommandLine& line_;
  const Job& job_;
  Context context_ = streaming_context(line_, job_);
  ProgressBar bar_;
};

}  // namespace

RunReport run_streamed(const CommandLine& line, const Job& job, const RunRequest& request) {
  return StreamedRun(line, job).run(request);
}

}  // namespace wefft::cli
