#include "io/formats/tiff/tiff_directory.hpp"

#include <tiff.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "common/failure.hpp"

namespace kopix::io {
namespace {

/// 0 for an unknown type.
std::size_t value_size(std::uint16_t type) {
  constexpr std::array<std::size_t, 19> sizes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
  return type < sizes.size() ? sizes[type] : 0;
}

void append(std::string& bytes, std::uint64_t value, std::size_t size) {
  for (std::size_t byte = 0; byte < size; ++byte) bytes += static_cast<char>(value >> 8 * byte);
}

}  // namespace

TiffDirectory::TiffDirectory(const InputFile& file, std::optional<std::uint64_t> offset) : m_file(&file) {
  const std::string start = file.read(0, 4);
  m_is_big_endian = start[0] == 'M';
  const bool is_big = decode(start.substr(2)) == TIFF_VERSION_BIG;
  const int word = is_big ? 8 : 4;
  const int count_size = is_big ? 8 : 2;
  const std::size_t entry_size = 4 + 2 * word;
  if (!offset) offset = file.read_unsigned(word, word, m_is_big_endian);
  file.require(*offset, count_size);
  const auto first = static_cast<std::int64_t>(*offset) + count_size;
  const std::uint64_t count = file.read_unsigned(first - count_size, count_size, m_is_big_endian);
  if (count > UINT16_MAX) fail(file.path(), "damaged TIFF: a page claims ", count, " tags");
  // With the link to the next page: libtiff takes one that is cut off for the end of the stack.
  const std::string table = file.read(first, static_cast<std::int64_t>(count * entry_size + word));
  for (std::size_t at = 0; at < count * entry_size; at += entry_size) {
    const std::string_view stored = std::string_view(table).substr(at, entry_size);
    Entry entry{.tag = static_cast<std::uint16_t>(decode(stored.substr(0, 2))),
                .type = static_cast<std::uint16_t>(decode(stored.substr(2, 2))),
                .count = decode(stored.substr(4, word)),
                .offset = first + at + 4 + word};
    if (entry.count > word / std::max<std::size_t>(value_size(entry.type), 1))
      entry.offset = decode(stored.substr(4 + word));
    m_entries.push_back(entry);
  }
}

std::uint64_t TiffDirectory::decode(std::string_view bytes) const {
  std::uint64_t value = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at)
    value = value << 8 | static_cast<unsigned char>(bytes[m_is_big_endian ? at : bytes.size() - 1 - at]);
  return value;
}

const TiffDirectory::Entry* TiffDirectory::find(std::uint16_t tag) const {
  const auto found = std::ranges::find(m_entries, tag, &Entry::tag);
  return found == m_entries.end() ? nullptr : &*found;
}

std::string TiffDirectory::values_of(const Entry& entry) const {
  const auto file_size = static_cast<std::uint64_t>(m_file->size());
  const std::size_t size = value_size(entry.type);
  if (size == 0 || entry.offset > file_size || entry.count > (file_size - entry.offset) / size) return {};
  return m_file->read(static_cast<std::int64_t>(entry.offset), static_cast<std::int64_t>(entry.count * size));
}

std::uint64_t TiffDirectory::count(std::uint16_t tag) const {
  const Entry* const entry = find(tag);
  return entry == nullptr ? 0 : entry->count;
}

std::string TiffDirectory::bytes(std::uint16_t tag) const {
  const Entry* const entry = find(tag);
  return entry == nullptr ? "" : values_of(*entry);
}

std::vector<double> TiffDirectory::numbers(std::uint16_t tag) const {
  const std::string stored = bytes(tag);
  if (stored.empty()) return {};
  const std::uint16_t type = find(tag)->type;
  std::vector<double> values;
  for (std::size_t at = 0; at < stored.size(); at += value_size(type)) {
    const std::string_view value = std::string_view(stored).substr(at, value_size(type));
    if (type == TIFF_RATIONAL) {
      const auto divisor = static_cast<double>(decode(value.substr(4)));
      values.push_back(divisor == 0 ? 0 : static_cast<double>(decode(value.substr(0, 4))) / divisor);
    } else if (type == TIFF_FLOAT) {
      values.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(decode(value))));
    } else {
      values.push_back(type == TIFF_DOUBLE ? std::bit_cast<double>(decode(value))
                                           : static_cast<double>(decode(value)));
    }
  }
  return values;
}

double TiffDirectory::number(std::uint16_t tag, double if_absent) const {
  if (count(tag) != 1) return if_absent;
  const std::vector<double> values = numbers(tag);
  return values.empty() ? if_absent : values.front();
}

std::vector<std::string> TiffDirectory::texts(std::uint16_t tag) const {
  // Programs write two at most. A damaged page could name the whole file thousands of times.
  constexpr std::size_t most = 4;
  std::vector<std::string> texts;
  for (const Entry& entry : m_entries) {
    if (entry.tag != tag || texts.size() == most) continue;
    std::string& stored = texts.emplace_back(values_of(entry));
    stored.resize(std::min(stored.find('\0'), stored.size()));
  }
  return texts;
}

void NewDirectory::set_integers(std::uint16_t tag, std::uint16_t type,
                                const std::vector<std::int64_t>& values) {
  std::string bytes;
  for (const std::int64_t value : values) append(bytes, value, value_size(type));
  m_tags[tag] = {type, values.size(), std::move(bytes)};
}

void NewDirectory::set_shorts(std::uint16_t tag, const std::vector<std::int64_t>& values) {
  set_integers(tag, TIFF_SHORT, values);
}

void NewDirectory::set_longs(std::uint16_t tag, const std::vector<std::int64_t>& values) {
  set_integers(tag, TIFF_LONG, values);
}

void NewDirectory::set_offsets(std::uint16_t tag, const std::vector<std::int64_t>& values) {
  set_integers(tag, m_is_big ? TIFF_LONG8 : TIFF_LONG, values);
}

void NewDirectory::set_rational(std::uint16_t tag, double value) {
  // The last step of the continued fraction that fits, so that a pixel of 0.65 comes back as just that.
  // Some programs take both parts for signed.
  std::array<double, 2> fraction{1, 0};
  std::array<double, 2> before{0, 1};
  for (double rest = value;;) {
    const double whole = std::floor(rest);
    const std::array next{whole * fraction[0] + before[0], whole * fraction[1] + before[1]};
    if (std::max(next[0], next[1]) > INT32_MAX) break;
    before = std::exchange(fraction, next);
    if (rest == whole) break;
    rest = 1 / (rest - whole);
  }
  set_longs(tag, {std::llround(fraction[0]), std::llround(fraction[1])});
  m_tags[tag] = {TIFF_RATIONAL, 1, m_tags[tag].bytes};
}

void NewDirectory::set_text(std::uint16_t tag, const std::string& text) {
  m_tags[tag] = {TIFF_ASCII, text.size() + 1, text + '\0'};
}

void NewDirectory::set_bytes(std::uint16_t tag, const std::string& bytes) {
  m_tags[tag] = {TIFF_BYTE, bytes.size(), bytes};
}

std::string NewDirectory::encode(std::int64_t offset, bool is_last) const {
  const std::size_t word = m_is_big ? 8 : 4;
  std::string table;
  append(table, m_tags.size(), m_is_big ? 8 : 2);
  const std::uint64_t values_start = offset + table.size() + m_tags.size() * (4 + 2 * word) + word;
  std::string long_values;
  for (const auto& [tag, values] : m_tags) {
    append(table, tag, 2);
    append(table, values.type, 2);
    append(table, values.count, word);
    if (values.bytes.size() <= word) {
      table.append(values.bytes).append(word - values.bytes.size(), '\0');
    } else {
      append(table, values_start + long_values.size(), word);
      long_values.append(values.bytes).append(values.bytes.size() % 2, '\0');
    }
  }
  append(table, is_last ? 0 : values_start + long_values.size(), word);
  return table + long_values;
}

std::string NewDirectory::file_header(bool is_big, std::int64_t first_directory) {
  std::string header = "II";
  append(header, is_big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
  if (is_big) append(header, 8, 4);
  append(header, first_directory, 8);
  header.resize(16);
  return header;
}

}  // namespace kopix::io
