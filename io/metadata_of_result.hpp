#pragma once

#include "common/contents.hpp"

namespace kopix::io {

/// The contents of a job's result, with metadata that is true of it and of no other stack.
///
/// Spacings, the unit, colours, channel names, angles and takes have followed the steps, or are gone, and the
/// history ends in the job's command. The native metadata is unchanged. Of a series, it is from the file of
/// the first frame or of the reference. The changes then count from that file, and give no stride of frames
/// if others have a part in the result.
Contents with_metadata_of_result(Contents result);

}  // namespace kopix::io
