#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/arrays/axes.hpp"
#include "io/file_statements.hpp"
#include "io/formats/fits/cards.hpp"

// Which of a FITS image's axes are columns, rows, channels and frames. FITS numbers them from 1, fastest
// first.

namespace kopix::io::fits {

/// How a stored image is read.
struct InputLayout {
  InputLayout(const Extents& stored, const Cards& cards, const ReadOptions& options);

  /// The letter of each FITS axis, given those of `extents`. An axis that was left out has a 1.
  [[nodiscard]] std::string roles(std::string_view letters) const;

  /// Without the surplus axes of length 1.
  Extents extents;
  /// The FITS number of each of those.
  std::vector<int> numbers;
  /// Of the stored image, but at least 2.
  std::size_t rank;
  OwnAxes own;
  /// Whether nothing says if its three planes are frames or colours.
  bool has_unnamed_planes = false;
};

/// What is kept of a FITS input.
struct Header final : FileStatements {
  [[nodiscard]] std::map<std::string, std::string> values() const override;
  [[nodiscard]] std::shared_ptr<const NativeMetadata> without(
      const std::set<std::string>& disputed) const override;
  [[nodiscard]] std::shared_ptr<const NativeMetadata> with_coordinates_of(
      const Metadata& reference) const override;

  /// Without those on storage.
  Cards cards;
  /// See InputLayout::roles.
  std::string roles = "wh";
  Shape shape;
  /// Whether it stands for a series whose other files have other coordinates.
  bool has_disputed_coordinates = false;
};

struct OutputAxis {
  /// As in InputLayout::roles.
  char role = '1';
  std::int64_t length = 1;
  /// The input's axis whose coordinates it has, or 0.
  int source = 0;
  /// Its items among those of that axis, for frames and channels.
  Stride stride = {};
  /// How far past those their centres lie, if they are bins.
  double centre = 0;
};

struct OutputLayout {
  /// Keeps the input's order and its axes of length 1. `described` is the last axis that has coordinates.
  OutputLayout(const Header& input, int described, const Contents& result);

  /// Those past `rank` have length 1, and exist only in the coordinates.
  std::vector<OutputAxis> axes;
  int rank = 2;
};

bool names_channels(std::string_view type);
/// Whether a CTYPE leaves open what its axis is.
bool is_unnamed(std::string_view type);

/// The values of CTYPE that name an axis, and give it no coordinates.
inline constexpr std::string_view frame_axis = "FRAME";
inline constexpr std::string_view channel_axis = "CHANNEL";
inline constexpr std::string_view colour_axis = "RGB";

}  // namespace kopix::io::fits
