#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "io/arrays/samples.hpp"
#include "io/formats/fits/units.hpp"

namespace kopix::io::fits {

/// How an image's stored numbers become its values.
struct Scaling {
  Scaling(const Path& path, const Unit& unit);

  /// Turns big-endian numbers of the file into samples.
  void apply(std::span<const std::byte> stored, std::byte* samples) const;

  int bitpix;
  double scale;
  double zero;
  /// The stored integer that stands for no value.
  std::optional<std::int64_t> blank;
  /// Whether some pixels may be blank, by that card or in tiles.
  bool has_blanks = false;
  /// The least type that holds every value, and NaN if there may be blanks.
  SampleType sample;
};

}  // namespace kopix::io::fits
