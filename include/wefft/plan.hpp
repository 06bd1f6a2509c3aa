// A compiled transform.
#pragma once

#include <chrono>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "wefft/array.hpp"
#include "wefft/context.hpp"
#include "wefft/layout.hpp"
#include "wefft/problem.hpp"

namespace wefft {

/// How the choices that the caller leaves open are made.
enum class Effort {
  estimate,  ///< Heuristics make them.
  saved,     ///< A saved tuning for this problem and machine makes them, or else heuristics do.
  tune,      ///< wefft times candidates now and saves the winner, unless a search as thorough is saved.
};

/// How to compute a problem. No option changes the layouts' meaning or the result, beyond rounding.
struct PlanOptions {
  /// What computes the 1-D transforms: generated kernels or cuFFT.
  Engine engine = Engine::automatic;
  /// How data moves between ranks.
  Transport transport = Transport::automatic;
  /// The plan's scratch memory. By default, the plan allocates its own.
  std::optional<Workspace> workspace = {};
  /// Fixes some of the planner's choices. It is the JSON of `Plan::choices`, or any part of it.
  std::string choices = {};
  /// Whether the plan follows a saved tuning, and whether it may search for one.
  Effort effort = Effort::saved;
  /// About how long `Effort::tune` may search.
  std::chrono::duration<double> tuning_budget = std::chrono::seconds(20);
  /// The most bytes of workspace on each rank. wefft makes the fastest plan that fits; if none does, `Unsupported` says
  /// how much is needed. Without a limit, a large plan in place keeps to a quarter of a block where it can.
  std::optional<std::size_t> workspace_limit = {};
};

/// One rank's raw pointers and stream, for `Plan::execute`. The pointer to an empty block may be null. An array that is
/// not aligned to 16 bytes goes through a copy, which the first such call allocates. A halo's array is never copied.
struct Arguments {
  /// The array that is read: in the input layout going forward, in the output layout going backward.
  const void* source = nullptr;
  /// The array that is written. In an in-place plan it is `source`.
  void* target = nullptr;
  /// The CUDA stream that gets the rank's work. Null is the default stream.
  Stream stream = nullptr;
  /// A pipeline takes a pointer for each of `Plan::ports`, to the rank's array or to a parameter's value on the host.
  /// That value is a `double`, a `std::complex<double>`, a `std::int64_t` or the structure. Null takes the default.
  std::vector<const void*> ports = {};
};

namespace detail {

class PlanState;

/// The element type as far as C++ knows it: `void*` and foreign complex types go unchecked.
enum class ElementTag { unchecked, real32, real64, complex64, complex128 };

template <class T>
inline constexpr ElementTag element_tag = std::is_same_v<T, float>                  ? ElementTag::real32
                                          : std::is_same_v<T, double>               ? ElementTag::real64
                                          : std::is_same_v<T, std::complex<float>>  ? ElementTag::complex64
                                          : std::is_same_v<T, std::complex<double>> ? ElementTag::complex128
                                                                                    : ElementTag::unchecked;

/// An `Array` or a raw pointer, as `forward` and `backward` take either. `Void` is const for one that is only read.
template <class Void>
struct Operand {
  Operand(std::nullptr_t) : blocks{nullptr} {}
  template <class T>
  Operand(T* pointer) : tag(element_tag<std::remove_const_t<T>>), blocks{pointer} {}
  template <class T>
  Operand(Array<T>& array) : tag(element_tag<T>) {
    borrow(array, sizeof(T));
  }
  template <class T>
  Operand(const Array<T>& array) : tag(element_tag<T>) {
    borrow(array, sizeof(T));
  }

  ElementTag tag = ElementTag::unchecked;
  std::vector<Void*> blocks;
  std::vector<std::size_t> bytes;  // empty for a raw pointer, whose size is unknown

 private:
  template <class A>
  void borrow(A& array, std::size_t element_bytes) {
    for (int local = 0; local < array.local_ranks(); ++local) {
      blocks.push_back(array.data(local));
      bytes.push_back(array.size(local) * element_bytes);
    }
  }
};

struct BoundArray {
  Operand<const void> operand;
  bool is_writable = false;
  bool is_vector = false;
};

}  // namespace detail

/// Gives a value or an array to a port, for one call of `Plan::run`. Write it in braces, as in `{"dt", 0.01}`. A number
/// or a struct is copied, and an array is borrowed.
class Binding {
 public:
  /// Binds a number or a plain struct to a parameter.
  template <class T>
  Binding(std::string name, const T& value) : name_(std::move(name)) {
    static_assert(std::is_trivially_copyable_v<T>, "bind a number, a plain struct, an Array or a device's pointer");
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value_ = static_cast<std::int64_t>(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      value_ = static_cast<double>(value);
    } else if constexpr (detail::element_tag<T> != detail::ElementTag::unchecked) {
      value_ = std::complex<double>(value);
    } else {
      const auto bytes = std::as_bytes(std::span(&value, 1));
      value_ = std::vector(bytes.begin(), bytes.end());
    }
  }
  /// Binds a struct of which only the bytes are known.
  Binding(std::string name, std::span<const std::byte> bytes)
      : name_(std::move(name)), value_(std::vector(bytes.begin(), bytes.end())) {}
  /// Binds an array by its address on the device, where the process has one rank.
  template <class T>
  Binding(std::string name, T* pointer)
      : name_(std::move(name)), value_(detail::BoundArray{pointer, !std::is_const_v<T>}) {}
  /// Binds no array, for a rank whose block is empty.
  Binding(std::string name, std::nullptr_t) : name_(std::move(name)), value_(detail::BoundArray{nullptr, true}) {}
  /// Binds an array that the pipeline may read and write.
  template <class T>
  Binding(std::string name, Array<T>& array) : name_(std::move(name)), value_(detail::BoundArray{array, true}) {}
  /// Binds an array that the pipeline only reads.
  template <class T>
  Binding(std::string name, const Array<T>& array) : name_(std::move(name)), value_(detail::BoundArray{array, false}) {}
  /// Binds a vector that the pipeline may read and write. Only a `HostPlan` takes vectors.
  template <class T, class Allocator>
  Binding(std::string name, std::vector<T, Allocator>& vector) : name_(std::move(name)), value_(borrow(vector)) {}
  /// Binds a vector that the pipeline only reads. Only a `HostPlan` takes vectors.
  template <class T, class Allocator>
  Binding(std::string name, const std::vector<T, Allocator>& vector) : name_(std::move(name)), value_(borrow(vector)) {}

  /// The name of the port.
  const std::string& name() const { return name_; }

 private:
  friend struct detail::Access;

  template <class Vector>
  static detail::BoundArray borrow(Vector& vector) {
    detail::BoundArray array{vector.data(), !std::is_const_v<Vector>, true};
    array.operand.bytes = {std::span(vector).size_bytes()};
    return array;
  }

  std::string name_;
  std::variant<std::int64_t, double, std::complex<double>, std::vector<std::byte>, detail::BoundArray> value_;
};

/// A problem that is compiled for a context, and can be run many times. It can be moved, but not copied. It keeps its
/// context and workspace alive, and borrows arrays until the stream has passed the call.
class WEFFT_API Plan {
 public:
  /// Plans and compiles both directions. Collective: all ranks get the same plan, or the same error.
  Plan(const Context& context, const Problem& problem, const PlanOptions& options = {});
  /// Takes over another plan.
  Plan(Plan&& other) noexcept;
  /// Lets go of this plan, and takes over another.
  Plan& operator=(Plan&& other) noexcept;
  /// Frees the plan, once no captured graph uses it any more.
  ~Plan();

  /// Loads a file from `compile_plan` or `wefft compile`, which only the first rank reads. Collective. It compiles
  /// nothing, unless this wefft's kernels differ from the file's.
  static Plan load(const Context& context, const std::filesystem::path& file,
                   const std::optional<Workspace>& workspace = {});
  /// Loads such a file's bytes, as `wefft_add_plan` embeds them.
  static Plan load(const Context& context, std::span<const std::byte> bytes,
                   const std::optional<Workspace>& workspace = {});

  /// Returns the size of the `Workspace` that a plan with these arguments needs, cuFFT's work area included.
  /// Collective. With an automatic transport, that size also suffices for a workspace in your own memory, although
  /// other processes cannot store into it.
  static std::size_t workspace_bytes_for(const Context& context, const Problem& problem,
                                         const PlanOptions& options = {});

  /// Transforms `input` into `output`. Collective. It enqueues one graph launch on `stream`, and returns without
  /// waiting for it. An in-place plan takes the same array twice.
  void forward(const detail::Operand<const void>& input, const detail::Operand<void>& output, Stream stream = nullptr);
  /// Transforms the spectrum `output` back into `input`, and enqueues its work as `forward` does. Collective.
  void backward(const detail::Operand<const void>& output, const detail::Operand<void>& input, Stream stream = nullptr);

  /// Runs a pipeline, and enqueues its work as `forward` does. Collective. `bindings` gives each port its value or
  /// array; changing them between calls needs no compilation or capture. A side without fields may be null.
  void run(const detail::Operand<const void>& input, const detail::Operand<void>& output,
           const std::vector<Binding>& bindings = {}, Stream stream = nullptr);

  /// Runs any plan on raw pointers, with one entry for each rank of this process. A pipeline runs only forward.
  void execute(Direction direction, std::span<const Arguments> arguments);

  /// Starts a halo exchange, so that your work on the stream before `finish` overlaps the transfer. Collective. Going
  /// forward, that work must not touch the ghost cells or write the cells that they copy. Going backward it must not
  /// write the ghost cells.
  void start(Direction direction, const detail::Operand<void>& array, Stream stream = nullptr);
  /// Makes `stream` wait for the halo exchange that `start` began. Collective.
  void finish(Stream stream = nullptr);
  /// Starts a halo exchange on raw pointers and streams, with one entry for each rank of this process. Collective.
  void start(Direction direction, std::span<const Arguments> arguments);
  /// Finishes a halo exchange, with one stream for each rank of this process. Collective.
  void finish(std::span<const Stream> streams);

  /// Says which part of the input a rank holds, and where each point lies in its block. `rank` is any rank of the
  /// context, and by default this process's first. A pipeline's input is what its first stage reads.
  Layout input_layout(std::optional<int> rank = {}) const;
  /// Describes a rank's part of the output, as `input_layout` does for the input. A pipeline's output is what its last
  /// stage writes.
  Layout output_layout(std::optional<int> rank = {}) const;

  /// Allocates an uninitialised input. `T` must be the layout's element type, such as `double` for r2c in f64. In an
  /// in-place plan the array has room for the output too.
  template <class T>
  Array<T> make_input() const {
    return Array<T>(allocate(Direction::forward, detail::element_tag<T>));
  }
  /// Allocates an uninitialised output. `T` must be the layout's element type, such as `std::complex<double>` for r2c
  /// in f64. In an in-place plan the array has room for the input too.
  template <class T>
  Array<T> make_output() const {
    return Array<T>(allocate(Direction::backward, detail::element_tag<T>));
  }

  /// Returns the ports that a call of the pipeline binds, in the order in which its operators name them.
  std::vector<Port> ports() const;
  /// Describes a rank's array for a port. A table has one axis, and its `count` as the batch. A reduction or a device
  /// value has the problem's batch, and one axis that holds its `count` values, each with `length` entries if it has a
  /// length.
  Layout layout(std::string_view port, std::optional<int> rank = {}) const;
  /// Allocates the array for a port.
  template <class T>
  Array<T> make_array(std::string_view port) const {
    return Array<T>(allocate(port, detail::element_tag<T>));
  }
  /// Allocates the array for a table, and copies `entries` to every rank.
  template <class T>
  Array<T> make_table(std::string_view port, const std::vector<T>& entries) const {
    Array<T> table = make_array<T>(port);
    for (int local = 0; local < table.local_ranks(); ++local) table.copy_from_host(entries, local);
    return table;
  }

  /// The problem that the plan computes.
  const Problem& problem() const;
  /// The plan's scratch memory, which you can give to other plans through `PlanOptions::workspace`.
  Workspace workspace() const;
  /// Returns everything that the planner chose, as JSON that `PlanOptions::choices` takes.
  std::string choices() const;
  /// Returns the steps of this process's first rank, as pseudocode for people to read.
  std::string describe(Direction direction = Direction::forward) const;

 private:
  friend struct detail::Access;
  explicit Plan(std::shared_ptr<detail::PlanState> state);
  /// Allocates the array that `direction` reads.
  detail::Blocks allocate(Direction direction, detail::ElementTag tag) const;
  detail::Blocks allocate(std::string_view port, detail::ElementTag tag) const;
  detail::PlanState& state() const;

  std::shared_ptr<detail::PlanState> state_;
};

}  // namespace wefft
