#pragma once

#include <cstdint>

#include <kopix/options/warp.hpp>
#include <kopix/options/weights.hpp>

#include "job.hpp"

// NPP's forms of the jobs in window_cases.cpp. Each takes one frame, and is a build feature.

namespace bench {

Peer npp_correlate(const Job& job, const kopix::Weights& weights);
Peer npp_erode(const Job& job, int side);
/// Linear. If the job has a second source, that is the map of positions, in planes.
Peer npp_warp(const Job& job, const kopix::AffineMap& map);

}  // namespace bench
