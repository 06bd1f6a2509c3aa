#include "codegen/operator_scan.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <string_view>

#include "planner/base/fail.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/port_roles.hpp"

namespace wefft {
namespace {

struct Token {
  std::string_view text;
  int line = 0;
};

// Cuts the text into words and single signs, without comments and strings. `kLookAhead` empty tokens end the list.
constexpr int kLookAhead = 3;
std::vector<Token> tokens_of(std::string_view text) {
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  const auto through = [&](std::string_view end, std::size_t from) {
    return std::min(std::min(text.find(end, from), text.size()) + end.size(), text.size());
  };
  std::vector<Token> tokens;
  for (int line = 1; !text.empty();) {
    std::size_t size = text.starts_with("//")   ? through("\n", 2)
                       : text.starts_with("/*") ? through("*/", 2)
                       : text.starts_with('"')  ? through("\"", 1)
                                                : std::isspace(static_cast<unsigned char>(text.front())) != 0;
    if (size == 0) {
      size = std::max<std::size_t>(std::ranges::find_if_not(text, is_letter) - text.begin(), 1);
      tokens.push_back({text.substr(0, size), line});
    }
    line += static_cast<int>(std::ranges::count(text.substr(0, size), '\n'));
    text.remove_prefix(size);
  }
  tokens.resize(tokens.size() + kLookAhead);
  return tokens;
}

// The token after each `#name`.
std::vector<std::string> directives(const Operator& user, std::string_view name) {
  std::vector<std::string> found;
  for (const std::string* text : {&user.declarations, &user.body}) {
    const std::vector<Token> tokens = tokens_of(*text);
    for (auto token = tokens.begin(); token != tokens.end() - kLookAhead; ++token) {
      const bool starts_line = token == tokens.begin() || token[-1].line < token->line;
      if (starts_line && token->text == "#" && token[1].text == name) found.emplace_back(token[2].text);
    }
  }
  return found;
}

// Whether any indices and then an assignment follow. There must be `kLookAhead` tokens behind `end`.
bool is_assigned(std::vector<Token>::const_iterator next, std::vector<Token>::const_iterator end) {
  for (int depth = 0; next != end && (depth > 0 || next->text == "["); ++next)
    depth += next->text == "[" ? 1 : next->text == "]" ? -1 : 0;
  if (next->text == "+" || next->text == "-" || next->text == "*" || next->text == "/") ++next;
  return next->text == "=" && next[1].text != "=";
}

std::string remedy_for_writing(const Port& port) {
  if (port.role == Role::field || port.role == Role::batch_field) return "it is read-only, so give it the role state";
  if (port.role == Role::max) return fmt::format("call {}.raise(value), which keeps a NaN", port.name);
  if (port.role == Role::min) return fmt::format("call {}.lower(value), which keeps a NaN", port.name);
  return {};
}

struct Length {
  int entries;
  /// What the user would change to get another length, for the message.
  const char* key;
};

std::map<std::string, Length> arrays_of(const Operator& user, int axes) {
  std::map<std::string, Length> arrays;
  for (const char* name : {"at.index", "at.shape", "at.k"}) arrays[name] = {axes, "the problem's shape"};
  for (const Port& port : user.ports) {
    if (port.count > 1 && !has_bins(port)) arrays[port.name] = {port.count, "the port's count"};
  }
  if (user.line_axis) {
    arrays["lines"] = {std::max(user.inputs, user.outputs), "the operator's inputs or outputs"};
  } else {
    arrays["in"] = {user.inputs, "the operator's inputs"};
    arrays["out"] = {user.outputs, "the operator's outputs"};
  }
  return arrays;
}

void check_indices(const Operator& user, int axes) {
  const std::map<std::string, Length> arrays = arrays_of(user, axes);
  const std::vector<Token> tokens = tokens_of(user.body);
  std::string name;
  for (auto token = tokens.begin(); token != tokens.end() - kLookAhead; ++token) {
    if (token->text != "." && !name.ends_with('.')) name.clear();
    name += token->text;
    const auto array = arrays.find(name);
    if (array == arrays.end() || token[1].text != "[" || token[3].text != "]") continue;
    int index = -1;
    std::from_chars(token[2].text.begin(), token[2].text.end(), index);
    if (const auto [entries, key] = array->second; index >= entries) {
      fail<BadRequest>("line {} of the operator '{}' has {}[{}], and that array's size is {}; change the index, or {}",
                       token->line, user.name, name, index, entries, key);
    }
  }
}

}  // namespace

void check_text(const Operator& user, int axes) {
  if (!directives(user, "include").empty()) {
    fail<BadRequest>(
        "the operator '{}' has an #include; leave it out, since kernels have no files and operators see <array>, "
        "<cmath> and <complex> already",
        user.name);
  }
  check_indices(user, axes);
}

std::string advice_on_writes(const Operator& user) {
  const std::vector<Token> tokens = tokens_of(user.body);
  std::string advice;
  for (auto token = tokens.begin(); token != tokens.end() - kLookAhead; ++token) {
    const auto port = std::ranges::find(user.ports, token->text, &Port::name);
    if (port == user.ports.end() || !is_assigned(token + 1, tokens.end() - kLookAhead)) continue;
    if (const std::string remedy = remedy_for_writing(*port); !remedy.empty())
      advice += fmt::format("{}({}): the {} '{}' cannot be written so; {}\n", user.name, token->line,
                            name_of(port->role), port->name, remedy);
  }
  return advice;
}

std::vector<std::string> macros_of(const Operator& user) { return directives(user, "define"); }

}  // namespace wefft
