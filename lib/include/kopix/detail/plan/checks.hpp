#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <kopix/detail/region.hpp>
#include <kopix/options/border.hpp>

namespace kopix::detail {

enum class InPlace : std::uint8_t { allowed, refused };

/// Throws unless every element of the destination is distinct.
void check_destination(std::string_view operation, const Region& destination);

/// Throws unless writing the destination leaves the unread part of the source intact.
void check_overlap(std::string_view operation, std::string_view source_name, const Region& source,
                   const Region& destination, InPlace in_place);

/// Repeats a single frame or channel of the source to match the destination; throws on other mismatches.
Region match_frames_and_channels(std::string_view operation, std::string_view source_name,
                                 const Region& source, const Region& destination);

/// The same, and throws unless rows and columns are equal.
Region match_shape(std::string_view operation, std::string_view source_name, const Region& source,
                   const Region& destination);

/// As match_shape, but the source keeps its own channels.
Region match_pixels(std::string_view operation, const Region& source, const Region& destination);

/// For a source that is read through a window. With an origin it need only hold the destination, placed
/// there.
Region match_volume_source(std::string_view operation, std::string_view source_name, const Region& source,
                           const Region& destination, const std::optional<Origin>& origin,
                           InPlace in_place = InPlace::refused);

/// The same for a window within one frame. The result has only the frames that the destination covers.
Region match_window_source(std::string_view operation, std::string_view source_name, const Region& source,
                           const Region& destination, const std::optional<Origin>& origin);

/// Throws unless the border is one of the enumeration's values.
void check_border(std::string_view operation, Border border);

/// Throws if a shape is past max_window_extent.
void check_window_extents(std::string_view operation, const Shape& shape, std::string_view name = "source");

/// Throws unless the shape is the planned one, or has fewer frames.
void check_fits_plan(std::string_view operation, std::string_view name, const Shape& shape,
                     const Shape& planned);

/// Throws if an operand needs f64, and the plan works in f32.
void check_plan_type(std::string_view operation, std::string_view name, ElementType type,
                     ElementType working);

/// Throws unless both hold one element type.
void check_same_type(std::string_view operation, const Region& source, const Region& destination);

/// Throws unless `value` is finite in the working type.
void check_finite(std::string_view operation, std::string_view name, double value, ElementType working);

/// For a number that may be NaN or infinite. One that only overflows the working type is a mistake.
void check_no_overflow(std::string_view operation, std::string_view name, double value, ElementType working);

/// Whether an element of that type can have the value, which may be NaN.
bool holds_exactly(ElementType type, double value);

}  // namespace kopix::detail
