#include "cli/process/cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

#include "job/memory/control_groups.hpp"

namespace kopix::cli {
namespace {

/// Under OMP_PROC_BIND, OpenMP's library ties the main thread to one core as soon as it is loaded, and new
/// threads inherit that. So the cores are noted before any library starts.
std::array<cpu_set_t, 8> allowed_cores;

void note_allowed_cores(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  sched_getaffinity(0, sizeof allowed_cores, allowed_cores.data());
}

[[gnu::used, gnu::section(".preinit_array")]] constexpr auto before_libraries = &note_allowed_cores;

/// A container may see all cores of its machine, and still get the time of only a few.
double cores_by_quota() {
  double least = INFINITY;
  for (const std::filesystem::path& group : job::control_groups("cpu")) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) least = std::min(least, quota / period);
  }
  return least;
}

std::int64_t ranks_on_same_cores(const job::Ranks& ranks) {
  if (ranks.is_alone()) return ranks.on_this_machine();
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  const std::size_t own = std::hash<std::string>()(
      std::string(host.data())
          .append(reinterpret_cast<const char*>(allowed_cores.data()), sizeof allowed_cores));
  std::vector<std::size_t> all{own};
  ranks.gather(all);
  all.resize(ranks.count());
  ranks.broadcast(std::span(all));
  return std::ranges::count(all, own);
}

}  // namespace

std::shared_ptr<Workers> start_workers(const job::Ranks& ranks, std::int64_t threads) {
  constexpr std::int64_t most_threads = 1024;
  if (threads == 0) {
    const double own = std::min(1.0 * CPU_COUNT_S(sizeof allowed_cores, allowed_cores.data()) /
                                    static_cast<double>(ranks_on_same_cores(ranks)),
                                cores_by_quota() / ranks.on_this_machine());
    threads = std::llround(own);
  }
  return std::make_shared<Workers>(static_cast<int>(std::clamp<std::int64_t>(threads, 1, most_threads)),
                                   [] { sched_setaffinity(0, sizeof allowed_cores, allowed_cores.data()); });
}

}  // namespace kopix::cli
