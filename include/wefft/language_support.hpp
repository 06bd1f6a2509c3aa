// What the binding of a language with its own arrays, streams and checks needs. Not part of the public interface.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "wefft/plan.hpp"

namespace wefft::detail {

/// Makes wefft look for NVRTC, cuFFT and NCCL in these folders before the loader's path. Call it before all else.
WEFFT_API void prefer_libraries_in(const std::vector<std::filesystem::path>& folders);

/// All processes call this before a collective call, which `call` names as in "makes a plan". If any has a `reason` to
/// refuse that call, all throw `BadRequest` with the lowest rank's reason.
WEFFT_API void share_refusal(const Context& context, const std::string& call, const std::string& reason);

/// Takes the place of a plan's call, or of a halo's start, and fails for `reason` as a call with a bad argument does.
WEFFT_API void refuse_call(Plan& plan, Direction direction, bool is_start, const std::string& reason);

/// From now on, the plans and host plans of this local context compile and load a direction at its first call. That
/// call takes as long as planning does, and cannot be captured. Tiny arrays get kernels that compile quickly.
WEFFT_API void compile_sparingly(const Context& context);

/// Returns the id of the graph capture that a stream of `gpu` is in, or 0 if it is in none.
WEFFT_API std::uint64_t capture_of(int gpu, Stream stream);

/// Makes later work on `waiting` wait for the work that is now on `signalling`, a stream of `gpu`.
WEFFT_API void order_streams(int gpu, Stream waiting, Stream signalling);

/// Returns this thread's spare stream on `gpu`. No work runs on it, so a library can make it wait for an array.
WEFFT_API Stream idle_stream(int gpu);

using IsOver = std::function<bool()>;

/// Returns a test, for any thread, of whether the work that is now on the stream is over. Work that is captured is over
/// when no graph can replay it any more.
WEFFT_API IsOver mark_stream(int gpu, Stream stream);

}  // namespace wefft::detail
