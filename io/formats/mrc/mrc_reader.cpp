#include <algorithm>
#include <array>

#include "common/failure.hpp"
#include "common/index_range.hpp"
#include "io/arrays/axes.hpp"
#include "io/formats.hpp"
#include "io/formats/mrc/mrc_header.hpp"

namespace kopix::io {
namespace {

using Kind = SampleType::Kind;

/// MRC 2014 makes them signed. IMOD says which it wrote, and in older files only the stated range tells.
bool has_signed_bytes(const MrcHeader& header) {
  if (header.is_from_imod()) return (header.imod_flags & 1) != 0;
  return !(header.least >= 0 && header.greatest > 127);
}

SampleType sample_of(const Path& path, const MrcHeader& header) {
  const bool big = header.is_big_endian();
  switch (header.mode) {
    case MrcMode::bytes:
      return {has_signed_bytes(header) ? Kind::signed_integer : Kind::unsigned_integer};
    case MrcMode::rgb:
    case MrcMode::nibbles:
      return {};
    case MrcMode::i16:
      return {Kind::signed_integer, 2, big};
    case MrcMode::u16:
      return {Kind::unsigned_integer, 2, big};
    case MrcMode::f16:
      return {Kind::floating, 2, big};
    case MrcMode::f32:
      return {Kind::floating, 4, big};
    case MrcMode::c64:
      return {Kind::complex, 8, big};
    default:
      fail(path, "MRC mode ", static_cast<int>(header.mode), " is not supported; save it as mode 2 or 4");
  }
}

std::shared_ptr<const Metadata> metadata_of(const InputFile& file, const MrcHeader& header) {
  constexpr std::int64_t most_extended_bytes = 16 << 20;
  const auto spacing = [&](int axis) {
    const double size = header.pixel_size(axis);
    return size > 0 ? std::optional(Spacing{size, "angstrom"}) : std::nullopt;
  };
  Metadata metadata;
  metadata.col_spacing = spacing(0);
  metadata.row_spacing = spacing(1);
  if (header.is_one_volume()) metadata.frame_spacing = spacing(2);
  if (header.mode == MrcMode::rgb) metadata.colours = Colours::rgb;
  for (const auto& label : std::span(header.labels).first(header.label_count)) {
    std::string line(label.begin(), std::ranges::find(label, '\0'));
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) metadata.history.push_back(line);
  }
  const auto native = std::make_shared<MrcNative>();
  native->header = header;
  if (header.extended_bytes <= most_extended_bytes && !header.is_big_endian())
    native->extended_header = file.read(sizeof header, header.extended_bytes);
  metadata.native = native;
  return std::make_shared<const Metadata>(std::move(metadata));
}

class MrcReader final : public Reader {
 public:
  MrcReader(const Path& path, const ReadOptions& options) : m_workers(options.workers), m_file(path) {
    const MrcHeader header = read_mrc_header(m_file);
    const auto [cols, rows, frames] = header.extents;
    const std::int64_t channels = header.mode == MrcMode::rgb ? 3 : 1;
    m_sample = sample_of(path, header);
    m_offset = static_cast<std::int64_t>(sizeof header) + header.extended_bytes;
    m_has_nibbles = header.mode == MrcMode::nibbles;
    m_row_bytes = m_has_nibbles ? pieces_for(cols, 2) : cols * channels * m_sample.size;
    const std::int64_t bytes = checked_bytes(path, std::array<std::int64_t, 2>{frames, rows}, m_row_bytes);
    m_file.require(m_offset, bytes);
    // Some programs pad a file, but whole frames more are a header that was never brought up to date.
    if (const std::int64_t extra = m_file.size() - m_offset - bytes; extra >= bytes / frames)
      fail(path, "holds ", extra, " bytes more than the ", frames, " frames that its header accounts for");
    m_contents = {.shape = {frames, rows, cols, channels},
                  .type = element_type_for(path, m_sample),
                  .has_frame_axis = frames > 1 || header.space_group != 0,
                  .has_channel_axis = channels > 1,
                  .is_widened = is_widened(m_sample),
                  .metadata = metadata_of(m_file, header),
                  .has_plain_rows = true};
    require_axes_agree(path, options, axes_of(m_contents));
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }
  void read(std::int64_t first, std::span<std::byte> frames) override { read_rows(first, 0, frames); }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    if (!m_has_nibbles)
      return read_samples(*m_workers, m_file, m_offset, m_sample, m_contents.element_at(frame, first_row),
                          rows);
    const std::int64_t cols = m_contents.shape.cols;
    const std::int64_t count = std::ssize(rows) / cols;
    m_file.read(m_offset + (frame * m_contents.shape.rows + first_row) * m_row_bytes,
                rows.first(count * m_row_bytes));
    // Backwards, because the pixels overwrite the bytes. The first pixel of a byte is its low half.
    for (std::int64_t row = count; row-- > 0;) {
      for (std::int64_t col = cols; col-- > 0;)
        rows[row * cols + col] = rows[row * m_row_bytes + col / 2] >> (col % 2 * 4) & std::byte{15};
    }
  }

 private:
  std::shared_ptr<Workers> m_workers;
  InputFile m_file;
  SampleType m_sample;
  std::int64_t m_offset = 0;
  bool m_has_nibbles = false;
  std::int64_t m_row_bytes = 0;
  Contents m_contents;
};

}  // namespace

std::unique_ptr<Reader> read_mrc(const Path& path, const ReadOptions& options) {
  return std::make_unique<MrcReader>(path, options);
}

}  // namespace kopix::io
