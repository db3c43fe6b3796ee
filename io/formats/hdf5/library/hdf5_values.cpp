#include "io/formats/hdf5/library/hdf5_values.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/formats/hdf5/library/hdf5_filters.hpp"
#include "io/formats/hdf5/library/hdf5_heap.hpp"
#include "io/unicode.hpp"

namespace kopix::io {
namespace {

bool is_self_contained(const Hdf5Id& type) {
  switch (H5Tget_class(type.get())) {
    case H5T_STRING:
      return H5Tis_variable_str(type.get()) == 0;
    case H5T_ARRAY:
      return is_self_contained(Hdf5Id(H5Tget_super(type.get())));
    case H5T_COMPOUND:
      for (int member = 0; member < H5Tget_nmembers(type.get()); ++member) {
        if (!is_self_contained(Hdf5Id(H5Tget_member_type(type.get(), member)))) return false;
      }
      return true;
    case H5T_NO_CLASS:
    case H5T_REFERENCE:
    case H5T_VLEN:
      return false;
    default:
      return true;
  }
}

}  // namespace

Hdf5Values::Hdf5Values(Hdf5Id holder)
    : m_holder(std::move(holder)), m_is_attribute(H5Iget_type(m_holder.get()) == H5I_ATTR) {
  if (!m_holder.valid()) return;
  m_type = Hdf5Id((m_is_attribute ? H5Aget_type : H5Dget_type)(m_holder.get()));
  m_space = Hdf5Id((m_is_attribute ? H5Aget_space : H5Dget_space)(m_holder.get()));
  constexpr std::size_t most_bytes = std::size_t{1} << 27;
  const std::size_t count = H5Sget_simple_extent_npoints(m_space.get());
  if (count <= most_bytes / std::max(H5Tget_size(m_type.get()), sizeof(double))) m_count = count;
}

bool Hdf5Values::read(hid_t type, void* values) const {
  if (m_count == 0) return false;
  return m_is_attribute ? H5Aread(m_holder.get(), type, values) >= 0
                        : read_filtered(m_holder, type, H5S_ALL, H5S_ALL, values);
}

std::vector<std::string> Hdf5Values::strings() const {
  std::vector<std::string> found;
  if (H5Tget_class(m_type.get()) != H5T_STRING) return found;
  if (const std::optional<std::string> fixed = bytes()) {
    const std::size_t size = H5Tget_size(m_type.get());
    for (std::size_t start = 0; start < fixed->size(); start += size)
      found.emplace_back(fixed->substr(start, size).c_str());
  }
  if (H5Tis_variable_str(m_type.get()) <= 0) return found;
  if (!has_sound_heap(m_holder, m_count, 1, std::bind_front(&Hdf5Values::read, this))) return found;
  std::vector<char*> strings(m_count);
  if (!read(m_type.get(), static_cast<void*>(strings.data()))) return found;
  for (char* const string : strings) {
    found.emplace_back(string != nullptr ? string : "");
    H5free_memory(string);
  }
  return found;
}

std::vector<std::string> Hdf5Values::texts() const {
  std::vector<std::string> found = strings();
  for (std::string& each : found) {
    each.erase(each.find_last_not_of(' ') + 1);
    each = valid_utf8(each);
  }
  return found;
}

std::string Hdf5Values::text() const {
  if (m_count != 1) return {};
  const std::vector<std::string> all = texts();
  return all.empty() ? std::string() : all[0];
}

std::vector<double> Hdf5Values::numbers() const {
  if (!sample_in(m_type)) return {};
  std::vector<double> found(m_count);
  if (!read(H5T_NATIVE_DOUBLE, found.data())) found.clear();
  return found;
}

std::optional<double> Hdf5Values::number() const {
  if (m_count != 1) return std::nullopt;
  const std::vector<double> all = numbers();
  return !all.empty() && std::isfinite(all[0]) ? std::optional(all[0]) : std::nullopt;
}

std::optional<std::string> Hdf5Values::bytes() const {
  if (!is_self_contained(m_type)) return std::nullopt;
  if (H5Sget_simple_extent_npoints(m_space.get()) == 0) return std::string();
  std::string found(m_count * H5Tget_size(m_type.get()), '\0');
  return read(m_type.get(), found.data()) ? std::optional(std::move(found)) : std::nullopt;
}

}  // namespace kopix::io
