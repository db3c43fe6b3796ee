#pragma once

#include <optional>
#include <string_view>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/plan/walk.hpp>
#include <kopix/options/border.hpp>

namespace kopix::detail {

/// What lies round the pixels that a destination covers.
struct Surroundings {
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

template <class Options>
Surroundings surroundings_of(const Options& options) {
  return {options.border, options.border_value, options.origin};
}

/// Which of n places in a window lies on the pixel: number n / 2, or that from the far end.
enum class Centre : std::uint8_t { plain, turned };

/// A checked call whose results each depend on a box of the source.
struct WindowSpec {
  std::string_view operation;
  Region source;
  Region destination;
  /// The box, which has one channel.
  PerAxis size;
  /// Where the box of the destination's first element starts in the source.
  PerAxis first;
  Border border;
  /// 0 unless the border is constant.
  double border_value;

  /// The same work on views with two axes swapped, or with one reversed.
  [[nodiscard]] WindowSpec swapped(int axis, int other) const;
  [[nodiscard]] WindowSpec flipped(int axis) const;
  /// For a box of one frame: the same work on a source that has only the destination's frames.
  [[nodiscard]] WindowSpec frame_by_frame() const;
};

WindowSpec make_window_spec(std::string_view operation, const NamedRegion& source, const Region& destination,
                            const PerAxis& size, const Surroundings& surroundings,
                            Centre centre = Centre::plain, InPlace in_place = InPlace::refused);

/// Whether slivers should run along the rows, because the columns lie further apart in memory. It does not
/// depend on the number of rows, so a band is summed in the order of the whole.
bool prefers_transposed(const Region& image);

/// Throws unless an element of that type can be the constant border.
void check_holds_border(const WindowSpec& spec, ElementType type);

}  // namespace kopix::detail
