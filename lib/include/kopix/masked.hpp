#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include <kopix/detail/arguments.hpp>
#include <kopix/detail/sample.hpp>

namespace kopix {
namespace detail {

template <class SourceImage, class MaskImage>
struct Masked {
  SourceImage source;
  MaskImage mask;
};

template <class Mask>
inline constexpr bool is_mask =
    std::is_same_v<ElementOf<Mask>, std::uint8_t> || std::is_void_v<ElementOf<Mask>>;

template <class Exec, class Argument>
Sample sample_of(const Argument& argument) {
  return {readable<Exec>(argument), std::nullopt};
}

template <class Exec, class Source, class Mask>
Sample sample_of(const Masked<Source, Mask>& masked) {
  return {readable<Exec>(masked.source), readable<Exec>(masked.mask)};
}

}  // namespace detail

/// Stands for the source of statistics, histogram or percentiles, without the pixels where `mask` is not 0. A
/// mask of one frame or one channel serves all.
template <class Source, class Mask>
auto masked(const Source& source, const Mask& mask) {
  static_assert(detail::is_mask<Mask>, "kopix: a mask holds uint8_t or bool");
  return detail::Masked<detail::ImageOf<Source>, detail::ImageOf<Mask>>{image(source), image(mask)};
}

}  // namespace kopix
