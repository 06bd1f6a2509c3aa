// The exceptions that wefft throws.
#pragma once

#include <stdexcept>

#define WEFFT_API __attribute__((visibility("default")))

namespace wefft {

/// The base of every wefft error. The message gives the value, the rule and the remedy.
class WEFFT_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request breaks a rule or a limit, on any machine.
class WEFFT_API BadRequest : public Error {
 public:
  using Error::Error;
};

/// The request is sound, but this build or machine cannot serve it.
class WEFFT_API Unsupported : public Error {
 public:
  using Error::Error;
};

/// A device, a link or a compiler failed, or memory ran out.
class WEFFT_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// A rank did not answer within the time-out, or MPI failed. The context has failed, and so does every later call.
class WEFFT_API LinkError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// A fault in wefft itself.
class WEFFT_API InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace wefft
