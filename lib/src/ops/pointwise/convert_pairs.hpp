#pragma once

#include <kopix/detail/plan/walk.hpp>

namespace kopix::detail {

/// The plain form of convert, which has a kernel of its own for each pair of types.
template <class Exec>
void convert_pair(const Exec& exec, std::string_view operation, const Walk& walk, double scale,
                  double offset);

}  // namespace kopix::detail
