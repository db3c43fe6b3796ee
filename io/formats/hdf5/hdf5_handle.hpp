#pragma once

#include <hdf5.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/axes.hpp"

// What the HDF5 reader and writer share.

namespace kopix::io {

/// Owns an identifier of any kind, or none if the call that made it failed.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id = -1) : m_id(id) {}
  Hdf5Id(Hdf5Id&& other) noexcept : m_id(std::exchange(other.m_id, -1)) {}
  Hdf5Id& operator=(Hdf5Id&& other) noexcept {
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

/// Throws "path: doing: the library's innermost reason" unless the last call succeeded.
void require_hdf5(const Path& path, std::string_view doing, bool succeeded);

/// Invalid if it cannot be opened.
Hdf5Id open_hdf5(const Path& path);

/// The names of the datasets that are `wanted`, each once, and of links to other files that cannot be
/// followed.
std::vector<std::string> datasets_in(const Path& path, const Hdf5Id& file, bool (*wanted)(hid_t dataset));

/// A sample in memory. A complex one has two members with these names.
Hdf5Id memory_type(SampleType sample, const std::string& real = "r", const std::string& imag = "i");

Hdf5Id space_of(const Extents& extents);
Hdf5Id space_of(const Hdf5Id& dataset);

/// Invalid if that fails. The read or write that follows then refuses it, and names the file.
Hdf5Id selecting(Hdf5Id space, const Box& box);

}  // namespace kopix::io
