// Lets a process that has failed keep step with the others, until they can all be told.
#pragma once

#include <exception>
#include <functional>

#include "runtime/team/team.hpp"

namespace wefft {

class FirstError {
 public:
  /// Runs `work` unless something has failed, and keeps its error. A `LinkError` passes, since nobody can be told.
  void attempt(const std::function<void()>& work) {
    try {
      if (!error_) work();
    } catch (const LinkError&) {
      throw;
    } catch (const std::exception&) {
      error_ = std::current_exception();
    }
  }

  /// If any process has an error, all throw the same one. Collective.
  void share(Team& team) const {
    team.together([&] {
      if (error_) std::rethrow_exception(error_);
    });
  }

 private:
  std::exception_ptr error_;
};

}  // namespace wefft
