#pragma once

#include <span>
#include <vector>

#include "job/part.hpp"
#include "job/passes.hpp"

// Which part of the input a part of the result comes from. Each list has an entry for the input of every
// pass, and then one for the last result.

namespace kopix::job {

/// The parts that it takes to give `wanted`.
std::vector<Part> parts_for(std::span<const Pass> passes, const Part& wanted);

/// The largest that those parts can be, wherever the wanted one lies. Only their counts have a meaning.
std::vector<Part> largest_parts_for(std::span<const Pass> passes, const Part& wanted);

/// The input's frames that the numbers in the first of those parts stand for. Frames that a step skips are
/// not read at all, which the steps before it do not notice, since none of them has a halo of frames.
Stride frames_to_read(std::span<const Pass> passes);

/// What a pass makes of a part of its input, with what it gives for the halo.
Part result_of(const Pass& pass, Part input);

/// Whether a pass can work on some rows of a frame.
bool takes_rows(const Pass& pass);

bool has_halo(const Pass& pass);

}  // namespace kopix::job
