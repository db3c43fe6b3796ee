#pragma once

#include <zlib.h>

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>

#include "io/file/input_file.hpp"
#include "io/formats/fits/units.hpp"

namespace kopix::io::fits {

/// Where a unit can be read at any offset. Any number of threads may open it there.
struct Place {
  Path file;
  std::int64_t number = 0;
  std::int64_t data_start = 0;
  /// Keeps a temporary file alive.
  std::shared_ptr<std::FILE> copy = {};
};

/// A FITS file, which may be packed with gzip.
class Source {
 public:
  explicit Source(const Path& path);

  [[nodiscard]] bool is_gzipped() const { return m_gzip != nullptr; }

  Unit first();
  std::optional<Unit> after(const Unit& unit);

  /// Throws if the file is too short for the unit's data. Nothing is unpacked for this.
  void require_room_for(const Unit& unit) const;
  /// Throws if a gzipped file is damaged anywhere from this unit on.
  void check_from(Unit unit);

  /// The file itself, or a copy of the unit in TMPDIR if it is gzipped, or has tiles that CFITSIO would not
  /// find.
  Place place_of(const Unit& unit);

 private:
  struct CloseGzip {
    void operator()(gzFile file) const { gzclose(file); }
  };

  std::int64_t read(std::int64_t offset, std::span<std::byte> bytes);
  std::optional<Unit> next(const Unit* previous);
  [[noreturn]] void fail_as_cut(const Unit& unit) const;

  InputFile m_file;
  std::unique_ptr<gzFile_s, CloseGzip> m_gzip;
};

}  // namespace kopix::io::fits
