#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include "common/failure.hpp"
#include "io/file/output_file.hpp"
#include "io/formats.hpp"
#include "io/formats/tiff/tiff_handle.hpp"
#include "io/samples.hpp"

namespace kopix::io {
namespace {

constexpr std::int64_t strip_bytes = 1 << 20;

/// Classic TIFF, which more programs read, has 32-bit offsets.
bool needs_big_tiff(const Contents& contents) {
  const std::int64_t most_header_bytes = 512 + 8 * contents.shape.channels + contents.frame_bytes() / 1024;
  return contents.shape.frames * (contents.frame_bytes() + most_header_bytes) > UINT32_MAX;
}

/// One uncompressed page per frame.
class TiffWriter final : public Writer {
 public:
  TiffWriter(const Output& output, const Contents& contents)
      : m_file(output),
        m_tiff(output.file, m_file.descriptor(), needs_big_tiff(contents)),
        m_contents(contents) {
    require(m_tiff.get() != nullptr);
  }

  void append(std::span<const std::byte> frames) override {
    for (; !frames.empty(); frames = frames.subspan(m_contents.frame_bytes())) write_page(frames.data());
  }

  void finish() override {
    m_tiff.close();
    m_file.commit();
  }

 private:
  void require(bool succeeded) const {
    if (succeeded) return;
    if (errno != 0) m_file.fail_with_errno();
    fail(m_file.path(), "cannot write it: ", m_tiff.take_complaint());
  }

  template <class... Values>
  void set(std::uint32_t tag, Values... values) const {
    require(TIFFSetField(m_tiff.get(), tag, values...) != 0);
  }

  void describe_page(std::int64_t strip_rows) const {
    constexpr std::array sample_formats{SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT, SAMPLEFORMAT_IEEEFP};
    const Shape& shape = m_contents.shape;
    const SampleType sample = sample_type_of(m_contents.type);
    const std::optional<Alpha>& alpha = m_contents.alpha;
    const bool is_colour = alpha ? alpha->channel >= 3 : shape.channels == 3 || shape.channels == 4;
    set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(shape.rows));
    set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(shape.cols));
    set(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(strip_rows));
    set(TIFFTAG_SAMPLESPERPIXEL, static_cast<int>(shape.channels));
    set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * sample.size));
    set(TIFFTAG_SAMPLEFORMAT, sample_formats.at(static_cast<std::size_t>(sample.kind)));
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set(TIFFTAG_PHOTOMETRIC, is_colour ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    const std::int64_t colours = is_colour ? 3 : 1;
    std::vector<std::uint16_t> extra(shape.channels - colours, EXTRASAMPLE_UNSPECIFIED);
    if (alpha)
      extra.at(alpha->channel - colours) =
          alpha->is_premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    if (!extra.empty()) set(TIFFTAG_EXTRASAMPLES, static_cast<int>(extra.size()), extra.data());
  }

  /// The pixels, or a copy of them whose alpha is scaled to what TIFF takes for opaque.
  const std::byte* with_full_alpha(std::span<const std::byte> pixels) {
    const std::optional<Alpha>& alpha = m_contents.alpha;
    const double full = opaque_in(m_contents.type);
    if (!alpha || alpha->opaque == full) return pixels.data();
    m_rescaled.assign(pixels.begin(), pixels.end());
    with_type(m_contents.type, [&]<class T>(T value) {
      for (std::size_t at = alpha->channel * sizeof value; at < pixels.size();
           at += m_contents.shape.channels * sizeof value) {
        std::memcpy(&value, &m_rescaled[at], sizeof value);
        value = static_cast<T>(value / alpha->opaque * full);
        std::memcpy(&m_rescaled[at], &value, sizeof value);
      }
    });
    return m_rescaled.data();
  }

  void write_page(const std::byte* frame) {
    const std::int64_t rows = m_contents.shape.rows;
    const std::int64_t row_bytes = m_contents.frame_bytes() / rows;
    const std::int64_t strip_rows = std::clamp<std::int64_t>(strip_bytes / row_bytes, 1, rows);
    errno = 0;
    describe_page(strip_rows);
    for (std::int64_t row = 0; row < rows; row += strip_rows) {
      const std::int64_t bytes = std::min(strip_rows, rows - row) * row_bytes;
      // libtiff does not change a raw strip, though it takes it as writable.
      auto* strip =
          const_cast<std::byte*>(with_full_alpha({frame + row * row_bytes, static_cast<std::size_t>(bytes)}));
      require(TIFFWriteRawStrip(m_tiff.get(), static_cast<std::uint32_t>(row / strip_rows), strip, bytes) ==
              bytes);
    }
    require(TIFFWriteDirectory(m_tiff.get()) != 0);
  }

  OutputFile m_file;
  TiffHandle m_tiff;
  Contents m_contents;
  std::vector<std::byte> m_rescaled;
};

}  // namespace

std::unique_ptr<Writer> write_tiff(const Output& output, const Contents& contents) {
  const Path& path = output.file;
  require_real(path, "TIFF", contents);
  // libtiff reads no more pages than this.
  constexpr std::int64_t most_pages = 1 << 20;
  const Shape& shape = contents.shape;
  if (shape.frames > most_pages || std::cmp_greater(std::max(shape.rows, shape.cols), UINT32_MAX) ||
      shape.channels > UINT16_MAX) {
    fail(path, "TIFF cannot hold ", shape.frames, " frames of ", frame_size(shape), "; write an .npy file");
  }
  return std::make_unique<TiffWriter>(output, contents);
}

}  // namespace kopix::io
