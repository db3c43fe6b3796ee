#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <kopix/element_type.hpp>
#include <kopix/shape.hpp>

#include "common/changes.hpp"
#include "common/metadata.hpp"

namespace kopix {

using Path = std::filesystem::path;

/// A channel that says how opaque each pixel is, and is no measurement.
struct Alpha {
  std::int64_t channel = 0;
  /// Its value where a pixel is opaque.
  double opaque = 1;
  bool is_premultiplied = false;
};

/// The greatest value of an integer type, or 1.
double opaque_in(ElementType type);

/// The range of the exposures that a stack's files state, in seconds. A bias has 0.
struct Exposure {
  double shortest = 0;
  double longest = 0;
};

/// Which edge of the picture the first row is.
enum class RowOrder : std::uint8_t { unstated, top_down, bottom_up };

/// Which axes a file leaves open. They get a likely reading, and a job whose result depends on it is refused.
enum class Doubt : std::uint8_t {
  none,
  /// Its few planes may be frames, or the channels of one.
  frames_or_colours,
  /// Of its four axes, even the rows and columns are unsure.
  all_axes,
};

/// All that is known of a stack of frames before its pixels are read.
struct Contents {
  Shape shape;
  ElementType type = ElementType::u8;
  /// An axis of length 1 that the file spells out is kept in NPY output.
  bool has_frame_axis = false;
  bool has_channel_axis = false;
  /// Whether the file stores a type that kopix lacks.
  bool is_widened = false;
  std::optional<Alpha> alpha = {};
  std::optional<Exposure> exposure = {};
  RowOrder row_order = RowOrder::unstated;
  /// Other files from which it takes pixels.
  std::vector<Path> linked_files = {};
  /// Whether a program is still adding frames to its files, so that they may change during the run.
  bool is_growing = false;
  /// A writer does not state axes that are in doubt.
  Doubt doubt = Doubt::none;
  /// Whether it is the projections of a scan, whose file may hold darks and flats too.
  bool is_scan = false;
  /// Never null.
  std::shared_ptr<const Metadata> metadata = no_metadata();
  Changes changes = {};
  /// Whether Reader::read_rows works, at the cost of those rows alone.
  bool has_plain_rows = false;
  /// Of a compressed stack: how many frames and rows are unpacked together at the least. Reader::read_rows
  /// works if the rows are not 0, at the cost of every such run of rows that it touches.
  std::int64_t packed_frames = 0;
  std::int64_t packed_rows = 0;
  /// The pixels that one thread takes on at a time. A read keeps all threads busy if it has as many for each.
  std::int64_t task_bytes = 0;
  /// Whether several threads may call Reader::read at once.
  bool reads_concurrently = false;
  /// Reading fewer bytes from a frame takes as long as reading this many. A disk's least is a page.
  std::int64_t least_read_bytes = 4096;
  /// The most memory that its reader takes beside the frames that it fills, on one thread.
  std::int64_t reader_bytes = 0;

  [[nodiscard]] bool is_packed() const { return packed_frames > 0; }
  /// Whether Reader::read_rows works.
  [[nodiscard]] bool has_rows() const { return has_plain_rows || packed_rows > 0; }
  /// Without alpha.
  [[nodiscard]] Shape data_shape() const {
    return {shape.frames, shape.rows, shape.cols, shape.channels - (alpha ? 1 : 0)};
  }
  [[nodiscard]] std::int64_t row_elements() const { return shape.cols * shape.channels; }
  [[nodiscard]] std::int64_t frame_elements() const { return shape.rows * row_elements(); }
  [[nodiscard]] std::int64_t frame_bytes() const { return frame_elements() * size_of(type); }
  [[nodiscard]] std::int64_t element_at(std::int64_t frame, std::int64_t row) const {
    return (frame * shape.rows + row) * row_elements();
  }
  /// For a stack whose pages or files are stored in different ways.
  void allow_for(const Contents& part) {
    packed_rows = has_rows() && part.has_rows() ? std::max(packed_rows, part.packed_rows) : 0;
    has_plain_rows &= part.has_plain_rows;
    packed_frames = std::max(packed_frames, part.packed_frames);
    task_bytes = std::max(task_bytes, part.task_bytes);
    reader_bytes = std::max(reader_bytes, part.reader_bytes);
  }
};

bool same_frame_size(const Shape& one, const Shape& other);

/// "600 rows x 600 columns", with the channels if there are several.
std::string frame_size(const Shape& shape);

/// Asks for --axes, since `needer`, such as "combine", depends on the axes that are in doubt.
[[noreturn]] void fail_for_doubt(const Path& path, const Contents& contents, std::string_view needer);

/// Throws if there is an alpha channel that is not the last, which is where computations expect it.
void require_alpha_last(const Path& path, const Contents& contents);

}  // namespace kopix
