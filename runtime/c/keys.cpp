#include "runtime/c/keys.hpp"

#include <array>

namespace wefft::c {
namespace {

template <class Form>
const Form& as(const Answer& answer, std::string_view key) {
  if (const auto* form = std::get_if<Form>(&answer)) return *form;
  constexpr std::array kForms{"text", "one integer", "a list of integers"};
  fail<BadRequest>("'{}' is {}; ask for it as that", key, kForms[answer.index()]);
}

}  // namespace

void deliver(Answer answer, std::string_view key, const char** text) {
  thread_local Answer latest;
  const char*& place = required(text, "pointer for the result");
  as<std::string>(answer, key);
  latest = std::move(answer);
  place = std::get<std::string>(latest).c_str();
}

void deliver(const Answer& answer, std::string_view key, std::int64_t* value) {
  required(value, "pointer for the result") = as<std::int64_t>(answer, key);
}

void deliver(const Answer& answer, std::string_view key, std::int64_t capacity, std::int64_t* values) {
  const std::span<std::int64_t> room = list_of(capacity, values, "values");
  const auto& list = as<std::vector<std::int64_t>>(answer, key);
  if (list.size() > room.size()) {
    fail<BadRequest>("'{}' has {} integers, and there is room for {}", key, list.size(), capacity);
  }
  std::ranges::copy(list, room.begin());
}

}  // namespace wefft::c
