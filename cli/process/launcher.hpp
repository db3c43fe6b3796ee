#pragma once

#include "job/ranks/ranks.hpp"

// What mpirun, mpiexec or srun says of this process, in its environment. KOPIX_MPI=off hides that.

namespace kopix::cli {

/// Whether this is one of several tasks, and the launcher offers MPI a way to join them.
bool can_join_tasks();

/// Throws Failure if this is one of several tasks that are not joined, since each would do the whole job.
void require_joined_tasks(const job::Ranks& ranks);

}  // namespace kopix::cli
