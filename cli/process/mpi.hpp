#pragma once

#include <memory>

#include "job/ranks/messenger.hpp"

namespace kopix::cli {

/// MPI runs while the result lives. That is null unless a launcher started several ranks, since MPI takes a
/// while to start.
std::unique_ptr<job::Messenger> start_mpi();

}  // namespace kopix::cli
