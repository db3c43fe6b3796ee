#include <functional>
#include <iomanip>
#include <string>
#include <vector>

#include "common/failure.hpp"
#include "io/arrays/strips.hpp"
#include "io/file/output_file.hpp"
#include "io/formats.hpp"
#include "io/formats/fits/cfitsio.hpp"
#include "io/formats/fits/header.hpp"
#include "io/formats/fits/source.hpp"

namespace kopix::io {
namespace fits {
namespace {

constexpr std::int64_t record_bytes = 2880;

/// FITS has signed integers only, but for bytes. Wider unsigned ones are stored less half their range.
bool is_offset(ElementType type) {
  return type == ElementType::u16 || type == ElementType::u32;
}

/// Padded to whole records.
std::string header_for(const Contents& contents) {
  const ResultHeader result(contents);
  std::string lines;
  const auto add = [&](const std::string& keyword, const auto& value) {
    lines += text(std::left, std::setw(8), keyword, "= ", std::right, std::setw(20), value,
                  std::string(card_bytes - 30, ' '));
  };
  const std::int64_t bits = 8 * size_of(contents.type);
  add("SIMPLE", 'T');
  add("BITPIX", is_integer(contents.type) ? bits : -bits);
  add("NAXIS", result.extents.size());
  for (std::size_t axis = 0; axis < result.extents.size(); ++axis)
    add(text("NAXIS", axis + 1), result.extents[axis]);
  add("EXTEND", 'T');
  if (is_offset(contents.type)) {
    add("BZERO", std::int64_t{1} << (bits - 1));
    add("BSCALE", 1);
  }
  lines += result.lines + "END";
  lines.resize(pieces_for(std::ssize(lines), record_bytes) * record_bytes, ' ');
  return lines;
}

/// One primary image, with a plane for each channel.
class FitsWriter final : public Writer {
 public:
  FitsWriter(const Output& output, const Contents& contents)
      : m_output(output),
        m_contents(contents),
        m_header(header_for(contents)),
        m_strips(output, contents, contents.shape.channels, std::bind_front(&FitsWriter::write_strip, this)) {
    m_output.write(std::as_bytes(std::span(m_header)));
  }

  void append(std::span<const std::byte> rows) override { m_strips.append(rows); }

  void finish() override {
    const std::int64_t bytes = m_contents.shape.frames * m_contents.frame_bytes();
    m_output.write_at(std::ssize(m_header) + bytes,
                      std::vector<std::byte>(pieces_for(bytes, record_bytes) * record_bytes - bytes));
    m_output.commit();
  }

 private:
  void write_strip(const Strip& strip, const StripCutter::Fetch& fetch, Lane& /*lane*/) const {
    const Shape& shape = m_contents.shape;
    const std::int64_t size = size_of(m_contents.type);
    const std::span<std::byte> samples = fetch();
    swap_bytes(samples, size);
    for (std::size_t high = 0; is_offset(m_contents.type) && high < samples.size(); high += size)
      samples[high] ^= std::byte{0x80};
    const std::int64_t row = (strip.frame * shape.channels + strip.plane) * shape.rows + strip.rows.first;
    m_output.write_at(std::ssize(m_header) + row * shape.cols * size, samples);
  }

  OutputFile m_output;
  Contents m_contents;
  std::string m_header;
  StripCutter m_strips;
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
  return std::make_unique<fits::FitsWriter>(output, contents);
}

}  // namespace kopix::io
