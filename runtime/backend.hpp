// What a context needs from the place where its ranks run. `local` counts this process's ranks from 0.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "codegen/compiler.hpp"
#include "planner/machine.hpp"
#include "planner/program.hpp"
#include "wefft/communicator.hpp"
#include "wefft/plan.hpp"

namespace wefft {

/// Frees its memory through the back end that gave it. Null if it has no bytes.
using Memory = std::shared_ptr<std::byte>;

/// Lets through one execution at a time. Each workspace has one; on the CPU it has nothing to do.
class Turnstile {
 public:
  virtual ~Turnstile() = default;
};

/// One kernel step's source, and its binary for each local rank.
struct CompiledKernel {
  KernelSource source;
  std::vector<std::shared_ptr<const std::string>> binaries;
};

/// Where one local rank keeps a plan's values, and the library's work area.
struct Scratch {
  std::byte* values = nullptr;
  std::byte* library = nullptr;
};

struct StagingCopy {
  void* to;
  const void* from;
  std::size_t bytes;
};

/// One execution. The arrays are checked and aligned.
struct Call {
  std::span<const Arguments> arguments;
  std::vector<StagingCopy> before = {};
  std::vector<StagingCopy> after = {};
  /// What a graph of the caller's must keep alive, if the call is captured into one.
  std::shared_ptr<void> owner = {};
  /// Only this step, for profiling: nothing orders it against other executions.
  std::optional<int> only_step = {};
};

struct KernelResources {
  int registers = 0;
  int spilled_bytes = 0;
};

/// One direction's programs for the local ranks, made ready in three steps so that all ranks can agree between them.
class Executable {
 public:
  virtual ~Executable() = default;

  virtual std::size_t library_bytes() const = 0;
  /// Local, and may fail. `kernels` has an entry for each step, which is empty for other kinds.
  virtual void load(const std::vector<CompiledKernel>& kernels, const std::vector<Scratch>& scratch,
                    Turnstile& turnstile) = 0;
  /// Collective.
  virtual void connect() = 0;

  virtual void run(const Call& call) = 0;
  virtual KernelResources resources(int /*step*/) const { return {}; }
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// What plans are made for: the least that any local rank has.
  virtual Gpu gpu() const = 0;
  /// Whether local ranks can store into each other's memory.
  virtual bool ranks_map_each_other() const = 0;
  virtual std::string name() const = 0;
  virtual std::unique_ptr<Compiler> compiler(int local) const = 0;

  /// Throws `DeviceError` with the size.
  virtual Memory allocate(int local, std::size_t bytes) = 0;
  /// The same, even while the caller captures a stream.
  virtual Memory allocate_for_call(int local, std::size_t bytes) { return allocate(local, bytes); }
  /// Between the host and a rank, after that rank's earlier work.
  virtual void copy(int local, void* to, const void* from, std::size_t bytes) = 0;
  virtual void synchronize() = 0;

  /// Throws if plans cannot be made now.
  virtual void begin_planning() {}
  /// Collective, before the first plan with messages between processes.
  virtual void open_links() {}
  virtual std::unique_ptr<Turnstile> make_turnstile() = 0;
  /// `programs` must outlive the result.
  virtual std::unique_ptr<Executable> prepare(const std::vector<Program>& programs) = 0;
};

/// These throw `Unsupported` in a build without them. `communicator` must outlive the result.
std::unique_ptr<Backend> make_cpu_backend(detail::Communicator& communicator);
std::unique_ptr<Backend> make_gpu_backend(detail::Communicator& communicator, const std::vector<int>& gpus);

/// Empty if there is a GPU.
std::string why_no_gpu();
int current_gpu();
void set_current_gpu(int gpu);
Gpu describe_gpu(int gpu);

}  // namespace wefft
