#include "io/formats/hdf5/library/hdf5_handle.hpp"

#include <array>
#include <bit>
#include <memory>
#include <mutex>

#include "common/failure.hpp"
#include "io/formats/hdf5/library/hdf5_filters.hpp"

namespace kopix::io {
namespace {

using Kind = SampleType::Kind;

class Silence {
 public:
  Silence() {
    H5Eget_auto2(H5E_DEFAULT, &m_printer, &m_data);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() {
    // The library does not free the messages of a thread that ends.
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, m_printer, m_data);
  }

 private:
  H5E_auto2_t m_printer = nullptr;
  void* m_data = nullptr;
};

}  // namespace

void with_hdf5(const std::function<void()>& work) {
  static std::mutex library;
  const std::scoped_lock lock(library);
  const Silence silence;
  static std::once_flag registered;
  std::call_once(registered, register_filters);
  work();
}

std::string hdf5_reason() {
  std::string reason;
  H5Ewalk2(
      H5E_DEFAULT, H5E_WALK_UPWARD,
      [](unsigned depth, const H5E_error2_t* error, void* text) {
        if (depth == 0) *static_cast<std::string*>(text) = error->desc;
        return 0;
      },
      &reason);
  // A failed read's reason has a date with a newline in it.
  std::erase(reason, '\n');
  return reason;
}

void require_hdf5(const Path& path, std::string_view doing, bool succeeded) {
  if (!succeeded) fail(path, doing, ": ", hdf5_reason());
}

std::string member_name(const Hdf5Id& type, unsigned index) {
  const std::unique_ptr<char, decltype(&H5free_memory)> name(H5Tget_member_name(type.get(), index),
                                                             H5free_memory);
  return name ? name.get() : "";
}

std::optional<SampleType> sample_in(const Hdf5Id& type) {
  const auto size = static_cast<std::int64_t>(std::bit_ceil(H5Tget_size(type.get())));
  const H5T_class_t type_class = H5Tget_class(type.get());
  // The library's conversions trust a damaged type that has more bits than room.
  if ((type_class == H5T_INTEGER || type_class == H5T_FLOAT) &&
      H5Tget_precision(type.get()) + H5Tget_offset(type.get()) > 8 * H5Tget_size(type.get())) {
    return std::nullopt;
  }
  switch (type_class) {
    case H5T_INTEGER:
      return SampleType{
          H5Tget_sign(type.get()) == H5T_SGN_NONE ? Kind::unsigned_integer : Kind::signed_integer, size};
    case H5T_FLOAT:
      return SampleType{Kind::floating, std::max<std::int64_t>(size, 4)};
    case H5T_ENUM:
      // h5py's booleans.
      if (size == 1 && H5Tget_nmembers(type.get()) == 2 && member_name(type, 0) == "FALSE")
        return SampleType{};
      return sample_in(Hdf5Id(H5Tget_super(type.get())));
    case H5T_COMPOUND: {
      const bool is_pair = H5Tget_nmembers(type.get()) == 2 &&
                           H5Tget_member_class(type.get(), 0) == H5T_FLOAT &&
                           H5Tget_member_class(type.get(), 1) == H5T_FLOAT;
      if (is_pair && member_name(type, 0).starts_with('r') && member_name(type, 1).starts_with('i'))
        return SampleType{Kind::complex, size};
      return std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

Hdf5Id memory_type(SampleType sample, const std::string& real, const std::string& imag) {
  if (sample.kind == Kind::complex) {
    const std::int64_t half = sample.size / 2;
    const Hdf5Id part = memory_type({Kind::floating, half});
    Hdf5Id pair(H5Tcreate(H5T_COMPOUND, sample.size));
    H5Tinsert(pair.get(), real.c_str(), 0, part.get());
    H5Tinsert(pair.get(), imag.c_str(), half, part.get());
    return pair;
  }
  if (sample.kind == Kind::floating)
    return Hdf5Id(H5Tcopy(sample.size == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
  const std::vector<hid_t> by_size{H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64};
  Hdf5Id integer(H5Tcopy(by_size.at(std::countr_zero(static_cast<std::uint64_t>(sample.size)))));
  if (sample.kind == Kind::signed_integer) H5Tset_sign(integer.get(), H5T_SGN_2);
  return integer;
}

Hdf5Id space_of(const Extents& extents) {
  const std::vector<hsize_t> lengths(extents.begin(), extents.end());
  return Hdf5Id(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr));
}

Hdf5Id space_of(const Hdf5Id& dataset) {
  return Hdf5Id(H5Dget_space(dataset.get()));
}

Extents extents_in(const Hdf5Id& space) {
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = H5Sget_simple_extent_dims(space.get(), extents.data(), nullptr);
  return {extents.begin(), extents.begin() + std::max(rank, 0)};
}

Hdf5Id selecting(Hdf5Id space, const Box& box) {
  const std::vector<hsize_t> starts(box.starts.begin(), box.starts.end());
  const std::vector<hsize_t> counts(box.counts.begin(), box.counts.end());
  const herr_t status =
      H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, starts.data(), nullptr, counts.data(), nullptr);
  return status < 0 ? Hdf5Id() : std::move(space);
}

}  // namespace kopix::io
