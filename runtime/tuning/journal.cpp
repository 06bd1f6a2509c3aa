#include "runtime/tuning/journal.hpp"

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

}  // namespace wefft
