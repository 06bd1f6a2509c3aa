#include "codegen/kernel_launch.hpp"

#include <cctype>
#include <cstring>

#include "codegen/move_kernel.hpp"
#include "codegen/sweep_arguments.hpp"
#include "planner/base/match.hpp"
#include "planner/ir/operator_sweeps.hpp"

namespace wefft {

void Relocatable::append(const void* data, Index bytes) {
  const std::size_t start = words.size();
  words.resize(start + ceil_div(bytes, kWordBytes));
  if (bytes > 0) std::memcpy(&words[start], data, bytes);
}

ArgumentList::ArgumentList(Purpose purpose, Precision precision) : purpose_(purpose) {
  source_.line("struct KernelArguments {{");
  source_.line("using Real = {};", precision == f32 ? "float" : "double");
}

void ArgumentList::add(std::string_view declaration, Index words, const std::function<void(Relocatable&, int)>& fill) {
  source_.line("{};", declaration);
  const int first = count(launch.arguments.words);
  launch.arguments.words.resize(first + words);
  if (purpose_ == Purpose::launch) fill(launch.arguments, first);
}

void ArgumentList::add_integer(std::string_view name, Index value) {
  add(fmt::format("long long {}", name), 1, [&](Relocatable& arguments, int word) { arguments.words[word] = value; });
}

void ArgumentList::add_table(std::string_view pointee, std::string_view name,
                             const std::function<void(Relocatable&)>& fill) {
  add(fmt::format("{}* {}", pointee, name), 1, [&](Relocatable& arguments, int word) {
    constexpr Index kAlignmentWords = 16;
    std::vector<std::uint64_t>& tables = launch.tables.words;
    tables.resize(round_up(count(tables), kAlignmentWords));
    arguments.relocations.push_back({word});
    arguments.words[word] = tables.size() * kWordBytes;
    fill(launch.tables);
  });
}

void ArgumentList::add_zeroed_table(std::string_view pointee, std::string_view name, Index bytes) {
  add_table(pointee, name,
            [&](Relocatable& tables) { tables.words.resize(tables.words.size() + ceil_div(bytes, kWordBytes)); });
}

void ArgumentList::add_struct(std::string_view type, const std::function<void()>& add_members) {
  source_.line("struct {} {{", type);
  add_members();
  source_.line("}} {}{};", static_cast<char>(std::tolower(type.front())), type.substr(1));
}

std::string ArgumentList::source() && {
  source_.line("}};");
  source_.line("static_assert(sizeof(KernelArguments) == {});\n", launch.arguments.words.size() * kWordBytes);
  return source_.text();
}

KernelLaunch make_launch(const Step& step) {
  constexpr auto kLaunch = ArgumentList::Purpose::launch;
  return match(
      step.work,
      [](const KernelStep& kernel) {
        // A rank without points still has to write its share of a reduction.
        const auto* apply = find_node<Apply>(kernel.sweeps[0].body);
        const bool has_work = volume(kernel.sweeps[0].box) > 0 || (apply != nullptr && Reductions(*apply).any());
        return has_work ? arguments_of(kernel, shape_of(kernel), kLaunch).launch : KernelLaunch{};
      },
      [](const MoveStep& kernel) {
        return kernel.moves.empty() ? KernelLaunch{} : arguments_of(kernel, kLaunch).launch;
      },
      [](const OneOf<LibraryStep, ExchangeStep, SignalStep, TransferStep, SliceStep> auto&) { return KernelLaunch{}; });
}

}  // namespace wefft
