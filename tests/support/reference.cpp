#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <optional>

namespace reference {
namespace {

using kopix::Border;

/// Calls `formula` with a zero of the working type.
template <class Formula>
Expected in_working_type(ElementType working, ElementType to, const Formula& formula) {
  return exactly(stored(working == ElementType::f32 ? formula(0.0F) : formula(0.0), to));
}

const std::vector<double>& or_identity(const kopix::Numbers& taps) {
  static const std::vector<double> identity{1.0};
  return taps.values().empty() ? identity : taps.values();
}

bool all_whole(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
}

Expected converted(double given, ElementType working, ElementType to, const kopix::ConvertOptions& options,
                   std::int64_t channel) {
  const auto pick = [&](double common, const kopix::Numbers& each) {
    return each.values().empty() ? common : each.values().at(static_cast<std::size_t>(channel));
  };
  return in_working_type(working, to, [&](auto zero) {
    using Real = decltype(zero);
    const Real scaled =
        static_cast<Real>(given) * static_cast<Real>(pick(options.scale, options.channel_scales));
    const Real value = scaled + static_cast<Real>(pick(options.offset, options.channel_offsets));
    return options.rounding == kopix::Rounding::truncate && is_integer(to) ? std::trunc(value) : value;
  });
}

/// `source` gives the shape and type of the values.
Expected filter_of(const std::function<double(const Position&)>& value_at, const Region& source,
                   ElementType to, const kopix::FilterOptions& options, const Position& at) {
  const std::vector<double>& horizontal = or_identity(options.horizontal);
  const std::vector<double>& vertical = or_identity(options.vertical);
  const std::vector<double>& depth = or_identity(options.depth);
  const Position centre = under(at, options.origin);
  long double sum = 0;
  long double magnitude = 0;
  std::int64_t frame_index = centre.frame - std::ssize(depth) / 2;
  for (const double depth_tap : depth) {
    const auto frame =
        depth.size() == 1 ? frame_index : inside(frame_index++, source.extents[0], options.border);
    std::int64_t row_index = centre.row - std::ssize(vertical) / 2;
    for (const double vertical_tap : vertical) {
      const auto row = inside(row_index++, source.extents[1], options.border);
      std::int64_t col_index = centre.col - std::ssize(horizontal) / 2;
      for (const double horizontal_tap : horizontal) {
        const auto col = inside(col_index++, source.extents[2], options.border);
        const long double value =
            frame && row && col ? value_at({*frame, *row, *col, at.channel}) : options.border_value;
        const long double term = value * horizontal_tap * vertical_tap * depth_tap;
        sum += term;
        magnitude += std::abs(term);
      }
    }
  }
  const auto divisor = static_cast<long double>(options.divisor);
  const bool whole_border = options.border != Border::constant || all_whole({options.border_value});
  const bool whole = is_integer(source.type) && whole_border && all_whole(horizontal) &&
                     all_whole(vertical) && all_whole(depth);
  if (whole && to == ElementType::f64)
    return exactly(static_cast<double>(sum) / static_cast<double>(divisor));
  if (whole || !std::isfinite(sum)) return exactly(stored(sum / divisor, to));

  const long double unit = working_type(source.type, to) == ElementType::f32 ? 0x1p-24 : 0x1p-53;
  const long double tolerance =
      static_cast<long double>(horizontal.size() + vertical.size() + options.depth.values().size() + 4) *
      unit * magnitude;
  return {stored((sum - tolerance) / divisor, to), stored((sum + tolerance) / divisor, to)};
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Position& at) {
  return out << '(' << at.frame << ", " << at.row << ", " << at.col << ", " << at.channel << ')';
}

std::optional<std::int64_t> inside(std::int64_t index, std::int64_t extent, Border border) {
  while (index < 0 || index >= extent) {
    if (border == Border::constant) return std::nullopt;
    if (border == Border::nearest || extent == 1) return index < 0 ? 0 : extent - 1;
    if (border == Border::wrap) index += index < 0 ? extent : -extent;
    if (border == Border::reflect) index = index < 0 ? -index - 1 : 2 * extent - 1 - index;
    if (border == Border::mirror) index = index < 0 ? -index : 2 * extent - 2 - index;
  }
  return index;
}

std::byte* address(const Region& image, const Position& at) {
  const std::int64_t frame = image.extents[0] == 1 ? 0 : at.frame;
  const std::int64_t channel = image.extents[3] == 1 ? 0 : at.channel;
  return image.data + size_of(image.type) * (frame * image.strides[0] + at.row * image.strides[1] +
                                             at.col * image.strides[2] + channel * image.strides[3]);
}

double get(const Region& image, const Position& at) {
  return kopix::with_type(image.type, [&](auto element) {
    std::memcpy(&element, address(image, at), sizeof element);
    return static_cast<double>(element);
  });
}

void set(const Region& image, const Position& at, double value) {
  kopix::with_type(image.type, [&](auto element) {
    element = static_cast<decltype(element)>(stored(value, image.type));
    std::memcpy(address(image, at), &element, sizeof element);
  });
}

double neighbour(const Region& source, const Position& at, const Position& offset, Border border,
                 double border_value) {
  // A single frame may stand for all, and then `at` lies past it.
  const auto frame =
      offset.frame == 0 ? at.frame : inside(at.frame + offset.frame, source.extents[0], border);
  const auto row = inside(at.row + offset.row, source.extents[1], border);
  const auto col = inside(at.col + offset.col, source.extents[2], border);
  return frame && row && col ? get(source, {*frame, *row, *col, at.channel}) : border_value;
}

Position under(const Position& at, const std::optional<kopix::Origin>& origin) {
  const auto [row, col, frame] = origin.value_or(kopix::Origin{});
  return {at.frame + frame, at.row + row, at.col + col, at.channel};
}

double stored(long double value, ElementType type) {
  return kopix::with_type(type, [&](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    if constexpr (Limits::is_integer) {
      if (std::isnan(value)) return 0.0;
      return static_cast<double>(std::rint(std::clamp<long double>(value, Limits::lowest(), Limits::max())));
    } else {
      return static_cast<double>(static_cast<decltype(zero)>(value));
    }
  });
}

bool Expected::admits(double value) const {
  return std::isnan(low) ? std::isnan(value) : value >= low && value <= high;
}

Expected convert(const Region& source, ElementType to, const kopix::ConvertOptions& options,
                 const Position& at) {
  return converted(get(source, at), working_type(source.type, to), to, options, at.channel);
}

Expected arithmetic(char sign, const Region& left, const Region& right, ElementType to, const Position& at) {
  return in_working_type(working_type(left.type, right.type, to), to, [&](auto zero) {
    const auto a = static_cast<decltype(zero)>(get(left, at));
    const auto b = static_cast<decltype(zero)>(get(right, at));
    if (sign == '+') return a + b;
    if (sign == '-') return a - b;
    return sign == '*' ? a * b : a / b;
  });
}

Expected correct(const Region& raw, const Region& dark, const Region& flat, ElementType to, double fill,
                 const Position& at) {
  return in_working_type(working_type(raw.type, dark.type, flat.type, to), to, [&](auto zero) {
    using Real = decltype(zero);
    const Real signal = static_cast<Real>(get(raw, at)) - static_cast<Real>(get(dark, at));
    const Real gain = static_cast<Real>(get(flat, at)) - static_cast<Real>(get(dark, at));
    return gain <= 0 ? static_cast<Real>(fill) : signal / gain;
  });
}

Expected filter(const Region& source, ElementType to, const kopix::FilterOptions& options,
                const Position& at) {
  return filter_of([&](const Position& from) { return get(source, from); }, source, to, options, at);
}

Expected pipeline(const std::vector<Region>& sources, ElementType to, const kopix::PipelineOptions& options,
                  const Position& at) {
  ElementType working = working_type(to);
  for (const Region& source : sources) working = working_type(working, source.type);
  Region corrected = sources[0];
  if (sources.size() > 1) corrected.type = working;
  const auto value_at = [&](const Position& from) {
    if (sources.size() == 1) return get(sources[0], from);
    if (sources.size() == 2) return arithmetic('-', sources[0], sources[1], working, from).low;
    return correct(sources[0], sources[1], sources[2], working, options.fill, from).low;
  };
  const Expected filtered = filter_of(value_at, corrected, working, options.filter, at);
  const kopix::ConvertOptions scaling{
      .scale = options.scale, .offset = options.offset, .rounding = options.rounding};
  const double one = converted(filtered.low, working, to, scaling, 0).low;
  const double other = converted(filtered.high, working, to, scaling, 0).low;
  return options.scale < 0 ? Expected{other, one} : Expected{one, other};
}

}  // namespace reference
