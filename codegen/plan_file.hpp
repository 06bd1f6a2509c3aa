// Plan files: a problem, the machine that it was planned for, the choices, and the compiled kernels.
//
// They hold no IR. A reader plans again from the choices, and finds each kernel by the hash of its source.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/kernel_source.hpp"
#include "planner/problem/machine_json.hpp"

namespace wefft {

struct PlanFile {
  /// The choices for one architecture and one kind of context.
  struct Target {
    int arch = 0;
    /// The target is for a local context, and not for one over MPI.
    bool is_local = false;
    Choices choices;
  };

  struct Kernel {
    int arch = 0;
    std::string name;
    /// The `source_key` of its source.
    std::string key;
    std::shared_ptr<const std::string> cubin;
  };

  int format_version = 0;
  /// The version of wefft that wrote it.
  std::string writer;
  Problem problem;
  /// The machine's description as JSON. It has the number of ranks, and no architecture.
  std::string machine;
  /// The choices that the file's maker fixed.
  Choices fixed;
  std::vector<Target> targets;
  std::vector<Kernel> kernels;

  int ranks() const;
  /// The machine that a target was planned for.
  Machine machine_of(const Target& target) const;
  /// Returns null if the file has no such cubin.
  std::shared_ptr<const std::string> cubin_for(const KernelSource& source, int arch) const;
  /// Describes what the file is for, as in "8 ranks in 2 groups of peers, on sm_80 or sm_90".
  std::string made_for() const;

  /// Makes the first of `target_for`'s checks, which needs no context.
  void require_ranks(int actual, std::string_view name) const;
  /// The target that serves a context. The CPU stands in for any GPU. Throws `BadRequest` with what the file was made
  /// for, in a message that starts with `name`.
  const Target& target_for(const Machine& machine, bool on_gpu, std::string_view name) const;
  /// Plans with a target's choices or, if this wefft cannot follow them, with those that decide the layouts.
  Blueprint plan(const Target& target, const Machine& machine) const;
  /// If a kernel of `blueprint` is missing, calls `find_compiler`, and adds the remedy to its `Unsupported`.
  void require_kernels(const Blueprint& blueprint, int arch, std::string_view name,
                       const std::function<void()>& find_compiler) const;
};

/// This needs NVRTC, and no GPU. `ranks` may be 0 if the machine gives them, and `archs` empty if it gives one. The
/// file serves MPI contexts and local ones, as far as `fixed` allows.
PlanFile compile_plan_file(const Problem& problem, int ranks, std::string_view machine, std::vector<int> archs,
                           const Choices& fixed);

/// The same plan gives the same bytes.
std::string to_bytes(const PlanFile& file);

/// These throw `BadRequest`, with a message that starts with `name`, for anything but a whole, unaltered file; and
/// `Unsupported` for one of a later version.
PlanFile parse_plan_file(std::string_view bytes, std::string_view name);
std::string read_plan_bytes(const std::filesystem::path& path);

/// Returns "the plan file 'path'", for messages.
std::string plan_file_name(const std::filesystem::path& path);

}  // namespace wefft
