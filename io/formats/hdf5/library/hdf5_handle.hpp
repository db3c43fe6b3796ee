#pragma once

#include <hdf5.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/arrays/axes.hpp"

// What the HDF5 reader and writer share.

namespace kopix::io {

/// Shares an identifier of any kind, or has none if the call that made it failed.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id = -1) : m_id(id) {}
  Hdf5Id(Hdf5Id&& other) noexcept : m_id(std::exchange(other.m_id, -1)) {}
  Hdf5Id(const Hdf5Id& other) : m_id(other.m_id) {
    if (valid()) H5Iinc_ref(m_id);
  }
  Hdf5Id& operator=(Hdf5Id other) noexcept {
    std::swap(m_id, other.m_id);
    return *this;
  }
  ~Hdf5Id() { (void)close(); }

  [[nodiscard]] bool close() { return m_id < 0 || H5Idec_ref(std::exchange(m_id, -1)) >= 0; }
  [[nodiscard]] hid_t get() const { return m_id; }
  [[nodiscard]] bool valid() const { return m_id >= 0; }

 private:
  hid_t m_id;
};

/// Runs `work` on one thread at a time, since most builds of the library are not thread-safe. Meanwhile the
/// library prints no errors; the program's own setting returns afterwards.
void with_hdf5(const std::function<void()>& work);

/// The library's innermost reason why its last call failed.
std::string hdf5_reason();

/// Throws "path: doing: the library's reason" unless the last call succeeded.
void require_hdf5(const Path& path, std::string_view doing, bool succeeded);

/// What get(buffer, size) gives, which like snprintf returns the whole length.
template <class Get>
std::string text_from(const Get& get) {
  std::string found(std::max<ssize_t>(get(nullptr, 0), 0), '\0');
  get(found.data(), found.size() + 1);
  return found;
}

/// Nothing for text, records and the like. The library converts byte order and odd sizes as it reads.
std::optional<SampleType> sample_in(const Hdf5Id& type);
std::string member_name(const Hdf5Id& type, unsigned index);

/// A sample in memory. A complex one has two members with these names.
Hdf5Id memory_type(SampleType sample, const std::string& real = "r", const std::string& imag = "i");

/// That of a single value if there are no extents.
Hdf5Id space_of(const Extents& extents);
Hdf5Id space_of(const Hdf5Id& dataset);
Extents extents_in(const Hdf5Id& space);

/// Invalid if that fails. The read or write that follows then refuses it, and names the file.
Hdf5Id selecting(Hdf5Id space, const Box& box);

}  // namespace kopix::io
