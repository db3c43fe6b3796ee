#pragma once

#include <tiffio.h>

#include <cstdint>
#include <memory>
#include <string>

#include "io/file/input_file.hpp"

namespace kopix::io {

/// A TIFF file that libtiff has open for reading. What libtiff would print about it is kept for
/// take_complaint().
class TiffHandle {
 public:
  /// At the first page. get() is null if that fails.
  explicit TiffHandle(const InputFile& file);
  TiffHandle(const TiffHandle&) = delete;
  TiffHandle& operator=(const TiffHandle&) = delete;

  [[nodiscard]] TIFF* get() const { return m_tiff.get(); }
  /// Opens the file anew, as if its first page were the one whose directory is at that offset. libtiff's own
  /// way to a page goes through all the others, and keeps 100 bytes for each.
  [[nodiscard]] bool restart_at(std::uint64_t offset) const;

  /// The first error since the last call, or the first warning that pixels or tags were lost; else empty.
  [[nodiscard]] std::string take_complaint() const;

 private:
  void open() const;
  static tmsize_t read(void* handle, void* bytes, tmsize_t count);
  static toff_t seek(void* handle, toff_t offset, int whence);

  const InputFile& m_file;
  /// What libtiff is given for the file's first bytes, unless it is empty.
  mutable std::string m_header;
  mutable std::uint64_t m_position = 0;
  mutable std::string m_complaint;
  mutable std::unique_ptr<TIFF, void (*)(TIFF*)> m_tiff;
};

/// A tag of the current page. T must be the type that libtiff uses for that tag.
template <class T>
T tiff_tag(TIFF* tiff, std::uint32_t tag, T if_absent) {
  TIFFGetField(tiff, tag, &if_absent);
  return if_absent;
}

}  // namespace kopix::io
