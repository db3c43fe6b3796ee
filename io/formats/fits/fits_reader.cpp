#include <strings.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>

#include "common/failure.hpp"
#include "common/index_range.hpp"
#include "common/parse.hpp"
#include "io/axes.hpp"
#include "io/file/input_file.hpp"
#include "io/file/layers.hpp"
#include "io/file/locked.hpp"
#include "io/formats.hpp"
#include "io/formats/fits/fits_file.hpp"

namespace kopix::io {
namespace {

using Kind = SampleType::Kind;

std::optional<Exposure> exposure_in(const std::vector<std::string>& cards) {
  // A camera's bias may state its shortest exposure, and not 0.
  const std::string kind = value_in(cards, "IMAGETYP") + value_in(cards, "OBSTYPE");
  for (const char* word : {"BIAS", "ZERO", "OFFSET"}) {
    if (kind.find(word) != std::string::npos) return Exposure{};
  }
  for (const char* keyword : {"EXPTIME", "EXPOSURE"}) {
    std::string value = value_in(cards, keyword);
    // FITS allows Fortran's exponents.
    std::ranges::replace(value, 'D', 'E');
    if (const std::optional<double> seconds = parse_number(value); seconds && *seconds >= 0)
      return Exposure{*seconds, *seconds};
  }
  return std::nullopt;
}

RowOrder row_order_in(const std::vector<std::string>& cards) {
  const std::string order = value_in(cards, "ROWORDER");
  if (order == "TOP-DOWN") return RowOrder::top_down;
  return order == "BOTTOM-UP" ? RowOrder::bottom_up : RowOrder::unstated;
}

class FitsReader final : public Reader {
 public:
  FitsReader(const Path& path, const ReadOptions& options)
      : m_path(path),
        m_file(opened(path)),
        m_extents(move_to_image(options.part)),
        m_axes(path, m_extents, options, stated_axes()) {
    choose_sample();
    require_whole_data();
    m_contents = m_axes.contents(path, m_sample);
    if (is_compressed()) allow_for_tiles();
    m_contents.cards = std::make_shared<const std::vector<std::string>>(
        merged_cards(m_inherited, descriptive_cards(m_path, file())));
    m_contents.exposure = exposure_in(*m_contents.cards);
    m_contents.row_order = row_order_in(*m_contents.cards);
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t count = std::ssize(frames) / m_contents.frame_bytes();
    m_axes.fill(m_path, first, count, m_sample.size, frames,
                [&](std::int64_t from, std::int64_t some, std::span<std::byte> stored) {
                  if (m_layers) return m_layers->read(from, stored);
                  if (is_compressed())
                    return unpack(frames_of(m_extents, m_contents.has_frame_axis, from, some), stored);
                  fetch(m_contents.element_at(from, 0), some * m_contents.frame_elements(), stored);
                });
    decode_in_place(m_path, m_sample, frames);
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    fetch(m_contents.element_at(frame, first_row), std::ssize(rows) / size_of(m_contents.type), rows);
    decode_in_place(m_path, m_sample, rows);
  }

 private:
  /// Calls read(CFITSIO's type, the value for blanks, a flag that it sets, status).
  template <class Read>
  void read_with(const Read& read) const {
    float single_nan = std::numeric_limits<float>::quiet_NaN();
    double double_nan = std::numeric_limits<double>::quiet_NaN();
    void* const nan = m_sample.size == 4 ? static_cast<void*>(&single_nan) : &double_nan;
    const int long_type = m_sample.kind == Kind::signed_integer ? TLONGLONG : TULONGLONG;
    int any_blank = 0;
    int status = 0;
    read(is_widened(m_sample) ? long_type : fits_data_type(m_contents.type), m_has_blanks ? nan : nullptr,
         &any_blank, &status);
    if (status == 0) return;
    const std::optional<std::string> packing = value_of("ZCMPTYPE");
    require_fits(m_path,
                 packing ? text("cannot read its tiles of type ", *packing) : "cannot read its pixels",
                 status);
  }

  void fetch(std::int64_t first, std::int64_t count, std::span<std::byte> stored) const {
    read_with([&](int type, void* blank, int* any_blank, int* status) {
      fits_read_img(file(), type, 1 + first, count, blank, stored.data(), any_blank, status);
    });
  }

  /// The call above knows compressed images of at most three axes.
  void unpack(const Box& box, std::span<std::byte> stored) const {
    std::vector<long> first(std::max(box.starts.size(), image_extents().size()), 1);
    std::vector<long> last = first;
    std::vector<long> steps = first;
    for (std::size_t axis = 0; axis < box.starts.size(); ++axis) {
      const std::size_t ours = box.starts.size() - 1 - axis;
      first[axis] = box.starts[ours] + 1;
      last[axis] = box.starts[ours] + box.counts[ours];
    }
    read_with([&](int type, void* blank, int* any_blank, int* status) {
      fits_read_subset(file(), type, first.data(), last.data(), steps.data(), blank, stored.data(), any_blank,
                       status);
    });
  }

  [[nodiscard]] bool is_compressed() const {
    int status = 0;
    return fits_is_compressed_image(file(), &status) != 0;
  }

  void allow_for_tiles() {
    if (number_of("ZBITPIX", 0) == LONGLONG_IMG)
      fail(m_path, "CFITSIO cannot unpack 64-bit integers; save it without compression");
    Extents tile = m_extents;
    for (std::size_t axis = 1; axis <= tile.size(); ++axis) {
      std::int64_t& length = tile[tile.size() - axis];
      const auto whole = static_cast<double>(length);
      length =
          std::llround(std::clamp(number_of(text("ZTILE", axis).c_str(), axis == 1 ? whole : 1), 1.0, whole));
    }
    m_contents.has_plain_rows = false;
    // CFITSIO holds a tile as it is stored, unpacked and converted, and keeps the last of each column of
    // tiles.
    const std::int64_t columns = pieces_for(m_extents.back(), tile.back());
    m_contents.reader_bytes +=
        (3 * std::max<std::int64_t>(m_sample.size, 4) + columns * m_sample.size) * elements_in(tile);
    if (m_contents.has_frame_axis && tile[0] > 1) {
      m_layers.emplace(m_path, m_extents, tile, m_sample.size, std::bind_front(&FitsReader::unpack, this));
      m_contents.reader_bytes += m_layers->bytes();
    }
  }

  /// This call takes no URL or filter, and an absolute name is never a ~ or standard input.
  static FitsHandle opened(const Path& path) {
    fitsfile* file = nullptr;
    int status = 0;
    fits_open_diskfile(&file, absolute(path).c_str(), READONLY, &status);
    require_fits(path, "cannot read its FITS header", status);
    return FitsHandle(file);
  }

  [[nodiscard]] fitsfile* file() const { return m_file.get(); }

  [[nodiscard]] std::optional<std::string> value_of(const char* keyword) const {
    std::array<char, FLEN_VALUE> value{};
    int status = 0;
    return fits_read_key(file(), TSTRING, keyword, value.data(), nullptr, &status) == 0
               ? std::optional(std::string(value.data()))
               : std::nullopt;
  }

  /// Of the current unit; none unless it is an image with pixels.
  [[nodiscard]] Extents image_extents() const {
    int type = 0;
    int rank = 0;
    int status = 0;
    fits_get_hdu_type(file(), &type, &status);
    if (type != IMAGE_HDU) return {};
    fits_get_img_dim(file(), &rank, &status);
    std::vector<LONGLONG> fastest_first(rank);
    fits_get_img_sizell(file(), rank, fastest_first.data(), &status);
    require_fits(m_path, "cannot read its FITS header", status);
    if (std::ranges::count(fastest_first, 0) > 0) return {};
    return {fastest_first.rbegin(), fastest_first.rend()};
  }

  /// False past the last.
  [[nodiscard]] bool move_to(std::int64_t extension) const {
    int status = 0;
    fits_movabs_hdu(file(), static_cast<int>(extension) + 1, nullptr, &status);
    if (status == END_OF_FILE) return false;
    require_fits(m_path, text("cannot read extension ", extension), status);
    return true;
  }

  Extents move_to_image(const std::string& part) {
    // Observatories describe the exposure in an empty first unit.
    if (image_extents().empty()) m_inherited = descriptive_cards(m_path, file());
    const std::optional<std::int64_t> number = parse_integer(part);
    std::string images;
    for (std::int64_t extension = 0; move_to(extension); ++extension) {
      Extents extents = image_extents();
      if (extents.empty()) continue;
      const std::optional<std::string> name = value_of("EXTNAME");
      if (part.empty() ||
          (number ? *number == extension : name && strcasecmp(name->c_str(), part.c_str()) == 0)) {
        if (extents.size() == 1) extents.insert(extents.begin(), 1);
        // Radio cubes have further axes of length 1.
        while (extents.size() > (has_channels() ? 4U : 3U) && extents.front() == 1)
          extents.erase(extents.begin());
        return extents;
      }
      images += text(images.empty() ? "" : ", ", extension, name ? " (" + *name + ")" : "");
    }
    if (images.empty()) fail(m_path, "it holds no image, only tables or headers");
    fail(m_path, "it has no image in extension ", part, "; its images are in ", images);
  }

  [[nodiscard]] bool has_channels() const {
    const std::optional<std::string> third = value_of("CTYPE3");
    return third == fits_channel_axis || third == "RGB";
  }

  [[nodiscard]] std::string_view stated_axes() const {
    if (m_extents.size() == 3) return has_channels() ? "chw" : "nhw";
    return m_extents.size() == 4 ? "nchw" : "";
  }

  [[nodiscard]] double number_of(const char* keyword, double if_absent) const {
    int status = 0;
    double value = 0;
    return fits_read_key(file(), TDOUBLE, keyword, &value, nullptr, &status) == 0 ? value : if_absent;
  }

  /// CFITSIO's choice truncates scaled 64-bit integers, and may be an f32 in which neighbouring values merge.
  [[nodiscard]] bool needs_double(int stored, int scaled) const {
    const double scale = number_of("BSCALE", 1);
    const double zero = number_of("BZERO", 0);
    if (stored == LONGLONG_IMG) return scale != 1 || (zero != 0 && zero != 0x1p63);
    return scaled == FLOAT_IMG && std::abs(zero) > 0x1p20 * std::abs(scale);
  }

  /// The least type that holds every scaled value, and NaN if some may be blank.
  void choose_sample() {
    int stored = 0;
    int scaled = 0;
    int column = 0;
    int status = 0;
    fits_get_img_type(file(), &stored, &status);
    fits_get_img_equivtype(file(), &scaled, &status);
    const bool compressed = is_compressed();
    require_fits(m_path, "cannot read its FITS header", status);
    // Looking for blanks in plain floats would turn infinities into NaN.
    std::string scales = "ZSCALE";
    const bool quantised =
        stored < 0 && compressed &&
        (value_of("ZSCALE") || fits_get_colnum(file(), CASEINSEN, scales.data(), &column, &status) == 0);
    m_has_blanks = quantised || (stored > 0 && (value_of("BLANK") || (compressed && value_of("ZBLANK"))));
    if (stored > 0 && needs_double(stored, scaled)) scaled = DOUBLE_IMG;
    if (m_has_blanks && scaled > 0) scaled = scaled < LONG_IMG ? FLOAT_IMG : DOUBLE_IMG;
    const bool is_unsigned =
        scaled == BYTE_IMG || scaled == USHORT_IMG || scaled == ULONG_IMG || scaled == ULONGLONG_IMG;
    // The codes are bit counts, but for 10, 20, 40 and 80, which stand for 8, 16, 32 and 64 with the other
    // sign.
    const int size = scaled == SBYTE_IMG ? 2 : std::abs(scaled) / (scaled % 10 == 0 ? 10 : 8);
    m_sample = {scaled < 0    ? Kind::floating
                : is_unsigned ? Kind::unsigned_integer
                              : Kind::signed_integer,
                size};
  }

  /// CFITSIO reads whole blocks, and says only that it failed.
  void require_whole_data() const {
    checked_bytes(m_path, m_extents, m_sample.size);
    LONGLONG header = 0;
    LONGLONG data = 0;
    LONGLONG end = 0;
    int status = 0;
    fits_get_hduaddrll(file(), &header, &data, &end, &status);
    require_fits(m_path, "cannot find the end of its image", status);
    if (const std::int64_t size = InputFile(m_path).size(); size < end) {
      fail(m_path, "truncated: it has ", size, " bytes, but its image, padded to a block of 2880, ends at ",
           end);
    }
  }

  Path m_path;
  FitsHandle m_file;
  std::vector<std::string> m_inherited;
  Extents m_extents;
  Axes m_axes;
  SampleType m_sample;
  bool m_has_blanks = false;
  Contents m_contents;
  std::optional<Layers> m_layers;
};

}  // namespace

std::unique_ptr<Reader> read_fits(const Path& path, const ReadOptions& options) {
  return read_locked(with_fits, [&] { return std::make_unique<FitsReader>(path, options); });
}

}  // namespace kopix::io
