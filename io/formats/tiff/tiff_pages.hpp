#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "common/contents.hpp"
#include "io/file/input_file.hpp"
#include "io/formats/tiff/tiff_handle.hpp"
#include "io/formats/tiff/tiff_page.hpp"

namespace kopix::io {

/// libtiff reads no more than this, and so neither do most programs.
constexpr std::int64_t most_tiff_pages = 1 << 20;

/// A TIFF file that is open for reading, by one thread at a time.
class OpenTiff {
 public:
  OpenTiff(const Path& path, Palettes palettes);

  [[nodiscard]] const InputFile& file() const { return m_file; }
  [[nodiscard]] const TiffHandle& handle() const { return m_tiff; }
  [[nodiscard]] Palettes palettes() const { return m_palettes; }

  /// Goes to the page whose directory is at that offset. The result holds until the next call.
  [[nodiscard]] TiffPage page_at(std::uint64_t offset) const;
  /// Throws unless libtiff read a page's header whole. Pages count from 1 here, and 0 is any.
  void require_header(bool succeeded, std::size_t page) const;

 private:
  InputFile m_file;
  TiffHandle m_tiff;
  Palettes m_palettes;
};

/// What some pages of a file have in common.
struct PageKind {
  /// Of one page. What it says of reading holds for all.
  Contents contents = {};
  Colours colours = Colours::unstated;
  int orientation = 1;
  bool is_planar = false;
  /// Across and down, as libtiff rounds it. 1 if it is not stated.
  std::array<float, 2> resolution = {1, 1};
  /// False for pages of several kinds that state different ones.
  bool has_one_resolution = true;
  bool is_preview = false;
  /// Why such pages cannot be read; else empty.
  std::string refusal = {};

  /// Equal for pages that can be frames of one stack.
  [[nodiscard]] auto likeness() const {
    const Shape& shape = contents.shape;
    return std::tuple(shape.rows, shape.cols, shape.channels, contents.type,
                      colours == Colours::white_is_zero, orientation, is_preview, refusal);
  }
};

/// The pages of a file, at 12 bytes each.
class TiffPages {
 public:
  /// Goes through all pages of a file that was just opened.
  explicit TiffPages(const OpenTiff& tiff);

  [[nodiscard]] const Path& path() const { return m_path; }
  [[nodiscard]] std::int64_t count() const { return std::ssize(m_offsets); }
  /// Of its directory.
  [[nodiscard]] std::uint64_t offset(std::int64_t page) const { return m_offsets[page]; }
  [[nodiscard]] const PageKind& kind(std::int64_t page) const { return m_kinds[m_kind_of[page]]; }
  /// Whether whole frames follow the last page's, with no page that points to them.
  [[nodiscard]] bool ends_in_frames() const { return m_ends_in_frames; }

 private:
  [[nodiscard]] PageKind kind_of_current_page(const OpenTiff& tiff);

  Path m_path;
  std::vector<std::uint64_t> m_offsets;
  std::vector<std::uint32_t> m_kind_of;
  std::vector<PageKind> m_kinds;
  bool m_ends_in_frames = false;
};

}  // namespace kopix::io
