#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/metadata.hpp"
#include "io/formats/tiff/plane_map.hpp"

// ImageJ describes a stack in lines of key=value, and keeps the labels of its planes in two tags of its own.

namespace kopix::io {

struct ImageJDescription {
  /// ImageJ takes a count of pages for the promise that their pixels lie in one run.
  std::optional<std::int64_t> images = {};
  std::int64_t channels = 1;
  std::int64_t slices = 1;
  std::int64_t times = 1;
  /// Fastest first, where `z` stands for the slices.
  std::string order = "czt";
  /// Of the resolution tags. Empty if it is not stated.
  std::string col_unit = {};
  std::string row_unit = {};
  /// Its unit may be empty.
  std::optional<Spacing> slice_spacing = {};
  std::optional<Spacing> interval = {};
  /// Of the stored values, so empty if a calibration function lies between.
  std::string value_unit = {};
  /// Whether 16-bit values are signed, and stored with 32768 added.
  bool is_offset = false;
  /// How ImageJ shows the stack: mode, loop, fps, min and max.
  std::map<std::string, std::string> display = {};
  /// Whether it holds anything that is not in this structure.
  bool says_more = false;

  [[nodiscard]] StackAxes axes() const;
};

/// Nothing if the text is not ImageJ's. A value that makes no sense counts as absent.
std::optional<ImageJDescription> parse_imagej(std::string_view description);
std::string to_text(const ImageJDescription& description);

/// The values of the two tags: a header and one block for each item, and the length of each.
struct ImageJBlocks {
  std::string bytes;
  std::vector<std::int64_t> lengths;
};

struct ImageJLabels {
  /// One for each channel, or none.
  std::vector<std::string> channel_names;
  /// Whether the blocks hold anything else, such as display tables, or labels that differ between frames.
  bool says_more = false;
};

ImageJLabels parse_labels(const ImageJBlocks& blocks, std::int64_t channels);
/// For a little-endian file.
ImageJBlocks labels_for(const std::vector<std::string>& channel_names, std::int64_t frames);

}  // namespace kopix::io
