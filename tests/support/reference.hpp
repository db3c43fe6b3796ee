#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <kopix/detail/region.hpp>
#include <kopix/options/border.hpp>
#include <kopix/options/convert.hpp>
#include <kopix/options/filter.hpp>
#include <kopix/options/reduce.hpp>

// Plain scalar forms of the operations, one pixel at a time, on host memory. They share no code with the
// engines.

namespace reference {

using kopix::ElementType;
using kopix::detail::Region;

struct Position {
  std::int64_t frame = 0;
  std::int64_t row = 0;
  std::int64_t col = 0;
  std::int64_t channel = 0;
};

std::ostream& operator<<(std::ostream& out, const Position& at);

template <class Visitor>
void for_each_position(const kopix::Shape& shape, const Visitor& visit) {
  for (std::int64_t frame = 0; frame < shape.frames; ++frame) {
    for (std::int64_t row = 0; row < shape.rows; ++row) {
      for (std::int64_t col = 0; col < shape.cols; ++col) {
        for (std::int64_t channel = 0; channel < shape.channels; ++channel)
          visit(Position{frame, row, col, channel});
      }
    }
  }
}

/// Folds an index back one reflection or one period at a time; a constant border gives nothing.
std::optional<std::int64_t> inside(std::int64_t index, std::int64_t extent, kopix::Border border);

/// A single frame or channel stands for all.
std::byte* address(const Region& image, const Position& at);
double get(const Region& image, const Position& at);
void set(const Region& image, const Position& at, double value);

/// The pixel that lies `offset` from `at`, in the source or in its border.
double neighbour(const Region& source, const Position& at, const Position& offset, kopix::Border border,
                 double border_value);
/// The pixel of the source that lies under one of the destination.
Position under(const Position& at, const std::optional<kopix::Origin>& origin);

/// What an element of `type` holds after it is given `value`.
double stored(long double value, ElementType type);

/// The values that a stored result may have. Both are NaN if it must be NaN.
struct Expected {
  double low;
  double high;

  [[nodiscard]] bool admits(double value) const;
};

inline Expected exactly(double value) {
  return {value, value};
}

Expected convert(const Region& source, ElementType to, const kopix::ConvertOptions& options,
                 const Position& at);
/// `sign` is one of + - * /.
Expected arithmetic(char sign, const Region& left, const Region& right, ElementType to, const Position& at);
Expected correct(const Region& raw, const Region& dark, const Region& flat, ElementType to, double fill,
                 const Position& at);
/// Exact for whole taps on integers; otherwise within the documented tolerance.
Expected filter(const Region& source, ElementType to, const kopix::FilterOptions& options,
                const Position& at);
/// `sources` are a raw image, then perhaps a dark, then perhaps a flat.
Expected pipeline(const std::vector<Region>& sources, ElementType to, const kopix::PipelineOptions& options,
                  const Position& at);

}  // namespace reference
