#include "cli/reports/plan_contents.hpp"

#include <nlohmann/json.hpp>

#include <set>

#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/problem_json.hpp"

namespace wefft::cli {
namespace {

// Compares the kernels in the file with those that this version of wefft generates for its plans.
struct KernelNeeds {
  explicit KernelNeeds(const PlanFile& file) {
    for (const PlanFile::Target& target : file.targets) {
      missing.push_back(0);
      for (const KernelSource& source : generate_kernels(file.plan(target, file.machine_of(target)))) {
        const auto cubin = file.cubin_for(source, target.arch);
        used.insert(cubin);
        if (cubin == nullptr) ++missing.back();
      }
    }
  }

  bool are_met() const { return !used.contains(nullptr); }

  /// The number of kernels that the file lacks, for each target.
  std::vector<int> missing;
  /// The cubins that the plans use, and null if one is missing.
  std::set<std::shared_ptr<const std::string>> used;
};

const char* kind_of_context(const PlanFile::Target& target) { return target.is_local ? "local" : "mpi"; }

}  // namespace

std::string contents_as_text(const PlanFile& file) {
  const KernelNeeds needs(file);
  std::string text =
      fmt::format("plan file: format version {}, written by wefft {}\n", file.format_version, file.writer);
  text += fmt::format("problem:   {}\nmade for:  {}\ntargets:\n", summary(file.problem), file.made_for());
  for (int index = 0; index < count(file.targets); ++index) {
    const PlanFile::Target& target = file.targets[index];
    const int missing = needs.missing[index];
    text += fmt::format("  sm_{:<4} {:<5} context, grid {}, transport {}{}\n", target.arch, kind_of_context(target),
                        shape_text(target.choices.grid), name_of(target.choices.transport),
                        missing == 0 ? "" : fmt::format("; {} to compile", missing));
  }
  text += file.kernels.empty() ? "kernels:   none\n" : "kernels:\n";
  for (const PlanFile::Kernel& kernel : file.kernels) {
    text +=
        fmt::format("  sm_{:<4} {:<44} {:>10}{}\n", kernel.arch, kernel.name, readable_bytes(std::ssize(*kernel.cubin)),
                    needs.used.contains(kernel.cubin) ? "" : "  out of date");
  }
  return text + (needs.are_met() ? "Its kernels match this wefft's, so loading compiles nothing.\n"
                                 : "This wefft needs other kernels, so loading compiles; run 'wefft compile' again.\n");
}

std::string contents_as_json(const PlanFile& file) {
  using Json = nlohmann::ordered_json;
  const KernelNeeds needs(file);
  Json json{{"format_version", file.format_version},
            {"writer", file.writer},
            {"problem", Json::parse(to_json(file.problem))},
            {"made_for", file.made_for()},
            {"machine", Json::parse(file.machine)},
            {"kernels_match", needs.are_met()},
            {"targets", Json::array()},
            {"kernels", Json::array()}};
  for (int index = 0; index < count(file.targets); ++index) {
    const PlanFile::Target& target = file.targets[index];
    json["targets"].push_back({{"arch", fmt::format("sm_{}", target.arch)},
                               {"context", kind_of_context(target)},
                               {"missing_kernels", needs.missing[index]},
                               {"choices", Json::parse(to_json(target.choices))}});
  }
  for (const PlanFile::Kernel& kernel : file.kernels) {
    json["kernels"].push_back({{"arch", fmt::format("sm_{}", kernel.arch)},
                               {"name", kernel.name},
                               {"bytes", kernel.cubin->size()},
                               {"matches", needs.used.contains(kernel.cubin)}});
  }
  return json.dump();
}

}  // namespace wefft::cli
