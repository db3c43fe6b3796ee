// What belongs to the process: MPI, signals, standard error and the exit status.

#include <exception>
#include <filesystem>
#include <iostream>
#include <span>
#include <string>

#include "cli/arguments/command_line.hpp"
#include "cli/console/readable.hpp"
#include "cli/process/mpi.hpp"
#include "cli/process/signals.hpp"
#include "common/failure.hpp"
#include "io/formats.hpp"

namespace {

using kopix::job::Ranks;

constexpr int failure_status = 1;
constexpr int usage_status = 2;

/// Ranks work together only if they have the same arguments, in the same folder.
Ranks start_ranks([[maybe_unused]] std::span<char*> command) {
#ifdef KOPIX_WITH_MPI
  std::error_code ignored;
  std::string task = std::filesystem::current_path(ignored);
  for (const char* argument : command.subspan(1)) task.append(1, '\0').append(argument);
  return {kopix::cli::start_mpi(), task};
#else
  return {};
#endif
}

int report(const Ranks& ranks, const std::exception& error, int status) {
  if (const std::optional<int> status_of_another = ranks.fail(status)) return *status_of_another;
  std::cerr << "kopix: " + kopix::cli::readable(error.what()) + '\n';
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  kopix::io::skip_clean_up_at_exit();
  const Ranks ranks = start_ranks(std::span(argv, argc));
  try {
    kopix::cli::carry_out(ranks, kopix::cli::handle_signals(ranks), argc, argv);
    ranks.wait();
    return 0;
  } catch (const kopix::job::AnotherRankFailed& failure) {
    return failure.status;
  } catch (const kopix::UsageError& error) {
    return report(ranks, error, usage_status);
  } catch (const std::exception& error) {
    return report(ranks, error, failure_status);
  }
}
