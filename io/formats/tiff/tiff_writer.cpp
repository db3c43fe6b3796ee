#include <tiff.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "common/buffer.hpp"
#include "common/failure.hpp"
#include "common/index_range.hpp"
#include "io/file/output_file.hpp"
#include "io/formats.hpp"
#include "io/formats/strided_copy.hpp"
#include "io/formats/tiff/tiff_directory.hpp"
#include "io/formats/tiff/tiff_metadata.hpp"
#include "io/samples.hpp"

namespace kopix::io {
namespace {

constexpr std::int64_t strip_bytes = 1 << 20;
constexpr std::int64_t header_bytes = 16;

/// Uncompressed pages: all their pixels in one run, and then all their tags. ImageJ and tifffile count on
/// such a run in a stack that has a description. libtiff would put each page's tags in between.
class TiffWriter final : public Writer {
 public:
  TiffWriter(const Output& output, const Contents& contents, std::int64_t pages_per_frame)
      : m_file(output),
        m_contents(contents),
        m_pages_per_frame(pages_per_frame),
        m_pages(contents.shape.frames * pages_per_frame),
        m_page_bytes(contents.frame_bytes() / pages_per_frame) {
    // Classic TIFF, which more programs read, has 32-bit offsets.
    const std::int64_t tag_bytes = std::ssize(first_directory().encode(0, true)) +
                                   (m_pages - 1) * std::ssize(directory().encode(0, true));
    m_is_big = std::cmp_greater(tags_start() + tag_bytes, UINT32_MAX);
    write(NewDirectory::file_header(m_is_big, tags_start()));
  }

  void append(std::span<const std::byte> frames) override {
    const std::optional<Alpha>& alpha = m_contents.alpha;
    if (m_pages_per_frame > 1) {
      for (; !frames.empty(); frames = frames.subspan(m_contents.frame_bytes()))
        write_channels(frames.data());
    } else if (alpha && alpha->opaque != opaque_in(m_contents.type)) {
      write_with_full_alpha(frames, *alpha);
    } else {
      m_file.write(frames);
    }
  }

  void finish() override {
    std::int64_t written = header_bytes + m_pages * m_page_bytes;
    std::string tags(tags_start() - written, '\0');
    NewDirectory page = first_directory();
    for (std::int64_t number = 0; number < m_pages; ++number) {
      if (number == 1) page = directory();
      set_strips(number, page);
      const bool is_last = number + 1 == m_pages;
      tags += page.encode(written + std::ssize(tags), is_last);
      if (!is_last && std::ssize(tags) < strip_bytes) continue;
      written += std::ssize(tags);
      write(std::exchange(tags, {}));
    }
    m_file.commit();
  }

 private:
  void write(const std::string& bytes) const { m_file.write(std::as_bytes(std::span(bytes))); }

  [[nodiscard]] std::int64_t tags_start() const {
    return header_bytes + 2 * pieces_for(m_pages * m_page_bytes, 2);
  }

  [[nodiscard]] NewDirectory directory() const {
    constexpr std::array sample_formats{SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT, SAMPLEFORMAT_IEEEFP};
    const SampleType sample = sample_type_of(m_contents.type);
    const std::int64_t samples = m_contents.shape.channels / m_pages_per_frame;
    const auto for_each_sample = [&](std::int64_t value) {
      return std::vector<std::int64_t>(samples, value);
    };
    NewDirectory page(m_is_big);
    page.set_longs(TIFFTAG_IMAGELENGTH, {m_contents.shape.rows});
    page.set_longs(TIFFTAG_IMAGEWIDTH, {m_contents.shape.cols});
    page.set_shorts(TIFFTAG_SAMPLESPERPIXEL, {samples});
    page.set_shorts(TIFFTAG_BITSPERSAMPLE, for_each_sample(8 * sample.size));
    page.set_shorts(TIFFTAG_SAMPLEFORMAT,
                    for_each_sample(sample_formats.at(static_cast<std::size_t>(sample.kind))));
    page.set_shorts(TIFFTAG_PLANARCONFIG, {PLANARCONFIG_CONTIG});
    page.set_shorts(TIFFTAG_COMPRESSION, {COMPRESSION_NONE});
    set_strips(0, page);
    describe_pages(m_contents, page);
    return page;
  }

  [[nodiscard]] NewDirectory first_directory() const {
    NewDirectory page = directory();
    describe_stack(m_contents, page);
    return page;
  }

  void set_strips(std::int64_t number, NewDirectory& page) const {
    const std::int64_t row_bytes = m_page_bytes / m_contents.shape.rows;
    const std::int64_t rows = std::clamp<std::int64_t>(strip_bytes / row_bytes, 1, m_contents.shape.rows);
    std::vector<std::int64_t> offsets;
    std::vector<std::int64_t> lengths;
    for (std::int64_t start = 0; start < m_page_bytes; start += rows * row_bytes) {
      offsets.push_back(header_bytes + number * m_page_bytes + start);
      lengths.push_back(std::min(rows * row_bytes, m_page_bytes - start));
    }
    page.set_longs(TIFFTAG_ROWSPERSTRIP, {rows});
    page.set_offsets(TIFFTAG_STRIPOFFSETS, offsets);
    page.set_offsets(TIFFTAG_STRIPBYTECOUNTS, lengths);
  }

  void write_channels(const std::byte* frame) {
    const std::int64_t size = size_of(m_contents.type);
    const std::int64_t pixels = m_page_bytes / size;
    const std::int64_t at_once = items_per_piece(size, pixels);
    m_piece.resize(at_once * size);
    for (std::int64_t channel = 0; channel < m_pages_per_frame; ++channel) {
      for (std::int64_t first = 0; first < pixels; first += at_once) {
        const std::int64_t count = std::min(at_once, pixels - first);
        copy_strided(frame + (first * m_pages_per_frame + channel) * size, m_pages_per_frame * size,
                     m_piece.data(), size, count, size);
        m_file.write(std::span(m_piece).first(count * size));
      }
    }
  }

  /// Scales alpha to what TIFF takes for opaque.
  void write_with_full_alpha(std::span<const std::byte> pixels, const Alpha& alpha) {
    const std::int64_t pixel_bytes = m_contents.shape.channels * size_of(m_contents.type);
    while (!pixels.empty()) {
      const std::int64_t bytes = items_per_piece(pixel_bytes, std::ssize(pixels) / pixel_bytes) * pixel_bytes;
      m_piece.assign(pixels.begin(), pixels.begin() + bytes);
      with_type(m_contents.type, [&, full = opaque_in(m_contents.type)]<class T>(T value) {
        for (std::size_t at = alpha.channel * sizeof value; at < m_piece.size(); at += pixel_bytes) {
          std::memcpy(&value, &m_piece[at], sizeof value);
          value = static_cast<T>(value / alpha.opaque * full);
          std::memcpy(&m_piece[at], &value, sizeof value);
        }
      });
      m_file.write(m_piece);
      pixels = pixels.subspan(bytes);
    }
  }

  OutputFile m_file;
  Contents m_contents;
  std::int64_t m_pages_per_frame;
  std::int64_t m_pages;
  std::int64_t m_page_bytes;
  bool m_is_big = false;
  std::vector<std::byte> m_piece;
};

}  // namespace

std::unique_ptr<Writer> write_tiff(const Output& output, const Contents& contents) {
  const Path& path = output.file;
  require_real(path, "TIFF", contents);
  // libtiff reads no more pages than this.
  constexpr std::int64_t most_pages = 1 << 20;
  const Shape& shape = contents.shape;
  const std::int64_t pages_per_frame = has_channel_pages(contents) ? shape.channels : 1;
  if (shape.frames > most_pages / pages_per_frame ||
      std::cmp_greater(std::max(shape.rows, shape.cols), UINT32_MAX) ||
      shape.channels / pages_per_frame > UINT16_MAX) {
    fail(path, "TIFF cannot hold ", shape.frames, " frames of ", frame_size(shape), "; write an .npy file");
  }
  return std::make_unique<TiffWriter>(output, contents, pages_per_frame);
}

}  // namespace kopix::io
