#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "io/codecs/filters.hpp"
#include "io/file/input_file.hpp"
#include "io/formats/hdf5/pixels/hdf5_boxes.hpp"

namespace kopix::io {

/// Reads a dataset's chunks as they are stored, and unpacks them on all threads. The library, which takes one
/// thread at a time, only finds them.
class Hdf5Chunks {
 public:
  /// Null unless the dataset has chunks of its own, with built-in filters and a type that needs no
  /// conversion.
  static std::unique_ptr<Hdf5Chunks> of(const Hdf5Array& array, Hdf5Boxes& boxes, Workers& workers);

  Hdf5Chunks(const Hdf5Array& array, Hdf5Boxes& boxes, Workers& workers, std::vector<Filter> filters);

  /// The pixels that one thread takes on at a time.
  [[nodiscard]] std::int64_t task_bytes() const;
  void read(const Box& box, std::span<std::byte> samples) const;

 private:
  /// A bit of `skipped` is set for each filter that did not pack it.
  struct Packed {
    Bytes bytes;
    std::uint32_t skipped = 0;
  };

  /// No bytes for a chunk that was never written.
  [[nodiscard]] Packed fetch(const Box& chunk, Lane& lane) const;
  /// Gives `place` if that is not empty and the last filter can fill it, and else the lane's memory.
  [[nodiscard]] Bytes unpack(const Packed& packed, Room place, Lane& lane) const;
  [[nodiscard]] Room undo(const Filter& filter, Bytes filtered, Room room) const;

  const Hdf5Array& m_array;
  Hdf5Boxes& m_boxes;
  Workers& m_workers;
  std::vector<Filter> m_filters;
  /// If it is worth asking for the chunks' addresses, so that all threads can read at once.
  std::optional<InputFile> m_file;
};

}  // namespace kopix::io
