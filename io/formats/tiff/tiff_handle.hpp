#pragma once

#include <tiffio.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

namespace kopix::io {

/// A TIFF file that libtiff has open for reading. What libtiff would print about it is kept for
/// take_complaint().
class TiffHandle {
 public:
  /// get() is null if that fails.
  explicit TiffHandle(const std::filesystem::path& path);
  TiffHandle(const TiffHandle&) = delete;
  TiffHandle& operator=(const TiffHandle&) = delete;

  [[nodiscard]] TIFF* get() const { return m_tiff.get(); }

  /// The first error since the last call, or the first warning that pixels or tags were lost; else empty.
  [[nodiscard]] std::string take_complaint() const;

 private:
  mutable std::string m_complaint;
  std::unique_ptr<TIFF, void (*)(TIFF*)> m_tiff;
};

/// A tag of the current page. T must be the type that libtiff uses for that tag.
template <class T>
T tiff_tag(TIFF* tiff, std::uint32_t tag, T if_absent) {
  TIFFGetField(tiff, tag, &if_absent);
  return if_absent;
}

}  // namespace kopix::io
