#include "runtime/tuning/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <nlohmann/json.hpp>

#include "build_config.hpp"

namespace wefft {

using Json = nlohmann::json;

Journal::Journal(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (json.at("wefft") != build::kVersion) return;
    std::map<std::string, Measurement> read;
    for (const auto& item : json.at("results").items()) {
      const Json& found = item.value();
      read[item.key()] = {found.at("ms"), found.at("kernel_ms"), found.at("failure")};
    }
    attempts = json.at("attempts").get<std::map<std::string, int>>();
    seconds = json.at("seconds");
    results = std::move(read);
  } catch (const Json::exception&) {
    attempts.clear();
  }
}

std::string Journal::text() const {
  Json json{{"wefft", build::kVersion}, {"seconds", seconds}, {"attempts", attempts}, {"results", Json::object()}};
  for (const auto& [name, found] : results) {
    json["results"][name] = {{"ms", found.ms}, {"kernel_ms", found.kernel_ms}, {"failure", found.failure}};
  }
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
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
