#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/parse.hpp"
#include "common/reader.hpp"
#include "common/workers.hpp"

namespace kopix::io {

/// The kinds of frames in the file of a tomography scan.
enum class ScanFrames : std::uint8_t { projections, darks, flats };

/// What a file may not say about itself.
struct ReadOptions {
  /// One letter per axis, slowest first, of n, h, w and c; empty if not given. Only n may come twice.
  std::string axes = {};
  std::vector<std::int64_t> raw_extents = {};
  std::optional<ElementType> raw_type = {};
  /// Set for a dark or flat, which takes from the input what it leaves open.
  std::optional<Contents> like = {};
  /// An HDF5 dataset, a FITS extension, a TIFF file's series or a raw file's type.
  std::string part = {};
  /// Which to take if the file is a scan and no part is named.
  ScanFrames scan_frames = ScanFrames::projections;
  /// open_input applies this, and no format's reader does.
  std::optional<ValidRange> valid = {};
  /// Takes a channel that the file calls alpha for a measurement like the others.
  bool no_alpha = false;
  /// Never null.
  std::shared_ptr<Workers> workers = std::make_shared<Workers>();
};

/// One of the images that a file holds.
struct ListedImage {
  /// What names it after a colon.
  std::string part;
  /// What else the file calls it, if anything.
  std::string name;
  /// As they are stored, slowest first. None if it cannot be opened.
  std::vector<std::int64_t> extents;
  /// As it is read.
  ElementType type = ElementType::u8;
};

/// An unfinished file that holds the frames as they are, from `offset` on, so that any process can fill any
/// part.
struct OpenArray {
  Path file;
  std::int64_t offset = 0;
};

/// Takes rows as a Reader gives them, in order and any number at a time. The file appears at finish(); a
/// writer destroyed before that leaves nothing behind.
class Writer {
 public:
  Writer() = default;
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  virtual ~Writer() = default;

  /// The memory that it takes beyond a few strips of rows.
  [[nodiscard]] virtual std::int64_t held_bytes() const { return 0; }
  virtual void append(std::span<const std::byte> rows) = 0;
  /// What may be filled in place of appending, if the format allows it.
  [[nodiscard]] virtual std::optional<OpenArray> open_array() const { return std::nullopt; }
  virtual void finish() = 0;
};

/// Throws if the contents are complex, which `format` cannot hold.
void require_real(const Path& path, std::string_view format, const Contents& contents);

/// The product of a header's extents and an element size. Throws if it is 0 or too large for any file.
std::int64_t checked_bytes(const Path& path, std::span<const std::int64_t> extents,
                           std::int64_t element_size);

}  // namespace kopix::io
