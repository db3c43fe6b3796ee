#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "common/buffer.hpp"
#include "common/failure.hpp"
#include "io/file/locked.hpp"
#include "io/file/output_file.hpp"
#include "io/formats.hpp"
#include "io/formats/fits/fits_file.hpp"

namespace kopix::io {
namespace {

/// One primary image, with a plane for each channel.
class FitsWriter final : public Writer {
 public:
  FitsWriter(const Output& output, const Contents& contents)
      : m_output(output), m_contents(contents) {
    constexpr std::array image_types{BYTE_IMG, USHORT_IMG, SHORT_IMG, ULONG_IMG,
                                     LONG_IMG, FLOAT_IMG,  DOUBLE_IMG};
    const Shape& shape = contents.shape;
    std::vector<LONGLONG> extents{shape.cols, shape.rows};
    if (shape.channels > 1) extents.push_back(shape.channels);
    if (shape.frames > 1 || contents.has_frame_axis) extents.push_back(shape.frames);
    fitsfile* file = nullptr;
    int status = 0;
    m_output.remake([&](const Path& name) {
      errno = 0;
      require(fits_create_diskfile(&file, name.c_str(), &status));
      m_file.reset(file);
    });
    errno = 0;
    fits_create_imgll(file, image_types.at(static_cast<std::size_t>(contents.type)),
                      static_cast<int>(extents.size()), extents.data(), &status);
    if (contents.cards) {
      for (const std::string& card :
           contents.pixels_moved ? without_geometry(*contents.cards) : *contents.cards) {
        // Some cameras write keywords that the standard forbids, such as CCD.TEMP.
        if (fits_write_record(file, card.c_str(), &status) != BAD_KEYCHAR) continue;
        status = 0;
        fits_write_comment(file, card.c_str(), &status);
      }
    }
    if (shape.channels > 1)
      fits_update_key_str(file, "CTYPE3", std::string(fits_channel_axis).c_str(), nullptr, &status);
    require(status);
  }

  /// Closing an unfinished image would first fill all of it with zeros.
  ~FitsWriter() override {
    int status = 0;
    if (m_file) fits_modify_key_lng(m_file.get(), "NAXIS1", 0, nullptr, &status);
  }

  void append(std::span<const std::byte> frames) override {
    const std::int64_t size = size_of(m_contents.type);
    const std::int64_t channels = m_contents.shape.channels;
    const std::int64_t pixels = m_contents.frame_elements() / channels;
    // CFITSIO swaps bytes in what it is given, so it gets a copy.
    const std::int64_t at_once = items_per_piece(size, pixels);
    const Buffer piece(m_output.path(), at_once * size);
    for (; !frames.empty(); frames = frames.subspan(m_contents.frame_bytes())) {
      for (std::int64_t channel = 0; channel < channels; ++channel) {
        for (std::int64_t first = 0; first < pixels; first += at_once) {
          const std::int64_t count = std::min(at_once, pixels - first);
          const std::int64_t run = channels == 1 ? count : 1;
          for (std::int64_t pixel = 0; pixel < count; pixel += run) {
            std::memcpy(piece.data() + pixel * size,
                        frames.data() + ((first + pixel) * channels + channel) * size, run * size);
          }
          write_elements(piece.data(), count);
        }
      }
    }
  }

  void finish() override {
    int status = 0;
    errno = 0;
    require(fits_close_file(m_file.release(), &status));
    // CFITSIO drops the result of its last flush.
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO) m_output.fail_with_errno();
    m_output.commit();
  }

 private:
  void write_elements(std::byte* elements, std::int64_t count) {
    int status = 0;
    errno = 0;
    require(fits_write_img(m_file.get(), fits_data_type(m_contents.type), 1 + m_written, count, elements,
                           &status));
    m_written += count;
  }

  void require(int status) const {
    if (status != 0 && errno != 0) m_output.fail_with_errno();
    require_fits(m_output.path(), "cannot write it", status);
  }

  OutputFile m_output;
  FitsHandle m_file;
  Contents m_contents;
  std::int64_t m_written = 0;
};

/// For each header and data unit, as far as they can be read, whether it has data.
std::vector<bool> units_of(const Path& path) {
  fitsfile* file = nullptr;
  int status = 0;
  fits_open_diskfile(&file, absolute(path).c_str(), READONLY, &status);
  const FitsHandle owner(file);
  std::vector<bool> units;
  for (; status == 0; fits_movrel_hdu(file, 1, nullptr, &status)) {
    LONGLONG start = 0;
    LONGLONG end = 0;
    fits_get_hduaddrll(file, nullptr, &start, &end, &status);
    units.push_back(end > start);
  }
  return units;
}

}  // namespace

// NOLINTNEXTLINE(modernize-use-string-view): the table of formats sets the type
std::string lost_from_fits(const Path& path, const Contents& result) {
  // The cards of an empty primary header are carried over. write_fits refuses a file with further data.
  const std::vector<bool> units = units_of(path);
  if (!units.empty() && std::count(units.begin() + 1, units.end(), false) > 0) return "other extensions";
  const bool loses_cards =
      result.pixels_moved && result.cards && without_geometry(*result.cards) != *result.cards;
  return loses_cards ? "world coordinates or detector sections" : "";
}

std::unique_ptr<Writer> write_fits(const Output& output, const Contents& contents) {
  const Path& path = output.file;
  require_real(path, "FITS", contents);
  // An observation keeps its errors, flags and tables beside the image.
  if (const auto units = is_regular_file(path) ? std::ranges::count(units_of(path), true) : 0; units > 1) {
    fail(path, "kopix writes whole files, and this one holds ", units,
         " images or tables; choose another name, or remove it first");
  }
  return write_locked(with_fits, [&] { return std::make_unique<FitsWriter>(output, contents); });
}

}  // namespace kopix::io
