#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "common/source.hpp"

namespace kopix {

/// A stack of `frames` frames, of which number i is number_of(i) in `stack`. The metadata is left as it is.
std::unique_ptr<Reader> read_selection(std::shared_ptr<Reader> stack, std::int64_t frames,
                                       std::function<std::int64_t(std::int64_t)> number_of);

/// Only the frames with these numbers.
Source selection_of(const Source& stack, std::vector<std::int64_t> frames);

}  // namespace kopix
