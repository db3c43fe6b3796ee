#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/file/input_file.hpp"

// A page's tags as the file holds them. libtiff has no list of them, drops all but the first of several
// descriptions, and rounds fractions to floats.

namespace kopix::io {

// The tags that are not in every libtiff's list.
constexpr std::uint16_t metamorph_planes_tag = 33629;
constexpr std::uint16_t image_history_tag = 37395;
constexpr std::uint16_t imagej_lengths_tag = 50838;
constexpr std::uint16_t imagej_blocks_tag = 50839;

class TiffDirectory {
 public:
  struct Entry {
    std::uint16_t tag;
    std::uint16_t type;
    std::uint64_t count;
    /// Of its values in the file.
    std::uint64_t offset;
  };

  /// By default the file's first. Throws if it is cut off.
  explicit TiffDirectory(const InputFile& file, std::optional<std::uint64_t> offset = {});

  [[nodiscard]] bool is_big_endian() const { return m_is_big_endian; }
  [[nodiscard]] const std::vector<Entry>& entries() const { return m_entries; }

  // A tag whose values lie outside the file counts as absent, and gives nothing.
  [[nodiscard]] std::uint64_t count(std::uint16_t tag) const;
  [[nodiscard]] std::string bytes(std::uint16_t tag) const;
  /// Of an unsigned, rational or floating-point tag.
  [[nodiscard]] std::vector<double> numbers(std::uint16_t tag) const;
  [[nodiscard]] double number(std::uint16_t tag, double if_absent) const;
  /// One for each time that the tag comes.
  [[nodiscard]] std::vector<std::string> texts(std::uint16_t tag) const;

 private:
  [[nodiscard]] const Entry* find(std::uint16_t tag) const;
  [[nodiscard]] std::string values_of(const Entry& entry) const;
  [[nodiscard]] std::uint64_t decode(std::string_view bytes) const;

  const InputFile* m_file;
  bool m_is_big_endian = false;
  std::vector<Entry> m_entries;
};

/// The tags of a page that is to be written, in a little-endian file.
class NewDirectory {
 public:
  explicit NewDirectory(bool is_big) : m_is_big(is_big) {}

  void set_shorts(std::uint16_t tag, const std::vector<std::int64_t>& values);
  void set_longs(std::uint16_t tag, const std::vector<std::int64_t>& values);
  /// As wide as the file's offsets.
  void set_offsets(std::uint16_t tag, const std::vector<std::int64_t>& values);
  /// The nearest fraction to a value between 2^-30 and 2^30.
  void set_rational(std::uint16_t tag, double value);
  void set_text(std::uint16_t tag, const std::string& text);
  void set_bytes(std::uint16_t tag, const std::string& bytes);

  /// The directory and then its values, for an even offset. Unless it is the last, the next comes right
  /// after.
  [[nodiscard]] std::string encode(std::int64_t offset, bool is_last) const;
  /// The 16 bytes that start a file.
  static std::string file_header(bool is_big, std::int64_t first_directory);

 private:
  struct Values {
    std::uint16_t type;
    std::size_t count;
    std::string bytes;
  };

  void set_integers(std::uint16_t tag, std::uint16_t type, const std::vector<std::int64_t>& values);

  bool m_is_big;
  /// TIFF wants them in order.
  std::map<std::uint16_t, Values> m_tags;
};

}  // namespace kopix::io
