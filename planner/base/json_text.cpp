#include "planner/base/json_text.hpp"

#include <set>
#include <string>
#include <vector>

#include "planner/base/fail.hpp"

namespace wefft {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMostLevels = 32;
// Messages quote the text, which may be megabytes long.
constexpr std::size_t kLongestQuote = 300;

// Reads the text without building it, so that refusing costs no memory.
class Inspector : public Json::json_sax_t {
 public:
  explicit Inspector(std::string_view what) : what_(what) {}

  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(std::string& name) override {
    if (!keys_by_level_.back().insert(name).second) {
      fail<BadRequest>("{} has the key '{}' twice; keep one", what_, name.substr(0, kLongestQuote));
    }
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view message = error.what();  // "[json.exception.parse_error.101] parse error at line ..."
    fail<BadRequest>("{} is not JSON in UTF-8: {}", what_, message.substr(message.find(' ') + 1, kLongestQuote));
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_unsigned(std::uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(Json::binary_t& /*value*/) override { return true; }

 private:
  bool enter() {
    if (keys_by_level_.size() == kMostLevels) {
      fail<BadRequest>("{} is nested more than {} levels deep, which is the limit for JSON", what_, kMostLevels);
    }
    keys_by_level_.emplace_back();
    return true;
  }

  bool leave() {
    keys_by_level_.pop_back();
    return true;
  }

  std::string_view what_;
  std::vector<std::set<std::string>> keys_by_level_;
};

}  // namespace

Json parse_json(std::string_view text, std::string_view what) {
  if (text.size() > kMostJsonBytes) {
    fail<BadRequest>("{} is larger than {} MiB, which is the limit for JSON", what, kMostJsonBytes >> 20);
  }
  Inspector inspector(what);
  Json::sax_parse(text, &inspector, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

}  // namespace wefft
