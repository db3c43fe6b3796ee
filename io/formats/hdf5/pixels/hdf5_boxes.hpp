#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "io/formats/hdf5/pixels/hdf5_dataset.hpp"

namespace kopix::io {

/// An open dataset, from which the library reads any box on one thread. It takes the library's lock by
/// itself.
class Hdf5Boxes {
 public:
  explicit Hdf5Boxes(const Hdf5Array& array);
  Hdf5Boxes(const Hdf5Boxes&) = delete;
  Hdf5Boxes& operator=(const Hdf5Boxes&) = delete;
  ~Hdf5Boxes();

  /// For use in with_hdf5.
  [[nodiscard]] const Hdf5Id& dataset() const { return m_dataset; }
  /// As it gives them. If those are the file's own bytes, a caller may read them without the library.
  [[nodiscard]] SampleType sample() const { return m_sample; }
  [[nodiscard]] bool gives_stored_bytes() const { return m_gives_stored_bytes; }

  void read(Box box, std::span<std::byte> samples);

 private:
  void open_dataset();
  void choose_type();
  void read_part(Box part, const Box& whole, std::byte* samples) const;
  std::int64_t open_sources_of(std::int64_t index);
  void close();

  const Hdf5Array& m_array;
  SampleType m_sample;
  bool m_gives_stored_bytes = false;
  Hdf5Id m_file;
  Hdf5Id m_dataset;
  Hdf5Id m_type;
  std::ptrdiff_t m_group = 0;
};

}  // namespace kopix::io
