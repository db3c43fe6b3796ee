#include "io/formats/hdf5/pixels/hdf5_storage.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <sstream>
#include <system_error>
#include <utility>

#include "common/failure.hpp"
#include "io/formats/hdf5/library/hdf5_file.hpp"
#include "io/formats/hdf5/library/hdf5_filters.hpp"

namespace kopix::io {
namespace {

using PerAxis = std::array<hsize_t, H5S_MAX_RANK>;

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

/// Where a source with at most `length` frames stops filling the first axis of a virtual dataset. Nothing if
/// it does not, or if its frames are not those of that axis. Several writers may take turns, a block each.
std::optional<std::int64_t> end_of_filling(const Hdf5Id& source, std::int64_t length, const Hdf5Id& creation,
                                           std::size_t index) {
  struct Run {
    PerAxis start{}, stride{}, count{}, block{};

    bool read(const Hdf5Id& space) {
      return H5Sget_select_type(space.get()) == H5S_SEL_ALL ||
             H5Sget_regular_hyperslab(space.get(), start.data(), stride.data(), count.data(), block.data()) >=
                 0;
    }
    [[nodiscard]] bool has_gaps() const { return count[0] > 1 && stride[0] > block[0]; }
  };
  const Hdf5Id space(H5Pget_virtual_vspace(creation.get(), index));
  const Extents held = extents_in(space_of(source));
  Run filled;
  Run taken;
  if (held.empty() || held.size() != extents_in(space).size() || !filled.read(space) ||
      !taken.read(Hdf5Id(H5Pget_virtual_srcspace(creation.get(), index))) || taken.has_gaps()) {
    return std::nullopt;
  }
  const hsize_t frames = std::max<std::int64_t>(std::min(held[0], length) - taken.start[0], 0);
  const bool has_end = filled.count[0] != H5S_UNLIMITED && filled.block[0] != H5S_UNLIMITED;
  if (filled.count[0] > 0 && has_end && frames >= filled.count[0] * filled.block[0]) return std::nullopt;
  if (!filled.has_gaps()) return filled.start[0] + frames;
  return filled.start[0] + frames / filled.block[0] * filled.stride[0] + frames % filled.block[0];
}

/// The indices of the first axis that a selection takes, if it is all of them in an array of these extents.
std::optional<IndexRange> whole_frames_in(const Hdf5Id& selection, const Extents& extents) {
  if (H5Sget_select_type(selection.get()) == H5S_SEL_ALL) return IndexRange{0, extents[0]};
  PerAxis first{};
  PerAxis last{};
  if (H5Sget_simple_extent_ndims(selection.get()) != std::ssize(extents) ||
      H5Sget_select_bounds(selection.get(), first.data(), last.data()) < 0) {
    return std::nullopt;
  }
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (std::cmp_greater_equal(last[axis], extents[axis])) return std::nullopt;
  }
  const IndexRange frames{static_cast<std::int64_t>(first[0]),
                          static_cast<std::int64_t>(last[0] - first[0] + 1)};
  const bool is_whole =
      H5Sget_select_npoints(selection.get()) == elements_in(extents) / extents[0] * frames.count;
  return is_whole ? std::optional(frames) : std::nullopt;
}

/// The source's frames that a mapping takes, if it takes them whole and unchanged.
std::optional<IndexRange> frames_taken(const Hdf5Id& source, const Hdf5Id& dataset, const Hdf5Id& creation,
                                       std::size_t index) {
  const Extents held = extents_in(space_of(source));
  const Extents shown = extents_in(space_of(dataset));
  if (held.size() < 3 || held.size() != shown.size() ||
      !std::equal(held.begin() + 1, held.end(), shown.begin() + 1) ||
      H5Tequal(Hdf5Id(H5Dget_type(source.get())).get(), Hdf5Id(H5Dget_type(dataset.get())).get()) <= 0) {
    return std::nullopt;
  }
  const auto taken = whole_frames_in(Hdf5Id(H5Pget_virtual_srcspace(creation.get(), index)), held);
  const auto filled = whole_frames_in(Hdf5Id(H5Pget_virtual_vspace(creation.get(), index)), shown);
  return taken && filled && taken->count == filled->count && taken->count > 0 ? taken : std::nullopt;
}

/// A writer may give a dataset its whole size at the start, and then add the chunks in order.
std::int64_t length_written(const Hdf5Id& dataset, const Extents& chunk) {
  const Extents extents = extents_in(space_of(dataset));
  PerAxis last{};
  std::ranges::transform(extents, chunk, last.begin(),
                         [](std::int64_t extent, std::int64_t side) { return (extent - 1) / side * side; });
  for (std::int64_t first = last[0]; first >= 0; first -= chunk[0]) {
    last[0] = first;
    hsize_t bytes = 0;
    if (H5Dget_chunk_storage_size(dataset.get(), last.data(), &bytes) >= 0 && bytes > 0)
      return first + chunk[0];
  }
  return 0;
}

double greatest_in(const Hdf5Id& dataset) {
  const Hdf5Id type(H5Dget_type(dataset.get()));
  if (H5Tget_class(type.get()) != H5T_INTEGER) return std::numeric_limits<double>::infinity();
  return std::exp2(8 * H5Tget_size(type.get()) - (H5Tget_sign(type.get()) == H5T_SGN_2 ? 1 : 0)) - 1;
}

class StorageCheck {
 public:
  StorageCheck(Path path, std::string name, std::optional<std::int64_t> enough)
      : m_path(std::move(path)), m_name(std::move(name)), m_enough(enough) {}

  [[nodiscard]] Hdf5Storage of(const Hdf5Id& dataset, int depth = 0) const {
    const Hdf5Id creation(H5Dget_create_plist(dataset.get()));
    require_hdf5(m_path, "cannot read " + m_name, creation.valid());
    const H5D_layout_t layout = H5Pget_layout(creation.get());
    if (layout == H5D_VIRTUAL) return of_sources(dataset, creation, depth);
    require_filters(creation);
    Hdf5Storage storage{.chunk_bytes = chunk_bytes_of(dataset).value_or(0),
                        .greatest = greatest_in(dataset),
                        .is_filtered = H5Pget_nfilters(creation.get()) > 0,
                        .is_growing = has_swmr_writer(file_of(dataset)),
                        .files = checked_raw_files(dataset, creation)};
    storage.files.insert(file_of(dataset));
    PerAxis chunk{};
    const int rank = layout == H5D_CHUNKED ? H5Pget_chunk(creation.get(), chunk.size(), chunk.data()) : 0;
    storage.chunk.assign(chunk.begin(), chunk.begin() + std::max(rank, 0));
    if (storage.is_growing && rank > 2) storage.length = length_written(dataset, storage.chunk);
    return storage;
  }

 private:
  struct Source {
    Hdf5Id dataset;
    std::string name;
    Path file;
    std::string dataset_name;
  };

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

  /// Nothing for a pattern of names, which stands for as many sources as there are.
  [[nodiscard]] std::optional<Source> open_source(const Hdf5Id& dataset, const Hdf5Id& creation,
                                                  std::size_t index) const {
    std::array<std::string, 2> names;
    auto& [file_name, dataset_name] = names;
    file_name = text_from(std::bind_front(H5Pget_virtual_filename, creation.get(), index));
    dataset_name = text_from(std::bind_front(H5Pget_virtual_dsetname, creation.get(), index));
    for (std::string& name : names) {
      // The library allows only %% and %b, the number of a block.
      for (std::size_t at = name.find('%'); at != std::string::npos; at = name.find('%', at + 1)) {
        if (name[at + 1] == 'b') return std::nullopt;
        name.erase(at, 1);
      }
    }
    const Hdf5Id file = open_file(dataset, file_name);
    Hdf5Id source(H5Dopen2(file.get(), dataset_name.c_str(), H5P_DEFAULT));
    require_hdf5(
        m_path, text(m_name, " takes pixels from ", file_name, ':', dataset_name, ", which cannot be opened"),
        source.valid());
    return Source{std::move(source), text(file_name, ':', dataset_name), file_of(file), dataset_name};
  }

  [[nodiscard]] Hdf5Id open_file(const Hdf5Id& dataset, const std::string& name) const {
    if (name == ".") return Hdf5Id(H5Iget_file_id(dataset.get()));
    const std::vector<Path> places = places_for(name, folder_of(dataset));
    const auto place = std::ranges::find_if(places, [](const Path& each) { return exists(each); });
    if (place == places.end()) fail(m_path, m_name, " takes pixels from ", name, ", which is missing");
    return open_hdf5(*place, m_path, text(m_name, " takes pixels from ", name, ", which cannot be opened"));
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
        .is_virtual = true, .is_growing = has_swmr_writer(file_of(dataset)), .files = {file_of(dataset)}};
    const auto may_end_at = [&](std::int64_t end) { return depth == 0 && m_enough && end >= *m_enough; };
    // Open together, as they will be for reading, in case that is more than the system allows.
    std::vector<Hdf5Id> group;
    std::int64_t last_start = 0;
    std::int64_t frames_in_runs = 0;
    for (const auto& [start, index] : starts_of(creation)) {
      if (start >= storage.length) break;
      if (std::exchange(last_start, start) != start && group.size() >= group_size) {
        storage.cuts.push_back(start);
        group.clear();
      }
      std::optional<Source> source;
      try {
        source = open_source(dataset, creation, index);
        storage.has_patterns |= !source;
      } catch (const Failure&) {
        if (!may_end_at(start)) throw;
        storage.length = start;
      }
      if (!source) continue;
      group.push_back(source->dataset);
      const Hdf5Storage behind = of(source->dataset, depth + 1);
      const bool is_whole = fills_mapping(source->dataset, creation, index);
      if (!is_whole || behind.is_growing) {
        const std::optional<std::int64_t> end =
            end_of_filling(source->dataset, behind.length, creation, index);
        if (!is_whole && !behind.is_growing && !(end && may_end_at(*end)))
          fail(m_path, m_name, " takes more pixels from ", source->name, " than that holds");
        storage.length = std::min(storage.length, end.value_or(is_whole ? storage.length : start));
      }
      storage.chunk = std::max(storage.chunk, behind.chunk);
      storage.chunk_bytes = std::max(storage.chunk_bytes, behind.chunk_bytes);
      const std::optional<IndexRange> run = frames_taken(source->dataset, dataset, creation, index);
      if (run && start == frames_in_runs && !behind.is_virtual) {
        storage.runs.push_back({source->file, source->dataset_name, *run});
        frames_in_runs += run->count;
      } else {
        frames_in_runs = -1;
      }
      storage.greatest = std::max(storage.greatest, behind.greatest);
      storage.is_filtered |= behind.is_filtered;
      storage.is_growing |= behind.is_growing;
      storage.has_patterns |= behind.has_patterns;
      storage.files.insert(behind.files.begin(), behind.files.end());
    }
    const Extents extents = extents_in(space_of(dataset));
    if (extents.empty() || frames_in_runs < std::min(extents[0], storage.length) || storage.has_patterns ||
        storage.is_growing)
      storage.runs.clear();
    return storage;
  }

  Path m_path;
  std::string m_name;
  std::optional<std::int64_t> m_enough;
};

}  // namespace

Hdf5Storage checked_storage(const Path& path, const std::string& name, const Hdf5Id& dataset,
                            std::optional<std::int64_t> enough) {
  return StorageCheck(path, name, enough).of(dataset);
}

}  // namespace kopix::io
