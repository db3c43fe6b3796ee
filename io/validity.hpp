#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "io/image_file.hpp"

namespace kopix::io {

/// Gives NaN for the values outside `range`, and in every frame for the elements where `mask` is not 0. The
/// mask is empty, or has one entry per element of a frame. Integers become f32 if that holds each valid value
/// exactly, and else f64.
std::unique_ptr<Reader> read_valid(const Path& path, std::shared_ptr<Workers> workers,
                                   std::shared_ptr<Reader> stored, const ValidRange& range,
                                   const std::vector<std::uint8_t>& mask = {});

}  // namespace kopix::io
