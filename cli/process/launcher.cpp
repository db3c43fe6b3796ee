#include "cli/process/launcher.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "common/failure.hpp"
#include "common/parse.hpp"

namespace kopix::cli {
namespace {

std::string_view environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::int64_t launched_tasks() {
  if (environment("KOPIX_MPI") == "off") return 1;
  // Open MPI's launcher, MPICH's and Slurm's. Slurm is last, since the others start their helpers through it.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto count = parse_integer(environment(name))) return *count;
  }
  return 1;
}

bool offers_pmi() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMI_RANK", "PMIX_RANK"},
                             [](const char* name) { return !environment(name).empty(); });
}

std::string_view why_not_joined() {
#ifdef KOPIX_WITH_MPI
  return offers_pmi() ? "kopix's MPI does not understand this launcher; use the launcher of that MPI"
                      : "srun gave MPI no PMI plug-in; add --mpi=pmix, or another that srun --mpi=list shows";
#else
  return "this kopix was built without MPI; start one task";
#endif
}

}  // namespace

bool can_join_tasks() {
  return launched_tasks() > 1 && offers_pmi();
}

void require_joined_tasks(const job::Ranks& ranks) {
  const std::int64_t tasks = launched_tasks();
  if (tasks <= 1 || ranks.launched_together()) return;
  throw Failure(text("each of these ", tasks, " tasks would do the whole job, because ", why_not_joined(),
                     ". If each task has files of its own, set KOPIX_MPI=off"));
}

}  // namespace kopix::cli
