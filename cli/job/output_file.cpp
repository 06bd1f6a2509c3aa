#include "cli/job/output_file.hpp"

#include <unistd.h>

#include <csignal>

#include "cli/job/mapped_file.hpp"

namespace wefft::cli {
namespace {

void remove_and_end(int signal, siginfo_t* cause, void* /*context*/) {
  OutputFiles::remove_unfinished();
  if (signal == SIGBUS && cause->si_code == BUS_ADRERR) exit_if_in_mapped_file(cause->si_addr);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void remove_outputs_on_signals() {
  struct sigaction action {};
  action.sa_sigaction = remove_and_end;
  action.sa_flags = SA_SIGINFO;
  // These are the signals that terminals, schedulers and mapped files send.
  for (int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGPIPE, SIGBUS}) {
    struct sigaction earlier {};
    ::sigaction(signal, &action, &earlier);
    if (earlier.sa_handler == SIG_IGN) std::signal(signal, SIG_IGN);  // An ignored signal stays so, as under nohup.
  }
}

}  // namespace

void write_output(const std::string& path, std::string_view text) {
  const Job alone;
  OutputFiles files(alone);
  files.add(path, std::ssize(text), text);
  files.commit();
}

void require_writable_output(const std::string& path) { OutputFiles(Job()).add(path, 1); }

void OutputFiles::remove_unfinished() {
  for (const Output* output = latest; output != nullptr; output = output->earlier)
    ::unlink(output->file.temporary().c_str());
}

OutputFiles::~OutputFiles() {
  for (; !outputs_.empty(); outputs_.pop_front()) {
    ::unlink(outputs_.front().file.temporary().c_str());
    latest = outputs_.front().earlier;
  }
}

const File& OutputFiles::add(const std::string& path, Index bytes, std::string_view head) {
  const File* file = nullptr;
  job_.as_team([&](Team& team) {
    Output& output = outputs_.emplace_front(team, path, latest);
    latest = &output;
    remove_outputs_on_signals();
    file = &output.file.create_reserved(bytes, head);
  });
  return *file;
}

void OutputFiles::commit() {
  job_.as_team([&](Team& /*team*/) {
    for (const Output& output : outputs_) output.file.sync();
    for (const Output& output : outputs_) output.file.publish();
  });
}

}  // namespace wefft::cli
