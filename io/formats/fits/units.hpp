#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "io/arrays/axes.hpp"
#include "io/formats/fits/cards.hpp"

// Finds the header and data units of a file. CFITSIO refuses many files whose meaning is plain, such as those
// with cards out of order.

namespace kopix::io::fits {

inline constexpr std::int64_t block_bytes = 2880;

/// Rounded up to whole blocks.
std::int64_t in_blocks(std::int64_t bytes);

struct Unit {
  /// The primary one is 0.
  std::int64_t number = 0;
  Cards cards = {};
  std::int64_t data_start = 0;
  /// Without the padding.
  std::int64_t data_bytes = 0;
  /// None unless it is an image with pixels.
  Extents extents = {};
  /// Of the image, also if it is in tiles.
  int bitpix = 0;
  /// Whether it is a table of an image's compressed tiles.
  bool has_tiles = false;
  /// Whether it and all before it start with the cards that the standard demands, in their order.
  bool is_in_order = true;
  /// Whether more than blanks follow END in its block.
  bool has_odd_ending = false;

  [[nodiscard]] std::int64_t end() const { return data_start + in_blocks(data_bytes); }
  /// Whole blocks, with the cards in the standard's order.
  [[nodiscard]] std::string standard_header() const;
};

/// Reads from an offset, and returns the count of bytes, which falls short only at the end of the file.
using ReadAt = std::function<std::int64_t(std::int64_t, std::span<std::byte>)>;

/// The unit after `previous`, or the first for null. Nothing at the end of the file.
std::optional<Unit> next_unit(const Path& path, const ReadAt& read, const Unit* previous);

/// The number of a card on which the pixels' meaning depends. Throws if it is no number, or there are two.
std::optional<double> vital_number(const Path& path, const Cards& cards, std::string_view keyword);

}  // namespace kopix::io::fits
