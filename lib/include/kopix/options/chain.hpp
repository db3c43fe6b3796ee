#pragma once

namespace kopix {

/// The most steps in a Chain, and the most images that they take.
inline constexpr int max_chain_steps = 16;
inline constexpr int max_chain_images = 2;

}  // namespace kopix
