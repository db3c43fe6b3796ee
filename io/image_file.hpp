#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <kopix/element_type.hpp>
#include <kopix/shape.hpp>

// Readers and writers exchange whole frames: gapless, channels last, in this machine's byte order.

namespace kopix::cli {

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

/// What a file holds.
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
  /// A FITS input's descriptive cards, and whether a step has made those that give positions wrong.
  std::shared_ptr<const std::vector<std::string>> cards = {};
  bool pixels_moved = false;
  /// The name for an HDF5 output's dataset, if one was given.
  std::string dataset = {};
  /// Whether Reader::read_rows works, at the cost of those rows alone.
  bool has_plain_rows = false;
  /// The most memory that its reader takes beside the frames that it fills.
  std::int64_t reader_bytes = 0;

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
    has_plain_rows &= part.has_plain_rows;
    reader_bytes = std::max(reader_bytes, part.reader_bytes);
  }
};

/// What a file may not say about itself.
struct ReadOptions {
  /// One letter per axis, slowest first, of n, h, w and c; empty if not given.
  std::string axes;
  std::vector<std::int64_t> raw_extents;
  std::optional<ElementType> raw_type;
  /// Set for a dark or flat, which takes from the input what it leaves open.
  std::optional<Contents> like;
  /// An HDF5 dataset, a FITS extension or a raw file's type.
  std::string part;
  /// Takes a channel that the file calls alpha for a measurement like the others.
  bool no_alpha = false;
};

class Reader {
 public:
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  [[nodiscard]] virtual Contents contents() const = 0;
  /// Fills `frames` with as many frames as it holds, from number `first`.
  virtual void read(std::int64_t first, std::span<std::byte> frames) = 0;
  /// Fills `rows` from one frame. Only for contents that have plain rows.
  virtual void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows);
};

/// An unfinished file that holds the frames as they are, from `offset` on, so that any process can fill any
/// part.
struct OpenArray {
  Path file;
  std::int64_t offset = 0;
};

/// The file appears at finish(); a writer destroyed before that leaves nothing behind.
class Writer {
 public:
  Writer() = default;
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  virtual ~Writer() = default;

  virtual void append(std::span<const std::byte> frames) = 0;
  /// What may be filled in place of appending, if the format allows it.
  [[nodiscard]] virtual std::optional<OpenArray> open_array() const { return std::nullopt; }
  virtual void finish() = 0;
};

bool same_frame_size(const Shape& one, const Shape& other);

/// "600 rows x 600 columns", with the channels if there are several.
std::string frame_size(const Shape& shape);

/// Throws if the contents are complex, which `format` cannot hold.
void require_real(const Path& path, std::string_view format, const Contents& contents);

/// Throws if there is an alpha channel that is not the last, which is where computations expect it.
void require_alpha_last(const Path& path, const Contents& contents);

/// The product of a header's extents and an element size. Throws if it is 0 or too large for any file.
std::int64_t checked_bytes(const Path& path, std::span<const std::int64_t> extents,
                           std::int64_t element_size);

}  // namespace kopix::cli
