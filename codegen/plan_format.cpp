// A plan file's bytes. Every version keeps this envelope, with its numbers little-endian:
//
//   "WEFFTPLN" | version: 4 bytes | header size: 4 | file size: 8 | header: JSON | cubins | checksum: 32 hex digits
//
// The checksum is the `digest` of all that comes before it.
#include <fstream>

#include "codegen/files.hpp"
#include "codegen/kernel_cache.hpp"
#include "codegen/plan_file.hpp"
#include "planner/base/json_text.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/json_node.hpp"
#include "planner/problem/problem_json.hpp"

namespace wefft {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kMagic = "WEFFTPLN";
constexpr int kPlanFormatVersion = 2;
constexpr std::size_t kVersionAt = 8;
constexpr std::size_t kHeaderSizeAt = 12;
constexpr std::size_t kFileSizeAt = 16;
constexpr std::size_t kHeaderAt = 24;
constexpr std::size_t kChecksumBytes = 32;
constexpr std::uint64_t kMostPlanBytes = std::uint64_t{1} << 30;

void append_number(std::string& bytes, std::uint64_t number, int width) {
  for (int index = 0; index < width; ++index) bytes += static_cast<char>(number >> 8 * index);
}

std::uint64_t number_at(std::string_view bytes, std::size_t begin, std::size_t end) {
  std::uint64_t number = 0;
  while (end > begin) number = number << 8 | static_cast<unsigned char>(bytes[--end]);
  return number;
}

[[noreturn]] void refuse_as_damaged(std::string_view name, std::string_view sign) {
  fail<BadRequest>("{} is damaged: {}. Copy it again as a binary file, or run 'wefft compile' again", name, sign);
}

// The size of the whole file, as its first bytes state it.
std::uint64_t stated_size(std::string_view start, std::string_view name) {
  if (start.empty()) fail<BadRequest>("{} is empty; 'wefft compile' writes plan files", name);
  if (!kMagic.starts_with(start.substr(0, kMagic.size()))) {
    fail<BadRequest>("{} is not a wefft plan; 'wefft compile' writes plan files", name);
  }
  if (start.size() < kHeaderAt) refuse_as_damaged(name, "it is cut short");
  const std::uint64_t size = number_at(start, kFileSizeAt, kHeaderAt);
  if (size < kHeaderAt + kChecksumBytes || size > kMostPlanBytes) {
    refuse_as_damaged(name, fmt::format("it claims {} bytes, and the limit is 1 GiB", size));
  }
  return size;
}

Json member_of(const JsonNode& node, const char* key) {
  node.expect(node.json.is_object() && node.json.contains(key), fmt::format("an object with the key '{}'", key));
  return node.json[key];
}

// The JSON library would cast any other number, or a truth value, without a word.
int integer_of(const Json& object, const char* key) { return JsonNode{object.at(key), key}.integer(); }

// Another wefft's choices may have keys that this one lacks. Those that decide the layouts and links still serve.
Choices read_choices(const Json& choices) {
  try {
    return parse_choices(choices.dump());
  } catch (const BadRequest&) {
    return parse_choices(Json{{"grid", choices.at("grid")}, {"transport", choices.at("transport")}}.dump());
  }
}

void read_header(PlanFile& file, const Json& header, std::string_view cubins) {
  const JsonNode root{header, "header"};
  file.writer = member_of(root, "wefft").get<std::string>();
  file.problem = parse_problem(member_of(root, "problem").dump(), "its problem");
  file.machine = member_of(root, "machine").dump();
  file.fixed = read_choices(member_of(root, "fixed"));
  for (const Json& target : member_of(root, "targets")) {
    const JsonNode context{target.at("context"), "context"};
    context.expect(context.json == "local" || context.json == "mpi", "local or mpi");
    file.targets.push_back({integer_of(target, "arch"), context.json == "local", read_choices(target.at("choices"))});
  }
  root.expect(!file.targets.empty() && parse_machine(file.machine).ranks, "a header with targets and ranks");
  for (const Json& kernel : member_of(root, "kernels")) {
    const std::size_t size = integer_of(kernel, "bytes");
    root.expect(size <= cubins.size(), "a header whose kernels are all there");
    file.kernels.push_back({integer_of(kernel, "arch"), kernel.at("name").get<std::string>(),
                            kernel.at("source").get<std::string>(),
                            std::make_shared<const std::string>(cubins.substr(0, size))});
    cubins.remove_prefix(size);
  }
}

// In version 1, a decomposition beside the input's own boxes only chose the grid. Now it would move the output's boxes.
void migrate_from_version_1(PlanFile& file) {
  if (file.problem.input.blocks.empty() || file.problem.decomposition.scheme == Scheme::automatic) return;
  file.problem.decomposition = {};
  file.fixed.grid = file.targets.front().choices.grid;
}

}  // namespace

std::string plan_file_name(const std::filesystem::path& path) {
  return fmt::format("the plan file '{}'", path.string());
}

std::string to_bytes(const PlanFile& file) {
  Json header{{"wefft", file.writer},
              {"problem", Json::parse(to_json(file.problem))},
              {"machine", Json::parse(file.machine)},
              {"fixed", Json::parse(to_json(file.fixed))},
              {"targets", Json::array()},
              {"kernels", Json::array()}};
  for (const PlanFile::Target& target : file.targets) {
    header["targets"].push_back({{"arch", target.arch},
                                 {"context", target.is_local ? "local" : "mpi"},
                                 {"choices", Json::parse(to_json(target.choices))}});
  }
  std::string cubins;
  for (const PlanFile::Kernel& kernel : file.kernels) {
    header["kernels"].push_back(
        {{"arch", kernel.arch}, {"name", kernel.name}, {"source", kernel.key}, {"bytes", kernel.cubin->size()}});
    cubins += *kernel.cubin;
  }
  const std::string text = header.dump();
  std::string bytes(kMagic);
  append_number(bytes, kPlanFormatVersion, kHeaderSizeAt - kVersionAt);
  append_number(bytes, text.size(), kFileSizeAt - kHeaderSizeAt);
  append_number(bytes, kHeaderAt + text.size() + cubins.size() + kChecksumBytes, kHeaderAt - kFileSizeAt);
  bytes += text;
  bytes += cubins;
  return bytes + digest(bytes);
}

PlanFile parse_plan_file(std::string_view bytes, std::string_view name) {
  const std::uint64_t size = stated_size(bytes, name);
  if (bytes.size() < size)
    refuse_as_damaged(name, fmt::format("it is cut short, at {} of {} bytes", bytes.size(), size));
  if (bytes.size() > size) refuse_as_damaged(name, fmt::format("it goes on after its {} bytes", size));
  std::string_view body = bytes.substr(0, size - kChecksumBytes);
  if (digest(body) != bytes.substr(body.size())) refuse_as_damaged(name, "its checksum does not match");

  PlanFile file;
  const std::uint64_t version = number_at(bytes, kVersionAt, kHeaderSizeAt);
  if (version < 1 || version > kPlanFormatVersion) {
    fail<Unsupported>(
        "{} has format version {}, and this wefft knows 1 to {}; update wefft, or run 'wefft compile' again", name,
        version, kPlanFormatVersion);
  }
  file.format_version = static_cast<int>(version);
  body.remove_prefix(kHeaderAt);
  const std::string_view header = body.substr(0, number_at(bytes, kHeaderSizeAt, kFileSizeAt));
  try {
    read_header(file, parse_json(header, "its header"), body.substr(header.size()));
  } catch (const Json::exception& error) {
    refuse_as_damaged(name, error.what());
  } catch (const BadRequest& error) {
    fail<BadRequest>("{} cannot be read, perhaps because a later wefft wrote it: {}", name, error.what());
  }
  if (version == 1) migrate_from_version_1(file);
  return file;
}

std::string read_plan_bytes(const std::filesystem::path& path) {
  const std::string name = plan_file_name(path);
  std::ifstream stream(path, std::ios::binary);
  std::string bytes;
  read_up_to(stream, kHeaderAt, bytes, name);
  read_up_to(stream, stated_size(bytes, name) + 1, bytes, name);  // one byte more shows whether the file goes on
  return bytes;
}

}  // namespace wefft
