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

void Given::refuse(std::string_view expected) const {
  constexpr std::array kForms{"text", "integers", "reals"};
  fail<BadRequest>("it takes {}, and was given {}", expected, kForms[value_.index()]);
}

std::string Given::text() const {
  if (!is_text()) refuse("text");
  return std::string(std::get<std::string_view>(value_));
}

std::span<const std::int64_t> Given::wide_integers() const {
  const auto* numbers = std::get_if<std::span<const std::int64_t>>(&value_);
  if (numbers == nullptr) refuse("integers");
  return *numbers;
}

std::vector<bool> Given::flags() const {
  std::vector<bool> flags;
  for (std::int64_t number : wide_integers()) {
    if (number != 0 && number != 1) fail<BadRequest>("it takes 0 or 1, and was given {}", number);
    flags.push_back(number == 1);
  }
  return flags;
}

std::vector<double> Given::reals() const {
  if (is_text()) refuse("numbers");
  if (const auto* numbers = std::get_if<std::span<const double>>(&value_)) return {numbers->begin(), numbers->end()};
  const std::span<const std::int64_t> whole = wide_integers();
  return {whole.begin(), whole.end()};
}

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
