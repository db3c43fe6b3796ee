#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/formats/hdf5/library/hdf5_handle.hpp"
#include "io/formats/hdf5/library/hdf5_text.hpp"

namespace kopix::io {

/// The text or numbers in an attribute or a small dataset. What is absent, damaged, of the other kind or too
/// large for metadata reads as nothing.
class Hdf5Values {
 public:
  explicit Hdf5Values(Hdf5Id holder);

  [[nodiscard]] const Hdf5Id& type() const { return m_type; }
  [[nodiscard]] const Hdf5Id& space() const { return m_space; }
  [[nodiscard]] Extents extents() const { return extents_in(m_space); }

  /// Of fixed or variable length, byte for byte.
  [[nodiscard]] std::vector<std::string> strings() const;
  /// In UTF-8, and without padding.
  [[nodiscard]] std::vector<std::string> texts() const;
  /// Empty unless there is exactly one.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::vector<double> numbers() const;
  /// Nothing unless there is exactly one, which is finite.
  [[nodiscard]] std::optional<double> number() const;
  /// As they are stored, if their type points to nothing outside them.
  [[nodiscard]] std::optional<std::string> bytes() const;

 private:
  [[nodiscard]] bool read(hid_t type, void* values) const;

  Hdf5Id m_holder;
  bool m_is_attribute;
  Hdf5Id m_type;
  Hdf5Id m_space;
  std::size_t m_count = 0;
};

}  // namespace kopix::io
