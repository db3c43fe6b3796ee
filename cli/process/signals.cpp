#include "cli/process/signals.hpp"

#include <poll.h>

#include <csignal>

namespace kopix::cli {
namespace {

io::UnfinishedFiles unfinished_files;

extern "C" void end_tidily(int signal_number) {
  unfinished_files.remove_all();
  (void)std::signal(signal_number, SIG_DFL);
  (void)std::raise(signal_number);
}

/// Open MPI kills all ranks as soon as one has ended, and the first needs a moment to remove its files.
extern "C" void end_after_first_rank(int signal_number) {
  constexpr int milliseconds = 500;
  poll(nullptr, 0, milliseconds);
  end_tidily(signal_number);
}

}  // namespace

io::UnfinishedFiles& handle_signals(const job::Ranks& ranks) {
  for (const int signal_number :
       {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGABRT, SIGUSR1, SIGUSR2, SIGXCPU}) {
    // Under nohup a signal is ignored, and must stay so.
    if (std::signal(signal_number, end_tidily) == SIG_IGN) (void)std::signal(signal_number, SIG_IGN);
  }
  if (!ranks.is_first()) (void)std::signal(SIGTERM, end_after_first_rank);
  // A file size limit then fails a write, as a full disk does.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  return unfinished_files;
}

}  // namespace kopix::cli
