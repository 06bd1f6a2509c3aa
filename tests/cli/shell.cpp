#include "tests/cli/shell.hpp"

#include <fmt/ranges.h>
#include <sys/wait.h>

#include <cstdlib>
#include <cstring>

#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

std::string dictionary_for(const Field& field, std::string_view descr) {
  const std::string batch = field.batch == 1 ? "" : fmt::format("{}, ", field.batch);
  return fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}{}), }}", descr, batch,
                     fmt::join(field.shape, ", "), batch.empty() && field.shape.size() == 1 ? "," : "");
}

template <class Real>
long double scalar_at(std::string_view data, std::size_t index) {
  Real value = 0;
  std::memcpy(&value, &data[index * sizeof(Real)], sizeof(Real));
  return value;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\nstdout: " << outcome.out << "\nstderr: " << outcome.err;
}

testing::AssertionResult succeeds(const Outcome& outcome) {
  return testing::AssertionResult(outcome.status == 0) << outcome;
}

testing::AssertionResult fails(const Outcome& outcome, int status, std::initializer_list<std::string_view> phrases) {
  bool matches = outcome.status == status && occurrences(outcome.err, "wefft: ") == 1;
  for (std::string_view phrase : phrases) matches = matches && occurrences(outcome.err, phrase) > 0;
  return testing::AssertionResult(matches) << outcome;
}

int occurrences(std::string_view text, std::string_view phrase) {
  int found = 0;
  for (auto at = text.find(phrase); at != std::string_view::npos; at = text.find(phrase, at + 1)) ++found;
  return found;
}

std::string npy_bytes(std::string dictionary, std::string_view data, int version) {
  const std::size_t preamble = version == 1 ? 10 : 12;
  while ((preamble + dictionary.size() + 1) % 64 != 0) dictionary += ' ';
  dictionary += '\n';
  std::string bytes = std::string("\x93NUMPY") + static_cast<char>(version) + '\0';
  for (std::size_t length = dictionary.size(); bytes.size() < preamble; length >>= 8)
    bytes += static_cast<char>(length);
  return bytes.append(dictionary).append(data);
}

Outcome ShellTest::shell(const std::string& command) const {
  // Paths travel in variables, so they need no quoting.
  const ScopedVariable folder("FOLDER", folder_.path());
  const ScopedVariable streams("STREAMS", streams_.path());
  const ScopedVariable programs("PROGRAMS", fmt::format("{}:{}", WEFFT_PROGRAM_DIR, WEFFT_LAUNCHER_DIR));
  const std::string script =
      fmt::format(R"(cd "$FOLDER" && PATH="$PROGRAMS:$PATH" && ({}) >"$STREAMS/out" 2>"$STREAMS/err")", command);
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(streams_.path() / "out"),
          read_file(streams_.path() / "err")};
}

std::set<std::string> ShellTest::files() const {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_.path())) {
    names.insert(entry.path().lexically_relative(folder_.path()));
  }
  return names;
}

void ShellTest::save(const std::string& name, const Field& field, bool is_complex) const {
  std::vector<double> scalars;
  for (const Exact& value : field.values) {
    scalars.push_back(static_cast<double>(value.real()));
    if (is_complex) scalars.push_back(static_cast<double>(value.imag()));
  }
  const std::string_view data(reinterpret_cast<const char*>(scalars.data()), scalars.size() * sizeof(double));
  write(name, npy_bytes(dictionary_for(field, is_complex ? "<c16" : "<f8"), data));
}

testing::AssertionResult ShellTest::holds(const std::string& name, const Field& field, const std::string& descr) const {
  const std::string bytes = read(name);
  const std::size_t mark = bytes.find(" # wefft-modes-");
  const std::string comment =
      mark == std::string::npos ? "" : bytes.substr(mark, bytes.find_first_of(" \n", mark + 3) - mark);
  const std::string header = npy_bytes(dictionary_for(field, descr) + comment, "");
  if (!bytes.starts_with(header) || bytes.size() != header.size() + field.values.size() * std::stoi(descr.substr(2))) {
    return testing::AssertionFailure() << "it has " << bytes.size() << " bytes, from "
                                       << bytes.substr(0, header.size());
  }
  const std::string_view data = std::string_view(bytes).substr(header.size());
  const bool is_single = descr == "<f4" || descr == "<c8";
  const auto scalar = is_single ? scalar_at<float> : scalar_at<double>;
  long double error = 0;
  long double norm = 0;
  for (std::size_t i = 0; i < field.values.size(); ++i) {
    const Exact found = descr[1] == 'c' ? Exact(scalar(data, 2 * i), scalar(data, 2 * i + 1)) : scalar(data, i);
    error += std::norm(found - field.values[i]);
    norm += std::norm(field.values[i]);
  }
  const long double relative = std::sqrt(error / norm);
  return testing::AssertionResult(relative <= (is_single ? 2e-6 : 5e-15)) << "the relative error is " << relative;
}

}  // namespace wefft::test
