#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>

#include <kopix/detail/kernel/numbers.hpp>
#include <kopix/options/reduce.hpp>

namespace kopix {

/// The largest radius of a stencil.
inline constexpr int max_stencil_radius = 8;

namespace detail {

/// Where the neighbours lie along one axis.
template <int Radius>
struct NeighbourOffsets {
  std::int64_t bytes[2 * Radius + 1];
  /// A bit for each neighbour that the constant border replaces.
  unsigned constant;
};

/// Reads the neighbours of one pixel when they are asked for. Once the functor is inlined, the compiler drops
/// this object, and loads a pixel only once for all the results of a thread.
template <class Stored, class Value, int FrameRadius, int Radius>
struct Neighbours {
  static constexpr int loaded_radius = FrameRadius == 0 && Radius == 1 ? 1 : 0;

  const std::byte* data;
  NeighbourOffsets<FrameRadius> frames;
  /// Along the thread's sliver, and across it.
  NeighbourOffsets<Radius> along;
  NeighbourOffsets<Radius> across;
  Value constant;
  /// Whether the sliver runs along a row.
  bool is_transposed;
  Position position;
  /// The pixels of the pixel's own frame that have been loaded already, up to `loaded_radius` across.
  Stored loaded[2 * Radius + 1][2 * loaded_radius + 1];
  bool has_loaded;

  [[nodiscard]] KOPIX_INLINE Value at(int frame, int row, int col) const {
    // For offsets that are constants, this test costs nothing.
    if (larger(frame, -frame) > FrameRadius || larger(row, -row) > Radius || larger(col, -col) > Radius)
      Kokkos::abort("kopix: a stencil's functor reads past its radius");
    const int f = frame + FrameRadius;
    const int i = (is_transposed ? col : row) + Radius;
    const int j = (is_transposed ? row : col) + Radius;
    if (has_loaded && frame == 0 && larger(j - Radius, Radius - j) <= loaded_radius)
      return widened<Value>(loaded[i][j - Radius + loaded_radius]);
    const Stored stored =
        *reinterpret_cast<const Stored*>(data + frames.bytes[f] + across.bytes[j] + along.bytes[i]);
    const bool is_constant = ((frames.constant >> f | along.constant >> i | across.constant >> j) & 1U) != 0;
    return is_constant ? constant : widened<Value>(stored);
  }
};

}  // namespace detail

/// The pixels of a frame that lie up to `Radius` rows and columns from one of them.
template <class T, int Radius, class Stored = T>
class Neighbourhood2D {
 public:
  using value_type = T;
  using Reader = detail::Neighbours<Stored, T, 0, Radius>;

  KOPIX_INLINE explicit Neighbourhood2D(const Reader& reader) : m_reader(reader) {}

  /// The pixel that lies so far down and to the right.
  KOPIX_INLINE T operator()(int row, int col) const { return m_reader.at(0, row, col); }
  /// The indices of the result in the destination.
  [[nodiscard]] KOPIX_INLINE Position position() const { return m_reader.position; }

 private:
  Reader m_reader;
};

/// The same for a volume, whose first axis is the frames.
template <class T, int Radius, class Stored = T>
class Neighbourhood3D {
 public:
  using value_type = T;
  using Reader = detail::Neighbours<Stored, T, Radius, Radius>;

  KOPIX_INLINE explicit Neighbourhood3D(const Reader& reader) : m_reader(reader) {}

  KOPIX_INLINE T operator()(int frame, int row, int col) const { return m_reader.at(frame, row, col); }
  [[nodiscard]] KOPIX_INLINE Position position() const { return m_reader.position; }

 private:
  Reader m_reader;
};

}  // namespace kopix
