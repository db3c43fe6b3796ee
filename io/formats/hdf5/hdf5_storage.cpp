#include "io/formats/hdf5/hdf5_storage.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <sstream>
#include <system_error>
#include <utility>

#include "common/failure.hpp"

namespace kopix::io {
namespace {

/// What get(buffer, size) gives, which like snprintf returns the whole length.
template <class Get>
std::string text_from(const Get& get) {
  std::string found(std::max<ssize_t>(get(nullptr, 0), 0), '\0');
  get(found.data(), found.size() + 1);
  return found;
}

Path file_of(const Hdf5Id& dataset) {
  const auto name = [&](char* buffer, std::size_t size) { return H5Fget_name(dataset.get(), buffer, size); };
  return text_from(name);
}

Path folder_of(const Hdf5Id& dataset) {
  return absolute(file_of(dataset)).parent_path();
}

/// The folders that an environment variable of the library's lists.
std::vector<Path> folders_in(const char* variable, const Path& origin) {
  constexpr std::string_view origin_mark = "${ORIGIN}";
  const char* const list = std::getenv(variable);
  std::istringstream entries(list != nullptr ? list : "");
  std::vector<Path> folders;
  for (std::string entry; std::getline(entries, entry, ':');) {
    if (entry.starts_with(origin_mark)) entry.replace(0, origin_mark.size(), origin);
    folders.emplace_back(entry);
  }
  return folders;
}

/// Where the library looks for a source's file, in its order.
std::vector<Path> places_for(Path source, const Path& origin) {
  std::vector<Path> places;
  if (source.is_absolute()) places.push_back(std::exchange(source, source.filename()));
  for (const Path& folder : folders_in("HDF5_VDS_PREFIX", origin)) places.push_back(folder / source);
  places.insert(places.end(), {origin / source, source});
  return places;
}

/// Whether a source has all that a virtual dataset's mapping takes from it. One without an end takes what
/// there is.
bool fills_mapping(const Hdf5Id& source, const Hdf5Id& creation, std::size_t index) {
  using PerAxis = std::array<hsize_t, H5S_MAX_RANK>;
  const Hdf5Id held = space_of(source);
  const Hdf5Id taken(H5Pget_virtual_srcspace(creation.get(), index));
  if (H5Sget_select_type(taken.get()) == H5S_SEL_ALL) {
    const Hdf5Id filled(H5Pget_virtual_vspace(creation.get(), index));
    return H5Sget_simple_extent_npoints(held.get()) >= H5Sget_select_npoints(filled.get());
  }
  PerAxis extents{};
  PerAxis first{};
  PerAxis last{};
  const int rank = H5Sget_simple_extent_dims(held.get(), extents.data(), nullptr);
  H5Sget_select_bounds(taken.get(), first.data(), last.data());
  for (int axis = 0; axis < rank; ++axis) {
    if (last[axis] != H5S_UNLIMITED && last[axis] >= extents[axis]) return false;
  }
  return true;
}

class StorageCheck {
 public:
  StorageCheck(Path path, std::string name) : m_path(std::move(path)), m_name(std::move(name)) {}

  [[nodiscard]] Hdf5Storage of(const Hdf5Id& dataset, int depth = 0) const {
    const Hdf5Id creation(H5Dget_create_plist(dataset.get()));
    require_hdf5(m_path, "cannot read " + m_name, creation.valid());
    const H5D_layout_t layout = H5Pget_layout(creation.get());
    if (layout == H5D_VIRTUAL) return of_sources(dataset, creation, depth);
    require_filters(creation);
    std::set<Path> files = checked_raw_files(dataset, creation);
    files.insert(file_of(dataset));
    std::array<hsize_t, H5S_MAX_RANK> chunk{};
    const int rank = layout == H5D_CHUNKED ? H5Pget_chunk(creation.get(), chunk.size(), chunk.data()) : 0;
    return {.chunk = {chunk.begin(), chunk.begin() + std::max(rank, 0)},
            .is_filtered = H5Pget_nfilters(creation.get()) > 0,
            .is_virtual = false,
            .cuts = {},
            .files = std::move(files)};
  }

 private:
  void require_filters(const Hdf5Id& creation) const {
    for (int index = 0; index < H5Pget_nfilters(creation.get()); ++index) {
      std::array<char, 128> name{};
      std::size_t values = 0;
      const H5Z_filter_t filter = H5Pget_filter2(creation.get(), index, nullptr, &values, nullptr,
                                                 name.size() - 1, name.data(), nullptr);
      if (H5Zfilter_avail(filter) > 0) continue;
      fail(m_path, m_name, " needs the HDF5 filter plug-in ", filter, " (",
           name[0] == 0 ? "unnamed" : name.data(), "); install it, and name its folder in HDF5_PLUGIN_PATH");
    }
  }

  [[nodiscard]] std::set<Path> checked_raw_files(const Hdf5Id& dataset, const Hdf5Id& creation) const {
    std::set<Path> files;
    hsize_t left = H5Sget_simple_extent_npoints(space_of(dataset).get()) *
                   H5Tget_size(Hdf5Id(H5Dget_type(dataset.get())).get());
    for (int index = 0; index < H5Pget_external_count(creation.get()) && left > 0; ++index) {
      std::array<char, 4096> name{};
      off_t offset = 0;
      hsize_t bytes = 0;
      H5Pget_external(creation.get(), index, name.size() - 1, name.data(), &offset, &bytes);
      bytes = std::min(bytes, left);
      left -= bytes;
      const std::vector<Path> folders = folders_in("HDF5_EXTFILE_PREFIX", folder_of(dataset));
      std::error_code error;
      const Path& file = *files.insert((folders.empty() ? Path() : folders[0]) / name.data()).first;
      const std::uintmax_t size = file_size(file, error);
      if (error || size < offset + bytes)
        fail(m_path, m_name, " takes pixels from ", name.data(), ", which is ",
             error ? "missing" : "truncated");
    }
    return files;
  }

  /// Invalid for a pattern of names, which stands for as many sources as there are.
  [[nodiscard]] Hdf5Id open_source(const Hdf5Id& dataset, const Hdf5Id& creation, std::size_t index) const {
    std::array<std::string, 2> names;
    auto& [file_name, dataset_name] = names;
    file_name = text_from(std::bind_front(H5Pget_virtual_filename, creation.get(), index));
    dataset_name = text_from(std::bind_front(H5Pget_virtual_dsetname, creation.get(), index));
    for (std::string& name : names) {
      // The library allows only %% and %b, the number of a block.
      for (std::size_t at = name.find('%'); at != std::string::npos; at = name.find('%', at + 1)) {
        if (name[at + 1] == 'b') return Hdf5Id();
        name.erase(at, 1);
      }
    }
    const Hdf5Id file = open_file(dataset, file_name);
    Hdf5Id source(H5Dopen2(file.get(), dataset_name.c_str(), H5P_DEFAULT));
    require_hdf5(
        m_path, text(m_name, " takes pixels from ", file_name, ':', dataset_name, ", which cannot be opened"),
        source.valid());
    if (!fills_mapping(source, creation, index))
      fail(m_path, m_name, " takes more pixels from ", file_name, ':', dataset_name, " than that holds");
    return source;
  }

  [[nodiscard]] Hdf5Id open_file(const Hdf5Id& dataset, const std::string& name) const {
    if (name == ".") return Hdf5Id(H5Iget_file_id(dataset.get()));
    const std::vector<Path> places = places_for(name, folder_of(dataset));
    const auto place = std::ranges::find_if(places, [](const Path& each) { return exists(each); });
    if (place == places.end()) fail(m_path, m_name, " takes pixels from ", name, ", which is missing");
    Hdf5Id file = open_hdf5(*place);
    require_hdf5(m_path, text(m_name, " takes pixels from ", name, ", which cannot be opened"), file.valid());
    return file;
  }

  /// Each source's first index on the first axis, and its number, in order.
  [[nodiscard]] std::vector<std::pair<std::int64_t, std::size_t>> starts_of(const Hdf5Id& creation) const {
    std::size_t count = 0;
    require_hdf5(m_path, text("cannot list the sources of ", m_name),
                 H5Pget_virtual_count(creation.get(), &count) >= 0);
    std::vector<std::pair<std::int64_t, std::size_t>> starts;
    for (std::size_t index = 0; index < count; ++index) {
      std::array<hsize_t, H5S_MAX_RANK> first{};
      std::array<hsize_t, H5S_MAX_RANK> last{};
      H5Sget_select_bounds(Hdf5Id(H5Pget_virtual_vspace(creation.get(), index)).get(), first.data(),
                           last.data());
      starts.emplace_back(first[0], index);
    }
    std::ranges::sort(starts);
    return starts;
  }

  [[nodiscard]] Hdf5Storage of_sources(const Hdf5Id& dataset, const Hdf5Id& creation, int depth) const {
    constexpr int deepest = 4;
    // Each open source takes about 1 MiB.
    constexpr std::size_t group_size = 16;
    if (depth == deepest) fail(m_path, m_name, " is made of virtual datasets more than ", deepest, " deep");
    Hdf5Storage storage{
        .chunk = {}, .is_filtered = false, .is_virtual = true, .cuts = {}, .files = {file_of(dataset)}};
    // Open together, as they will be for reading, in case that is more than the system allows.
    std::vector<Hdf5Id> group;
    std::int64_t last_start = 0;
    for (const auto& [start, index] : starts_of(creation)) {
      if (std::exchange(last_start, start) != start && group.size() >= group_size) {
        storage.cuts.push_back(start);
        group.clear();
      }
      group.push_back(open_source(dataset, creation, index));
      if (!group.back().valid()) continue;
      const Hdf5Storage source = of(group.back(), depth + 1);
      storage.chunk = std::max(storage.chunk, source.chunk);
      storage.is_filtered |= source.is_filtered;
      storage.files.insert(source.files.begin(), source.files.end());
    }
    return storage;
  }

  Path m_path;
  std::string m_name;
};

}  // namespace

Hdf5Storage checked_storage(const Path& path, const std::string& name, const Hdf5Id& dataset) {
  return StorageCheck(path, name).of(dataset);
}

}  // namespace kopix::io
