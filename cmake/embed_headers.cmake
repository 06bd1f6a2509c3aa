# Writes OUTPUT, a C++ file that holds each of NAMES (paths below ROOT, separated by commas) as a string.
string(REPLACE "," ";" names "${NAMES}")
set(entries "")
foreach(name IN LISTS names)
  file(READ "${ROOT}/${name}" text)
  string(APPEND entries "      {\"${name}\", R\"wefft_header(${text})wefft_header\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"codegen/embedded_headers.hpp\"

std::span<const wefft::EmbeddedHeader> wefft::embedded_headers() {
  static constexpr EmbeddedHeader kHeaders[] = {
${entries}  };
  return kHeaders;
}
")
