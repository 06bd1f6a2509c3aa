#include "runtime/files/npy_header.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <filesystem>
#include <set>

#include "planner/base/fail.hpp"
#include "planner/problem/validate.hpp"

namespace wefft {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr Index kVersionEnd = kMagic.size() + 2;
constexpr Index kLongestHeader = 1 << 20;
constexpr std::size_t kLongestComment = 256;
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';
constexpr char kSwappedOrder = kNativeOrder == '<' ? '>' : '<';

[[noreturn]] void refuse_type(const File& file, std::string_view type, const std::optional<NpyType>& wanted) {
  if (wanted) {
    fail<BadRequest>("'{}' has {}, and the array is {}; convert the file with NumPy's astype", file.name(), type,
                     wanted->name());
  }
  fail<BadRequest>(
      "'{}' has {}; wefft reads float32, float64, complex64, complex128, integers and bool, so convert it with astype",
      file.name(), type);
}

// Names a type that wefft does not read, and adds words where NumPy's code for it is obscure.
std::string describe_type(std::string_view code) {
  std::string quoted = fmt::format("dtype {:?}", code.substr(0, 32));
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kWords{{{"f2", "float16"},
                                                                                 {"f16", "long double"},
                                                                                 {"c32", "complex long double"},
                                                                                 {"O", "Python objects"},
                                                                                 {"U", "text"},
                                                                                 {"S", "bytes"},
                                                                                 {"M8", "dates"},
                                                                                 {"m8", "durations"}}};
  for (const auto& [start, words] : kWords) {
    if (code.find(start) == 1) return fmt::format("{} ({})", quoted, words);
  }
  return quoted;
}

NpyType parse_type(const File& file, std::string_view code, const std::optional<NpyType>& wanted) {
  constexpr std::array<std::string_view, 12> kReadable{"f4", "f8", "c8", "c16", "i1", "i2",
                                                       "i4", "i8", "u1", "u2",  "u4", "u8"};
  const std::string_view type = code.substr(code.find_first_of("<>|=") == 0 ? 1 : 0);
  if (type == "b1") return {'b', 1};
  const bool is_wanted = wanted && type == fmt::format("{}{}", wanted->kind, wanted->bytes);
  if (!is_wanted && std::find(kReadable.begin(), kReadable.end(), type) == kReadable.end())
    refuse_type(file, describe_type(code), wanted);
  return {type.front(), std::stoi(std::string(type.substr(1))), code.front() == kSwappedOrder && type.front() != 'V'};
}

// Reads the Python literal {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }.
class DictionaryParser {
 public:
  DictionaryParser(const File& file, std::string_view text, const std::optional<NpyType>& wanted)
      : file_(file), rest_(text), wanted_(wanted) {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string_view> missing{"descr", "fortran_order", "shape"};
    items("{", "}", [&] {
      const std::string_view key = quoted();
      if (missing.erase(key) == 0) refuse("the keys descr, fortran_order and shape, once each");
      expect(":");
      if (key == "descr") {
        if (accept("[")) refuse_type(file_, "a structured dtype", wanted_);
        header.type = parse_type(file_, quoted(), wanted_);
      } else if (key == "shape") {
        items("(", ")", [&] { header.shape.push_back(length()); });
      } else {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
      }
    });
    if (!missing.empty()) refuse(fmt::format("the key {}", *missing.begin()));
    if (accept("# ")) {
      header.comment = rest_.substr(0, std::min(kLongestComment, rest_.find_first_of(" \r\n")));
      rest_.remove_prefix(header.comment.size());
    }
    // A file that was copied as text has gained bytes here, and its data has moved.
    if (rest_.find_first_not_of(" \n") != std::string_view::npos) refuse("only padding");
    return header;
  }

 private:
  template <class ReadItem>
  void items(std::string_view open, std::string_view close, const ReadItem& read_item) {
    expect(open);
    while (!accept(close)) {
      read_item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view quoted() {
    const char quote = accept("'") ? '\'' : '"';
    if (quote == '"') expect("\"");
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) refuse("a closing quote");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Index length() {
    Index value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || value < 0) refuse("an axis's length");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 wrote this suffix.
    return value;
  }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(' ')));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(token);
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    fail<BadRequest>("'{}' has a damaged header: expected {} at {:?}; save it again with numpy.save", file_.name(),
                     expected, rest_.substr(0, 20));
  }

  const File& file_;
  std::string_view rest_;
  std::optional<NpyType> wanted_;
};

std::string read_text(const File& file, Index offset, Index bytes) {
  if (offset + bytes > file.size()) {
    fail<BadRequest>("'{}' is truncated: it ends inside its header, after {} bytes; save or copy it again", file.name(),
                     file.size());
  }
  std::string text(bytes, '\0');
  file.read_at(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

void check_magic(const File& file) {
  const std::string start = read_text(file, 0, std::min<Index>(file.size(), kMagic.size()));
  if (start.empty()) fail<BadRequest>("'{}' is empty; save an array into it with numpy.save", file.name());
  if (start.starts_with("PK")) {
    fail<BadRequest>("'{}' is a .npz or zip archive; unzip it, or save one array with numpy.save", file.name());
  }
  if (!kMagic.starts_with(start)) {
    fail<BadRequest>("'{}' is not a .npy file: it starts with {:?}; write it with numpy.save", file.name(), start);
  }
}

void check_size(const File& file, const NpyHeader& header) {
  Index points = 1;
  for (Index length : header.shape) {
    if (length > 0 && points > kMostPoints / length) {
      fail<BadRequest>("'{}' has shape {}, which is over the limit of 2^48 points", file.name(),
                       as_tuple(header.shape));
    }
    points *= std::max<Index>(1, length);
  }
  if (file.size() < header.file_bytes()) {
    fail<BadRequest>("'{}' is truncated: it has {} bytes, and a {} array of shape {} needs {}; save or copy it again",
                     file.name(), file.size(), header.type.name(), as_tuple(header.shape), header.file_bytes());
  }
}

}  // namespace

Precision NpyType::precision() const { return (kind == 'f' && bytes == 4) || (kind == 'c' && bytes == 8) ? f32 : f64; }

std::string NpyType::name() const {
  if (kind == 'b') return "bool";
  if (kind == 'V') return fmt::format("V{}", bytes);
  const char* word = kind == 'f' ? "float" : kind == 'c' ? "complex" : kind == 'i' ? "int" : "uint";
  return fmt::format("{}{}", word, 8 * bytes);
}

File open_npy(const std::string& path) {
  std::error_code left_to_open;
  if (std::filesystem::is_other(path, left_to_open) || std::filesystem::is_directory(path, left_to_open)) {
    fail<BadRequest>("cannot read '{}': it is a folder, a pipe or a device; name an ordinary .npy file", path);
  }
  return File::for_reading(path);
}

NpyHeader read_npy_header(const File& file, const std::optional<NpyType>& wanted) {
  check_magic(file);
  const std::string version = read_text(file, kMagic.size(), 2);
  const int major = static_cast<unsigned char>(version[0]);
  if (major < 1 || major > 3) {
    fail<BadRequest>("'{}' has .npy format version {}; wefft reads versions 1 to 3", file.name(), major);
  }
  const std::string little_endian = read_text(file, kVersionEnd, major == 1 ? 2 : 4);
  Index length = 0;
  for (int digit = 0; digit < count(little_endian); ++digit) {
    length |= Index{static_cast<unsigned char>(little_endian[digit])} << (8 * digit);
  }
  const Index start = kVersionEnd + std::ssize(little_endian);
  NpyHeader header = DictionaryParser(file, read_text(file, start, std::min(length, kLongestHeader)), wanted).parse();
  header.data_offset = start + length;
  check_size(file, header);
  return header;
}

NpyHeader make_npy_header(NpyType type, const Extents& shape, const std::string& comment, bool is_fortran_order) {
  NpyHeader header{.type = type, .fortran_order = is_fortran_order, .shape = shape, .comment = comment};
  header.data_offset = std::ssize(to_bytes(header));
  return header;
}

std::string to_bytes(const NpyHeader& header) {
  constexpr Index kAlignment = 64;
  constexpr Index kPreamble = kVersionEnd + 2;
  const bool has_no_order = header.type.bytes == 1 || header.type.kind == 'V';
  const char order = has_no_order ? '|' : header.type.is_swapped ? kSwappedOrder : kNativeOrder;
  std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': {}, }}", order, header.type.kind,
                                 header.type.bytes, header.fortran_order ? "True" : "False", as_tuple(header.shape));
  if (!header.comment.empty()) text += " # " + header.comment;
  const Index length = round_up(kPreamble + std::ssize(text) + 1, kAlignment) - kPreamble;
  text.resize(length - 1, ' ');
  const std::string version_and_length{1, 0, static_cast<char>(length & 0xff), static_cast<char>(length >> 8)};
  return std::string(kMagic) + version_and_length + text + '\n';
}

Extents shape_in_file(const Layout& layout, bool has_batch_axis) {
  Extents shape = layout.global_shape();
  if (has_batch_axis || layout.batch() != 1) shape.insert(shape.begin(), layout.batch());
  return shape;
}

std::string as_tuple(const Extents& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace wefft
