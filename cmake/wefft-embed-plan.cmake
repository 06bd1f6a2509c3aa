# A script of wefft_add_plan. Writes SOURCE, in which the function NAME returns the bytes of the file PLAN.

file(READ "${PLAN}" bytes HEX)
string(REPEAT "." 64 line)
string(REGEX REPLACE "(${line})" "\\1\n" bytes "${bytes}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
file(WRITE "${SOURCE}" "// Written by wefft_add_plan.
#include \"${NAME}.hpp\"

std::span<const std::byte> ${NAME}() {
  static const unsigned char bytes[] = {
${bytes}};
  return std::as_bytes(std::span(bytes));
}
")
