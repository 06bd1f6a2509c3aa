#include "codegen/extract/compile_command.hpp"

#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/Utils.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Program.h>

#include <filesystem>
#include <set>

namespace wefft::extract {
namespace {

std::vector<std::string> with_response_files(const std::vector<std::string>& words) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> expanded;
  for (const std::string& word : words) expanded.push_back(word.c_str());
  llvm::cl::ExpandResponseFiles(saver, llvm::cl::TokenizeGNUCommandLine, expanded);
  return {expanded.begin(), expanded.end()};
}

// Machine flags define macros such as __AVX2__, but GCC has some flags and processors that Clang does not.
bool clang_knows(const std::string& flag) {
  const auto diagnostics = llvm::makeIntrusiveRefCnt<clang::DiagnosticsEngine>(
      new clang::DiagnosticIDs, new clang::DiagnosticOptions, new clang::IgnoringDiagConsumer);
  clang::CreateInvocationOptions options;
  options.Diags = diagnostics;
  const auto invocation = clang::createInvocation({"clang++", flag.c_str(), "-xc++", "-"}, options);
  if (invocation == nullptr || diagnostics->hasErrorOccurred()) return false;
  const llvm::IntrusiveRefCntPtr<clang::TargetInfo> target =
      clang::TargetInfo::CreateTargetInfo(*diagnostics, invocation->TargetOpts);
  return target != nullptr && !diagnostics->hasErrorOccurred();
}

// Only the flags that change what the source means are kept, so that no others can stop Clang.
void append_language_flags(const std::vector<std::string>& words, std::vector<std::string>& command) {
  static const std::set<std::string> kWithValue = {"-D", "-U", "-I", "-isystem", "-iquote", "-idirafter", "-imacros"};
  static const std::set<std::string> kSwitches = {"-fexceptions",  "-fno-exceptions", "-frtti",    "-fno-rtti",
                                                  "-fsigned-char", "-funsigned-char", "-fchar8_t", "-fno-char8_t",
                                                  "-ffast-math",   "-fshort-enums",   "-pthread"};
  // The word after each of these flags is skipped, even if it looks like a flag of the compiler.
  static const std::set<std::string> kForOthers = {"-Xassembler", "-Xlinker", "-mllvm", "-MT", "-MF", "-o", "-c"};
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const bool has_next = at + 1 < words.size();
    if (kForOthers.contains(word)) {
      ++at;
    } else if (word == "-include" && has_next) {
      // The file is included past Clang's driver, which would load the other compiler's precompiled header.
      if (words[at + 1] == "-Xclang" && at + 2 < words.size()) ++at;
      command.insert(command.end(), {"-Xclang", word, "-Xclang", words[++at]});
    } else if (kWithValue.contains(word) && has_next) {
      command.insert(command.end(), {word, words[++at]});
    } else if (word.starts_with("-std=")) {
      // Clang 16 has C++23 under its working name, and nothing later.
      command.push_back(clang_knows(word) ? word : "-std=gnu++2b");
    } else if (word == "-fopenmp" || word.starts_with("-fopenmp=")) {
      command.emplace_back("-D_OPENMP=201511");
    } else if (kSwitches.contains(word) || (word.starts_with("-m") && clang_knows(word)) ||
               llvm::any_of(kWithValue, [&](const std::string& flag) { return word.starts_with(flag); })) {
      command.push_back(word);
    }
  }
}

// Clang gets the real compiler's standard library, but keeps its own intrinsics. The folder with the compiler's
// intrinsics is searched last, since <omp.h> is there.
void append_system_folders(const std::vector<std::string>& folders, std::vector<std::string>& command) {
  command.emplace_back("-nostdinc");
  std::vector<std::string> last;
  for (const std::filesystem::path folder : folders) {
    const bool is_private = exists(folder / "stdarg.h") && !exists(folder / "stdio.h");
    if (is_private) last.insert(last.end(), {"-idirafter", folder});
    command.insert(command.end(), {"-isystem", is_private ? WEFFT_CLANG_HEADERS : folder.c_str()});
  }
  command.insert(command.end(), {"-isystem", WEFFT_CLANG_HEADERS});
  llvm::append_range(command, last);
}

}  // namespace

bool CompileCommand::has(const std::string& word) const {
  return llvm::is_contained(with_response_files(words_), word);
}

std::string CompileCommand::value_of(const std::string& flag) const {
  const auto found = std::find(words_.rbegin(), words_.rend(), flag);
  return found == words_.rend() || found == words_.rbegin() ? "" : *std::prev(found);
}

std::vector<std::string> CompileCommand::for_clang(const std::vector<std::string>& system_folders) const {
  // Warnings are left to the real compiler, and so are those that only Clang turns into errors by default.
  std::vector<std::string> command = {"clang++",
                                      "-fsyntax-only",
                                      "-Wno-everything",
                                      "-ferror-limit=0",
                                      "-std=gnu++20",
                                      "-fsized-deallocation",
                                      "-DWEFFT_EXTRACTING",
                                      "-D__malloc__(...)=__malloc__"};  // GCC's <omp.h> has this form.
  append_language_flags(with_response_files(words_), command);
  append_system_folders(system_folders, command);
  command.insert(command.end(), {"-xc++", value_of("-c")});
  return command;
}

int CompileCommand::run(const std::string& source) const {
  const llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(words_.front());
  std::string failure = program ? "" : program.getError().message();
  std::vector<llvm::StringRef> words(words_.begin(), words_.end());
  if (!source.empty()) *std::prev(std::find(words.rbegin(), words.rend(), "-c")) = source;
  const int status = program ? llvm::sys::ExecuteAndWait(*program, words, {}, {}, 0, 0, &failure) : -1;
  if (status >= 0) return status;
  llvm::errs() << "wefft-extract: the compiler '" << words_.front() << "' did not run to its end: " << failure << '\n';
  return 1;
}

}  // namespace wefft::extract
