#include "runtime/c/boundary.hpp"

#include <new>
#include <string>

#include "build_config.hpp"

namespace wefft::c {
namespace {

thread_local std::string last_text;
thread_local const char* last_error = "";

wefft_status record(wefft_status status, const char* function, const char* text) noexcept {
  try {
    last_text = function != nullptr ? fmt::format("{}: {}", function, text) : std::string(text);
    last_error = last_text.c_str();
  } catch (const std::bad_alloc&) {
    last_error = "there is no memory left for the message";
  }
  return status;
}

}  // namespace

wefft_status status_of_exception(const char* function) noexcept {
  constexpr const char* kNoMemory = "the host's memory ran out";
  try {
    throw;
  } catch (const BadRequest& error) {
    return record(WEFFT_BAD_REQUEST, function, error.what());
  } catch (const Unsupported& error) {
    return record(WEFFT_UNSUPPORTED, function, error.what());
  } catch (const LinkError& error) {
    return record(WEFFT_LINK_ERROR, function, error.what());
  } catch (const DeviceError& error) {
    return record(WEFFT_DEVICE_ERROR, function, error.what());
  } catch (const Stopped& error) {
    return record(WEFFT_STOPPED, function, error.what());
  } catch (const std::bad_alloc&) {
    return record(WEFFT_DEVICE_ERROR, function, kNoMemory);
  } catch (const std::length_error&) {
    return record(WEFFT_DEVICE_ERROR, function, kNoMemory);
  } catch (const std::exception& error) {
    return record(WEFFT_INTERNAL_ERROR, function, error.what());
  } catch (...) {
    return record(WEFFT_INTERNAL_ERROR, function, "an exception of an unknown type was thrown");
  }
}

Direction direction_of(wefft_direction direction) {
  if (direction != WEFFT_FORWARD && direction != WEFFT_BACKWARD) {
    fail<BadRequest>("the direction is {}; give WEFFT_FORWARD or WEFFT_BACKWARD", direction);
  }
  return direction == WEFFT_FORWARD ? Direction::forward : Direction::backward;
}

}  // namespace wefft::c

const char* wefft_last_error() { return wefft::c::last_error; }

wefft_status wefft_set_last_error(wefft_status status, const char* text) {
  return wefft::c::record(status, nullptr, text != nullptr ? text : "");
}

const char* wefft_version() { return wefft::build::kVersion; }
