#include "io/formats/hdf5/hdf5_handle.hpp"

#include <bit>
#include <mutex>
#include <set>

#include "common/failure.hpp"

namespace kopix::io {
namespace {

class Silence {
 public:
  Silence() {
    H5Eget_auto2(H5E_DEFAULT, &m_printer, &m_data);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() { H5Eset_auto2(H5E_DEFAULT, m_printer, m_data); }

 private:
  H5E_auto2_t m_printer = nullptr;
  void* m_data = nullptr;
};

}  // namespace

void with_hdf5(const std::function<void()>& work) {
  static std::mutex library;
  const std::scoped_lock lock(library);
  const Silence silence;
  work();
}

void require_hdf5(const Path& path, std::string_view doing, bool succeeded) {
  if (succeeded) return;
  std::string reason;
  H5Ewalk2(
      H5E_DEFAULT, H5E_WALK_UPWARD,
      [](unsigned depth, const H5E_error2_t* error, void* text) {
        if (depth == 0) *static_cast<std::string*>(text) = error->desc;
        return 0;
      },
      &reason);
  fail(path, doing, ": ", reason);
}

Hdf5Id open_hdf5(const Path& path) {
  return Hdf5Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
}

std::vector<std::string> datasets_in(const Path& path, const Hdf5Id& file, bool (*wanted)(hid_t dataset)) {
  std::vector<std::string> links;
  const herr_t status = H5Lvisit(
      file.get(), H5_INDEX_NAME, H5_ITER_INC,
      [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* found) {
        // What a soft link names has a link of its own.
        if (link->type != H5L_TYPE_SOFT)
          static_cast<std::vector<std::string>*>(found)->push_back(text('/', name));
        return 0;
      },
      &links);
  require_hdf5(path, "cannot list its datasets", status >= 0);
  std::vector<std::string> names;
  std::set<std::pair<unsigned long, haddr_t>> seen;
  for (const std::string& name : links) {
    const Hdf5Id object(H5Oopen(file.get(), name.c_str(), H5P_DEFAULT));
    H5O_info_t about{};
    const bool broken = !object.valid() || H5Oget_info(object.get(), &about) < 0;
    if (broken || (about.type == H5O_TYPE_DATASET && wanted(object.get()) &&
                   seen.emplace(about.fileno, about.addr).second)) {
      names.push_back(name);
    }
  }
  return names;
}

Hdf5Id memory_type(SampleType sample, const std::string& real, const std::string& imag) {
  using Kind = SampleType::Kind;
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

Hdf5Id selecting(Hdf5Id space, const Box& box) {
  const std::vector<hsize_t> starts(box.starts.begin(), box.starts.end());
  const std::vector<hsize_t> counts(box.counts.begin(), box.counts.end());
  const herr_t status =
      H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, starts.data(), nullptr, counts.data(), nullptr);
  return status < 0 ? Hdf5Id() : std::move(space);
}

}  // namespace kopix::io
