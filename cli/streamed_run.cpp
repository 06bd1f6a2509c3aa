#include "cli/streamed_run.hpp"

#include <algorithm>

#include "cli/npy_blocks.hpp"
#include "cli/output_file.hpp"
#include "cli/progress_bar.hpp"
#include "cli/request.hpp"
#include "cli/run_files.hpp"
#include "cli/streaming.hpp"
#include "planner/pipeline/outline.hpp"
#include "planner/sphere.hpp"
#include "planner/validate.hpp"
#include "runtime/memory.hpp"

namespace wefft::cli {
namespace {

constexpr Index kConvertedAtOnce = Index{1} << 20;

Memory data_of(const File& file, const NpyHeader& header, bool writable) {
  const Memory whole = file.map(writable);
  return {whole, whole.get() + header.data_offset};
}

// The files are whole arrays in C order, however the ranks would have held them.
Problem as_in_files(Problem problem, const Blueprint& on_ranks) {
  problem.input = problem.output = {};
  problem.in_place = problem.overwrite_source = false;
  if (!problem.sphere) return problem;
  std::vector<WaveVector> all;
  for (int rank = 0; rank < on_ranks.machine.ranks; ++rank)
    std::ranges::copy(wave_vectors_of(on_ranks.problem, on_ranks.choices.grid, rank), std::back_inserter(all));
  problem.sphere = Sphere{.wave_vectors = {all}};
  return problem;
}

class StreamedRun {
 public:
  StreamedRun(const CommandLine& line, const Job& job)
      : line_(line), job_(job), context_(streaming_context(line, job)) {}

  RunReport run(const File& input, const NpyHeader& source, const FileProblem& request, const TypedBindings& typed,
                const Blueprint& blueprint) {
    const Direction direction = requested_direction(line_);
    const bool forward = direction == Direction::forward;
    const Problem problem = as_in_files(request.problem, blueprint);
    std::optional<HostPlan> plan(std::in_place, context_, problem, options("transforming"));
    const Layout from = forward ? plan->input_layout() : plan->output_layout();
    const Layout to = forward ? plan->output_layout() : plan->input_layout();
    RunReport report{describe(*plan, context_, direction), header_of_result(request, to, source.type), {}};

    // All room on the disk is taken before the long work starts.
    RunFiles outputs(job_);
    const auto add_output = [&](const std::string& path, const NpyHeader& header) {
      return data_of(outputs.add(path, header), header, true);
    };
    const Memory target = add_output(line_.output, report.target);
    if (line_.wave_vector_file)
      write_wave_vectors(job_, outputs, *line_.wave_vector_file,
                         {space_read_by(problem, direction) == Space::spectral ? from : to});
    const auto scratch_bytes = static_cast<Index>(plan->scratch_bytes(direction));
    const Memory scratch = scratch_bytes > 0 ? scratch_of(scratch_bytes) : Memory();
    std::vector<std::pair<Port, Layout>> ports;
    for (const Port& port : plan->ports()) {
      if (port.role != Role::parameter) ports.emplace_back(port, plan->layout(port.name));
    }
    // Turning a file takes the GPUs' memory too.
    const auto make_room = [&] { plan.reset(); };
    std::vector<Binding> bindings = typed.parameters();
    std::vector<Memory> arrays;
    std::map<std::string, HostBlock> sums;
    for (const auto& [port, layout] : ports) {
      if (!typed.has_file(port)) {
        bindings.emplace_back(port.name, sums.emplace(port.name, block_for(layout)).first->second.bytes.data());
        continue;
      }
      if (is_written(port.role)) {
        arrays.push_back(add_output(typed.file_of(port), make_header_for(layout)));
      } else {
        const File file = open_npy(typed.file_of(port));
        arrays.push_back(array_in(file, read_header_for(file, port, layout), layout, false, make_room));
      }
      bindings.emplace_back(port.name, arrays.back().get());
    }
    const Memory data = array_in(input, source, from, problem.element_bytes != 0, make_room);

    if (!plan) plan.emplace(context_, problem, options("transforming"));
    if (plan->scratch_bytes(direction) > static_cast<std::size_t>(scratch_bytes))
      throw DeviceError("the GPUs have less free memory than when the run began; give --memory-limit");
    plan->use_scratch({scratch.get(), static_cast<std::size_t>(scratch_bytes)});
    if (!problem.pipeline.empty()) {
      plan->run(data.get(), target.get(), bindings);
    } else {
      forward ? plan->forward(data.get(), target.get()) : plan->backward(data.get(), target.get());
    }
    bar_.draw(1, "writing to the disk");
    outputs.commit();
    for (const auto& [port, layout] : ports) {
      if (!is_written(port.role)) continue;
      report.sums +=
          typed.has_file(port) ? sum_in_file(port, typed.file_of(port)) : sum_as_text(port.name, sums.at(port.name));
    }
    return report;
  }

 private:
  HostOptions options(const char* work) const {
    HostOptions all = streaming_options(line_);
    all.progress = [this, work](double share) { show(work, share); };
    return all;
  }

  void show(const char* work, double share) const { bar_.draw(share, fmt::format("{:3.0f}% {}", 100 * share, work)); }

  Memory scratch_of(Index bytes) const { return scratch_file_beside(line_.output, bytes).map(true); }

  // In the file's order.
  Memory converted(const File& file, NpyHeader header, Element element) const {
    const Index points = product(header.shape);
    header.shape = {points};
    header.fortran_order = false;
    Memory memory = scratch_of(points * element.bytes());
    for (Index first = 0; first < points; first += kConvertedAtOnce) {
      const Index length = std::min(kConvertedAtOnce, points - first);
      HostBlock block{
          element, {{0, first}, {1, length}}, {length, 1}, std::vector<std::byte>(length * element.bytes())};
      read_block(file, header, block);
      std::ranges::copy(block.bytes, memory.get() + first * element.bytes());
      show("converting", static_cast<double>(first) / static_cast<double>(points));
    }
    return memory;
  }

  // As the layout has it: the file's own bytes, or else a copy of the right type in C order.
  Memory array_in(const File& file, const NpyHeader& header, const Layout& layout, bool as_bits,
                  const std::function<void()>& make_room) const {
    const Element element{layout.precision(), layout.is_complex()};
    const auto bytes = static_cast<Index>(layout.element_bytes());
    const bool is_ready = as_bits || (header.type == NpyType::of(element) && header.data_offset % bytes == 0);
    Memory memory = is_ready ? data_of(file, header, false) : converted(file, header, element);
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
    HostPlan(context_, turn, options("turning to C order")).forward(memory.get(), turned.get());
    return turned;
  }

  const CommandLine& line_;
  const Job& job_;
  Context context_;
  ProgressBar bar_;
};

}  // namespace

RunReport run_streamed(const CommandLine& line, const Job& job, const File& input, const NpyHeader& source,
                       const FileProblem& request, const TypedBindings& typed, const Blueprint& blueprint) {
  return StreamedRun(line, job).run(input, source, request, typed, blueprint);
}

}  // namespace wefft::cli
