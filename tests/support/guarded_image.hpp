#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <kopix/kopix.hpp>

#include "reference.hpp"

namespace testing {

using Exec = Kokkos::DefaultExecutionSpace;
using kopix::ElementType;
using kopix::Shape;
using reference::Position;
using reference::Region;
using Values = std::vector<double>;

enum class Layout : std::uint8_t {
  dense,
  aligned_pitch,
  odd_pitch,
  planar,
  column_major,
  stepped,
  mirrored,
  upside_down,
  reversed,
  /// Axes in any order and direction, with gaps, drawn from the shape and the offset.
  scrambled,
};

inline constexpr std::array all_layouts{
    Layout::dense,   Layout::aligned_pitch, Layout::odd_pitch,   Layout::planar,   Layout::column_major,
    Layout::stepped, Layout::mirrored,      Layout::upside_down, Layout::reversed, Layout::scrambled};

struct Placement {
  Layout layout = Layout::dense;
  /// Elements past an aligned address.
  int offset = 0;
};

/// Seeded, so that every run draws the same cases.
class Random {
 public:
  explicit Random(unsigned seed) : m_engine(seed) {}

  int integer(int low, int high) { return std::uniform_int_distribution<int>(low, high)(m_engine); }
  double real(double low, double high) { return std::uniform_real_distribution<double>(low, high)(m_engine); }
  template <class Choices>
  auto one_of(const Choices& choices) {
    return choices[static_cast<std::size_t>(integer(0, static_cast<int>(std::size(choices)) - 1))];
  }
  ElementType type() { return one_of(kopix::element_types); }
  Placement placement() { return {one_of(all_layouts), integer(0, 17)}; }
  /// From the whole range of an integer type, its ends included; floats reach past the range of 16 bits.
  double element(ElementType type);
  /// Each extent is from 1 to the one given.
  Shape shape(int frames, int rows, int cols, int channels);
  /// Elements for a shape. If `awkward`, they have many ties and, in floats, some NaN.
  Values spotty(ElementType type, const Shape& shape, bool awkward);
  /// A mask that is not 0 in about `percent` of its elements.
  Values flags(const Shape& shape, int percent);

 private:
  std::mt19937_64 m_engine;
};

/// An image in the execution space's memory and its twin on the host. Every byte round and between its pixels
/// is a guard, which reads as NaN; under AddressSanitizer, reading one is an error too.
class GuardedImage {
 public:
  GuardedImage(ElementType type, const Shape& shape, const Placement& placement = {});
  GuardedImage(ElementType type, const Shape& shape, const Placement& placement, Random& random);
  /// `values` are in (frame, row, column, channel) order, and a complex element takes two.
  GuardedImage(ElementType type, const Shape& shape, const Values& values, const Placement& placement = {});
  GuardedImage(const GuardedImage&) = delete;
  GuardedImage& operator=(const GuardedImage&) = delete;
  ~GuardedImage();

  [[nodiscard]] kopix::ImageView<void> view() const;
  /// The pixels as they were set, whatever has been written to view() since.
  [[nodiscard]] const Region& original() const { return m_original; }

  /// Waits, fetches the pixels and checks the guards.
  [[nodiscard]] Values values() const;
  void check(const std::function<reference::Expected(const Position&)>& expected) const;
  void check_untouched() const;

  friend std::ostream& operator<<(std::ostream& out, const GuardedImage& image);

 private:
  void assign(const std::function<double()>& next_value);
  void forbid_guards() const;
  void allow_guards() const;

  Placement m_placement;
  std::vector<std::byte> m_host;
  Region m_original;
  Kokkos::View<std::byte*> m_device;
};

/// One row of the given values.
inline GuardedImage row_of(ElementType type, const Values& values) {
  return {type, {.rows = 1, .cols = std::ssize(values)}, values};
}

/// The message of the kopix::Error that `call` throws, or nothing.
std::string error_of(const std::function<void()>& call);

}  // namespace testing

template <>
struct doctest::StringMaker<testing::Values> {
  static doctest::String convert(const testing::Values& values);
};

#define CHECK_REFUSED(call, words)                                                         \
  do {                                                                                     \
    const std::string message = testing::error_of([&] { call; });                          \
    CHECK_MESSAGE(message.find(words) != std::string::npos, "the error reads: ", message); \
  } while (false)
