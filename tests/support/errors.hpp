// Assertions on wefft's exceptions.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>

#include "wefft/error.hpp"

namespace wefft::test {

/// Whether `action` throws an `Expected` whose message has each of `phrases`.
template <class Expected, class Action>
testing::AssertionResult throws(const Action& action, std::initializer_list<std::string_view> phrases = {}) {
  try {
    action();
  } catch (const Error& error) {
    if (dynamic_cast<const Expected*>(&error) == nullptr) {
      return testing::AssertionFailure() << "it throws another type of error: " << error.what();
    }
    for (std::string_view phrase : phrases) {
      if (std::string_view(error.what()).find(phrase) == std::string_view::npos) {
        return testing::AssertionFailure() << "'" << phrase << "' is not in: " << error.what();
      }
    }
    return testing::AssertionSuccess() << "it throws: " << error.what();
  }
  return testing::AssertionFailure() << "it throws nothing";
}

}  // namespace wefft::test
