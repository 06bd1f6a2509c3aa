// The commands. Every process of the job calls the same one, which throws if it fails.
#pragma once

#include "cli/job/job.hpp"
#include "cli/request/command_line.hpp"

namespace wefft::cli {

void plan_command(const CommandLine& line, const Job& job);
void emit_command(const CommandLine& line, const Job& job);
void compile_command(const CommandLine& line, const Job& job);
void run_command(const CommandLine& line, const Job& job);
void check_command(const CommandLine& line, const Job& job);
void bench_command(const CommandLine& line, const Job& job);
void tune_command(const CommandLine& line, const Job& job);
void tuning_sweep_command(const CommandLine& line, const Job& job);
void doctor_command(const CommandLine& line, const Job& job);

}  // namespace wefft::cli
