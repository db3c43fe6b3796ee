#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "job/passes.hpp"

// Which frames and rows of the input a part of the result comes from. Each list has an entry for the input of
// every pass, and then one for the last result.

namespace kopix::job {

/// The frames that it takes to give `wanted`.
std::vector<IndexRange> frames_for(std::span<const Pass> passes, const IndexRange& wanted);

/// The most that those can be for `count` frames, wherever they lie.
std::vector<std::int64_t> most_frames_for(std::span<const Pass> passes, std::int64_t count);

/// The input's frames that the numbers in the first of those ranges stand for. Frames that a step skips are
/// not read at all, which the steps before it do not notice, since none of them has a halo of frames.
Stride frames_to_read(std::span<const Pass> passes);

/// What a pass makes of frames of its input, with what it gives for the halo.
IndexRange frames_made_of(const Pass& pass, IndexRange input);

/// How far the halos that wrap reach past each end of the input.
std::int64_t frames_past_the_ends(const Job& job);

/// The halos of all steps together, in frames of the result.
std::int64_t total_frame_halo(const Job& job);

bool has_frame_halo(const Pass& pass);

/// Runs of rows, in order and apart. There are several only before a window that wraps.
using RowRuns = std::vector<IndexRange>;

/// The rows that it takes to give `wanted`. All these passes have windows.
std::vector<RowRuns> rows_for(std::span<const Pass> passes, const IndexRange& wanted);

/// The most that those can be in all for `count` rows, wherever they lie. It also allows for the first look
/// of any step, in bands of `looked_at` rows.
std::vector<std::int64_t> most_rows_for(std::span<const Pass> passes, std::int64_t count,
                                        std::int64_t looked_at);

}  // namespace kopix::job
