#include "runtime/tuning/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <nlohmann/json.hpp>

#include "build_config.hpp"

namespace wefft {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, ms, kernel_ms, failure)

Journal::Journal(std::string_view text) {
  try {
    const nlohmann::json json = nlohmann::json::parse(text);
    if (json.at("wefft") != build::kVersion) return;
    json.at("attempts").get_to(attempts);
    json.at("results").get_to(results);
    json.at("seconds").get_to(seconds);
  } catch (const nlohmann::json::exception&) {
    attempts.clear();
    results.clear();
  }
}

std::string Journal::text() const {
  const nlohmann::json json{
      {"wefft", build::kVersion}, {"seconds", seconds}, {"attempts", attempts}, {"results", results}};
  return json.dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

JournalLock::JournalLock(const std::filesystem::path& journal) : journal_(journal) {
  if (journal.empty()) return;
  descriptor_ = open((journal.string() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  // A file system without locks still gets a journal.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) journal_.clear();
}

JournalLock::~JournalLock() {
  if (!journal_.empty()) unlink((journal_.string() + ".lock").c_str());
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace wefft
