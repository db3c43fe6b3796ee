#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/formats/fits/layout.hpp"

// From an input's cards to its metadata, and from a result's metadata to its cards.

namespace kopix::io::fits {

/// An extension's cards, after those of the primary header that they do not override.
Cards with_inherited(const Cards& own, Cards primary);

/// Adds to the contents what the descriptive cards say.
void describe(Contents& contents, Cards cards, std::string roles);

struct ResultHeader {
  explicit ResultHeader(const Contents& result);

  /// Fastest first.
  std::vector<std::int64_t> extents;
  /// All but those on storage, each of 80 characters.
  std::string lines;
  /// What could not be brought up to date, and cannot be found again. Empty if there is nothing.
  std::string lost;
};

}  // namespace kopix::io::fits
