#include <tiff.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

#include "common/failure.hpp"
#include "common/index_range.hpp"
#include "io/arrays/samples.hpp"
#include "io/arrays/strip_packer.hpp"
#include "io/file/output_file.hpp"
#include "io/formats.hpp"
#include "io/formats/tiff/tiff_directory.hpp"
#include "io/formats/tiff/tiff_metadata.hpp"
#include "io/formats/tiff/tiff_pages.hpp"

namespace kopix::io {
namespace {

constexpr std::int64_t header_bytes = 16;

/// Scales alpha to what TIFF takes for opaque.
void make_alpha_full(const Contents& contents, const Alpha& alpha, std::span<std::byte> pixels) {
  with_type(contents.type, [&, full = opaque_in(contents.type)]<class T>(T value) {
    for (std::size_t at = alpha.channel * sizeof value; at < pixels.size();
         at += contents.shape.channels * sizeof value) {
      std::memcpy(&value, &pixels[at], sizeof value);
      value = static_cast<T>(value / alpha.opaque * full);
      std::memcpy(&pixels[at], &value, sizeof value);
    }
  });
}

/// TIFF's horizontal predictor. All but the first pixel of each row become differences, which pack better.
template <class Word>
void take_differences(std::span<const std::byte> rows, std::int64_t row_bytes, std::int64_t pixel_bytes,
                      std::byte* result) {
  for (std::int64_t row = 0; row < std::ssize(rows); row += row_bytes) {
    std::memcpy(result + row, &rows[row], pixel_bytes);
    for (std::int64_t at = row + pixel_bytes; at < row + row_bytes; at += sizeof(Word)) {
      Word value = 0;
      Word left = 0;
      std::memcpy(&value, &rows[at], sizeof value);
      std::memcpy(&left, &rows[at - pixel_bytes], sizeof left);
      value -= left;
      std::memcpy(result + at, &value, sizeof value);
    }
  }
}

/// All pages' pixels in one run, and then all their tags. ImageJ and tifffile count on such a run in a stack
/// that has a description. libtiff would put each page's tags in between.
class TiffWriter final : public Writer {
 public:
  TiffWriter(const Output& output, const Contents& contents, std::int64_t pages_per_frame)
      : m_file(output),
        m_contents(contents),
        m_compression(output.compression),
        m_pages_per_frame(pages_per_frame),
        m_pages(contents.shape.frames * pages_per_frame),
        m_row_bytes(contents.frame_bytes() / contents.shape.rows / pages_per_frame),
        m_strip_rows(StripCutter::strip_rows(contents)),
        m_strips(output, contents, pages_per_frame, std::bind_front(&TiffWriter::write_strip, this)),
        m_packer(output, std::bind_front(&TiffWriter::append_packed, this)) {
    if (!is_packed()) write_header();
  }

  void append(std::span<const std::byte> rows) override { m_strips.append(rows); }

  [[nodiscard]] std::optional<OpenArray> open_array() const override {
    if (is_packed() || m_pages_per_frame > 1 || rescales_alpha()) return std::nullopt;
    return OpenArray{m_file.unfinished(), header_bytes};
  }

  void finish() override {
    constexpr std::int64_t bytes_at_once = 1 << 20;
    if (is_packed()) write_header();
    std::int64_t written = tags_start();
    std::string tags;
    NewDirectory page = first_directory();
    for (std::int64_t number = 0; number < m_pages; ++number) {
      if (number == 1) page = directory();
      set_strips(number, page);
      const bool is_last = number + 1 == m_pages;
      tags += page.encode(written + std::ssize(tags), is_last);
      if (!is_last && std::ssize(tags) < bytes_at_once) continue;
      write(written, tags);
      written += std::ssize(std::exchange(tags, {}));
    }
    m_file.commit();
  }

 private:
  [[nodiscard]] bool is_packed() const { return m_compression != Compression::none; }
  [[nodiscard]] bool has_predictor() const { return is_packed() && is_integer(m_contents.type); }
  [[nodiscard]] bool rescales_alpha() const {
    return m_pages_per_frame == 1 && m_contents.alpha &&
           m_contents.alpha->opaque != opaque_in(m_contents.type);
  }
  [[nodiscard]] std::int64_t plain_offset(std::int64_t page, std::int64_t row) const {
    return header_bytes + (page * m_contents.shape.rows + row) * m_row_bytes;
  }

  void write(std::int64_t offset, const std::string& bytes) const {
    m_file.write_at(offset, std::as_bytes(std::span(bytes)));
  }

  [[nodiscard]] std::int64_t tags_start() const {
    return 2 * pieces_for(is_packed() ? m_packed_starts.back() : plain_offset(m_pages, 0), 2);
  }

  /// Needs the size of all pixels.
  void write_header() {
    // Classic TIFF, which more programs read, has 32-bit offsets.
    const std::int64_t tag_bytes = std::ssize(first_directory().encode(0, true)) +
                                   (m_pages - 1) * std::ssize(directory().encode(0, true));
    m_is_big = std::cmp_greater(tags_start() + tag_bytes, UINT32_MAX);
    write(0, NewDirectory::file_header(m_is_big, tags_start()));
  }

  void write_strip(const Strip& strip, const StripCutter::Fetch& fetch, Lane& lane) {
    const auto prepare = [&] {
      const std::span<std::byte> samples = fetch();
      if (rescales_alpha()) make_alpha_full(m_contents, m_contents.alpha.value_or(Alpha{}), samples);
      if (!has_predictor()) return samples;
      const std::span<std::byte> room = lane.scratch(1, std::ssize(samples), m_file.path());
      const std::int64_t size = size_of(m_contents.type);
      const auto differences =
          size == 1 ? take_differences<std::uint8_t>
                    : (size == 2 ? take_differences<std::uint16_t> : take_differences<std::uint32_t>);
      differences(samples, m_row_bytes, m_row_bytes / m_contents.shape.cols, room.data());
      return room;
    };
    if (is_packed()) return m_packer.pack(strip, lane, prepare);
    m_file.write_at(plain_offset(strip.frame * m_pages_per_frame + strip.plane, strip.rows.first), prepare());
  }

  void append_packed(const Strip& /*strip*/, std::span<const std::byte> packed) {
    m_file.write_at(m_packed_starts.back(), packed);
    m_packed_starts.push_back(m_packed_starts.back() + std::ssize(packed));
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
    constexpr std::array codecs{COMPRESSION_NONE, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_ZSTD};
    page.set_shorts(TIFFTAG_COMPRESSION, {codecs.at(static_cast<std::size_t>(m_compression))});
    if (has_predictor()) page.set_shorts(TIFFTAG_PREDICTOR, {PREDICTOR_HORIZONTAL});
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
    const std::int64_t strips = pieces_for(m_contents.shape.rows, m_strip_rows);
    // The strips of a frame's pages were packed in turn.
    std::int64_t packed =
        number / m_pages_per_frame * strips * m_pages_per_frame + number % m_pages_per_frame;
    std::vector<std::int64_t> offsets;
    std::vector<std::int64_t> lengths;
    IndexRange{0, m_contents.shape.rows}.for_each_piece(m_strip_rows, [&](const IndexRange& rows) {
      offsets.push_back(is_packed() ? m_packed_starts[packed] : plain_offset(number, rows.first));
      lengths.push_back(is_packed() ? m_packed_starts[packed + 1] - offsets.back()
                                    : rows.count * m_row_bytes);
      packed += m_pages_per_frame;
    });
    page.set_longs(TIFFTAG_ROWSPERSTRIP, {m_strip_rows});
    page.set_offsets(TIFFTAG_STRIPOFFSETS, offsets);
    page.set_offsets(TIFFTAG_STRIPBYTECOUNTS, lengths);
  }

  OutputFile m_file;
  Contents m_contents;
  Compression m_compression;
  std::int64_t m_pages_per_frame;
  std::int64_t m_pages;
  std::int64_t m_row_bytes;
  std::int64_t m_strip_rows;
  StripCutter m_strips;
  StripPacker m_packer;
  /// Of each packed strip, and the end of the last.
  std::vector<std::int64_t> m_packed_starts{header_bytes};
  bool m_is_big = false;
};

}  // namespace

std::unique_ptr<Writer> write_tiff(const Output& output, const Contents& contents) {
  const Path& path = output.file;
  require_real(path, "TIFF", contents);
  const Shape& shape = contents.shape;
  const std::int64_t pages_per_frame = has_channel_pages(contents) ? shape.channels : 1;
  if (shape.frames > most_tiff_pages / pages_per_frame ||
      std::cmp_greater(std::max(shape.rows, shape.cols), UINT32_MAX) ||
      shape.channels / pages_per_frame > UINT16_MAX) {
    fail(path, "TIFF cannot hold ", shape.frames, " frames of ", frame_size(shape), "; write an .npy file");
  }
  return std::make_unique<TiffWriter>(output, contents, pages_per_frame);
}

}  // namespace kopix::io
