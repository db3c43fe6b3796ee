#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "common/buffer.hpp"
#include "common/failure.hpp"
#include "io/file/locked.hpp"
#include "io/file/output_file.hpp"
#include "io/formats.hpp"
#include "io/formats/fits/cfitsio.hpp"
#include "io/formats/fits/header.hpp"
#include "io/formats/fits/source.hpp"

namespace kopix::io {
namespace fits {
namespace {

/// One primary image, with a plane for each channel.
class FitsWriter final : public Writer {
 public:
  FitsWriter(const Output& output, const Contents& contents) : m_output(output), m_contents(contents) {
    constexpr std::array image_types{BYTE_IMG, USHORT_IMG, SHORT_IMG, ULONG_IMG,
                                     LONG_IMG, FLOAT_IMG,  DOUBLE_IMG};
    const ResultHeader header(contents);
    std::vector<LONGLONG> extents(header.extents.begin(), header.extents.end());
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
    for (std::size_t at = 0; at < header.lines.size(); at += card_bytes)
      fits_write_record(file, header.lines.substr(at, card_bytes).c_str(), &status);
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
    require(
        fits_write_img(m_file.get(), data_type_of(m_contents.type), 1 + m_written, count, elements, &status));
    m_written += count;
  }

  void require(int status) const {
    if (status != 0 && errno != 0) m_output.fail_with_errno();
    require_success(m_output.path(), "cannot write it", status);
  }

  OutputFile m_output;
  Handle m_file;
  Contents m_contents;
  std::int64_t m_written = 0;
};

/// What a file holds, as far as it can be read.
struct Holdings {
  explicit Holdings(const Path& path) {
    try {
      Source source(path);
      bool has_primary_cards = false;
      for (std::optional<Unit> unit = source.first(); unit; unit = source.after(*unit)) {
        if (unit->number == 0) has_primary_cards = !descriptive(unit->cards).empty();
        if (unit->data_bytes > 0) ++units_with_data;
        if (unit->number > 0 && unit->data_bytes == 0) has_empty_extension = true;
        if (unit->number > 0 && unit->cards.word("INHERIT") == "F") has_separate_primary = has_primary_cards;
      }
    } catch (const Failure&) {
      return;
    }
  }

  std::int64_t units_with_data = 0;
  bool has_empty_extension = false;
  /// Whether the primary header has cards that an extension does not inherit.
  bool has_separate_primary = false;
};

}  // namespace
}  // namespace fits

std::string lost_from_fits(const Path& path, const Contents& result) {
  // write_fits refuses a file with further data.
  const fits::Holdings holdings(path);
  if (holdings.has_empty_extension) return "other extensions";
  if (holdings.has_separate_primary) return "primary header";
  return fits::ResultHeader(result).lost;
}

std::unique_ptr<Writer> write_fits(const Output& output, const Contents& contents) {
  const Path& path = output.file;
  require_real(path, "FITS", contents);
  // An observation keeps its errors, flags and tables beside the image.
  if (const auto units = is_regular_file(path) ? fits::Holdings(path).units_with_data : 0; units > 1) {
    fail(path, "kopix writes whole files, and this one holds ", units,
         " images or tables; choose another name, or remove it first");
  }
  return write_locked(fits::with_cfitsio,
                      [&] { return std::make_unique<fits::FitsWriter>(output, contents); });
}

}  // namespace kopix::io
