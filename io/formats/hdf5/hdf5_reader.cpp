#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <iterator>
#include <optional>
#include <utility>

#include "common/failure.hpp"
#include "io/file/layers.hpp"
#include "io/file/locked.hpp"
#include "io/formats.hpp"
#include "io/formats/hdf5/hdf5_storage.hpp"

namespace kopix::io {
namespace {

using Kind = SampleType::Kind;

Extents extents_in(hid_t dataset) {
  const Hdf5Id space(H5Dget_space(dataset));
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = H5Sget_simple_extent_dims(space.get(), extents.data(), nullptr);
  return {extents.begin(), extents.begin() + std::max(rank, 0)};
}

std::string member_name(const Hdf5Id& type, unsigned index) {
  const std::unique_ptr<char, decltype(&H5free_memory)> name(H5Tget_member_name(type.get(), index),
                                                             H5free_memory);
  return name ? name.get() : "";
}

/// Nothing for text, records and the like. The library converts byte order and odd sizes as it reads.
std::optional<SampleType> sample_in(const Hdf5Id& type) {
  const auto size = static_cast<std::int64_t>(std::bit_ceil(H5Tget_size(type.get())));
  switch (H5Tget_class(type.get())) {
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

bool is_image(hid_t dataset) {
  const Extents extents = extents_in(dataset);
  return extents.size() >= 2 && extents.size() <= 4 && std::ranges::min(extents) > 0 &&
         sample_in(Hdf5Id(H5Dget_type(dataset)));
}

/// Cuts a box between chunks, since the library takes 6 KiB for each one that a read touches. The chunks of a
/// virtual dataset's sources may have another rank; the last axes then correspond.
void for_each_few_chunks(const Box& box, const Extents& chunk, const std::function<void(const Box&)>& visit) {
  constexpr std::int64_t most_chunks = 512;
  if (chunk.empty()) return visit(box);
  std::int64_t chunks = 1;
  std::size_t slowest = 0;
  std::int64_t cut = 0;
  for (std::size_t back = 1; back <= box.starts.size(); ++back) {
    const std::size_t axis = box.starts.size() - back;
    const std::int64_t length = back <= chunk.size() ? chunk[chunk.size() - back] : 1;
    const std::int64_t first = box.starts[axis] / length;
    const std::int64_t touched = (box.starts[axis] + box.counts[axis] - 1) / length - first + 1;
    if (touched == 1) continue;
    chunks *= touched;
    slowest = axis;
    cut = (first + touched / 2) * length;
  }
  if (chunks <= most_chunks) return visit(box);
  Box half = box;
  half.counts[slowest] = cut - box.starts[slowest];
  for_each_few_chunks(half, chunk, visit);
  half.starts[slowest] = cut;
  half.counts[slowest] = box.counts[slowest] - half.counts[slowest];
  for_each_few_chunks(half, chunk, visit);
}

class Hdf5Reader final : public Reader {
 public:
  Hdf5Reader(const Path& path, const ReadOptions& options)
      : m_path(path),
        m_file(opened(path)),
        m_name(dataset_name(options.part)),
        m_dataset(open_dataset()),
        m_extents(extents_in(m_dataset.get())),
        m_axes(path, m_extents, options) {
    const Hdf5Id stored(H5Dget_type(m_dataset.get()));
    const std::optional<SampleType> sample = sample_in(stored);
    if (!sample) fail(path, m_name, " holds no numbers, but text, records or references");
    m_sample = *sample;
    checked_bytes(path, m_extents, m_sample.size);
    m_contents = m_axes.contents(path, m_sample);
    m_type = m_sample.kind == Kind::complex
                 ? memory_type(m_sample, member_name(stored, 0), member_name(stored, 1))
                 : memory_type(m_sample);
    const Hdf5Storage storage = checked_storage(path, m_name, m_dataset);
    std::ranges::remove_copy(storage.files, std::back_inserter(m_contents.linked_files), path);
    m_chunk = storage.chunk;
    m_cuts = storage.cuts;
    m_contents.has_plain_rows &= !storage.is_virtual && !storage.is_filtered;
    // Each filter makes a chunk of the last one's.
    if (storage.is_filtered) m_contents.reader_bytes += 3 * elements_in(storage.chunk) * m_sample.size;
    if (m_contents.has_frame_axis && storage.chunk.size() == m_extents.size() && storage.chunk[0] > 1) {
      m_layers.emplace(path, m_extents, storage.chunk, m_sample.size,
                       std::bind_front(&Hdf5Reader::fetch, this));
      m_contents.has_plain_rows = false;
      m_contents.reader_bytes += m_layers->bytes();
    }
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t count = std::ssize(frames) / m_contents.frame_bytes();
    m_axes.fill(m_path, first, count, m_sample.size, frames,
                [&](std::int64_t from, std::int64_t some, std::span<std::byte> stored) {
                  if (m_layers) return m_layers->read(from, stored);
                  fetch(frames_of(m_extents, m_contents.has_frame_axis, from, some), stored);
                });
    decode_in_place(m_path, m_sample, frames);
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    Box box = frames_of(m_extents, m_contents.has_frame_axis, frame, 1);
    const std::size_t row_axis = m_contents.has_frame_axis ? 1 : 0;
    box.starts[row_axis] = first_row;
    box.counts[row_axis] = std::ssize(rows) / (m_contents.row_elements() * size_of(m_contents.type));
    fetch(box, rows);
    decode_in_place(m_path, m_sample, rows);
  }

 private:
  void fetch(Box box, std::span<std::byte> stored) {
    for (const std::int64_t end = box.starts[0] + box.counts[0]; box.starts[0] < end;
         box.starts[0] += box.counts[0]) {
      box.counts[0] = std::min(end, open_sources_of(box.starts[0])) - box.starts[0];
      const std::int64_t bytes = elements_in(box.counts) * m_sample.size;
      // The library may leave out chunks that were never written.
      std::ranges::fill(stored.first(bytes), std::byte{});
      for_each_few_chunks(box, m_chunk, [&](const Box& part) { fetch_part(part, box, stored.data()); });
      stored = stored.subspan(bytes);
    }
  }

  /// `stored` has room for all of `whole`.
  void fetch_part(Box part, const Box& whole, std::byte* stored) const {
    const Hdf5Id in_file = selecting(space_of(m_dataset), part);
    std::ranges::transform(part.starts, whole.starts, part.starts.begin(), std::minus{});
    const Hdf5Id in_memory = selecting(space_of(whole.counts), part);
    require_hdf5(
        m_path, "cannot read " + m_name,
        H5Dread(m_dataset.get(), m_type.get(), in_memory.get(), in_file.get(), H5P_DEFAULT, stored) >= 0);
  }

  /// Closes the sources of other groups than the one at `index`, and returns where that one ends.
  std::int64_t open_sources_of(std::int64_t index) {
    const auto cut = std::ranges::upper_bound(m_cuts, index);
    if (const std::ptrdiff_t group = cut - m_cuts.begin(); std::exchange(m_group, group) != group) {
      (void)m_dataset.close();
      m_dataset = open_dataset();
    }
    return cut == m_cuts.end() ? m_extents[0] : *cut;
  }

  static Hdf5Id opened(const Path& path) {
    Hdf5Id file = open_hdf5(path);
    require_hdf5(path, "cannot open it as HDF5", file.valid());
    return file;
  }

  [[nodiscard]] static std::string listed(const std::vector<std::string>& names) {
    constexpr std::size_t most = 20;
    std::string list;
    for (std::size_t index = 0; index < std::min(names.size(), most); ++index)
      list += (index > 0 ? ", " : "") + names[index];
    return names.size() > most ? text(list, " and ", names.size() - most, " more") : list;
  }

  [[nodiscard]] std::string dataset_name(const std::string& given) const {
    if (!given.empty()) return given;
    const std::vector<std::string> images = datasets_in(m_path, m_file, is_image);
    if (images.empty()) fail(m_path, "it holds no image: no dataset of numbers has 2 to 4 axes");
    if (images.size() > 1) {
      fail<UsageError>(m_path, "it holds several images; name one, as in ", m_path.string(), ':', images[0],
                       ". They are ", listed(images));
    }
    return images[0];
  }

  [[nodiscard]] Hdf5Id open_dataset() const {
    Hdf5Id dataset(H5Dopen2(m_file.get(), m_name.c_str(), H5P_DEFAULT));
    if (dataset.valid()) return dataset;
    H5L_info_t link{};
    if (H5Lget_info(m_file.get(), m_name.c_str(), &link, H5P_DEFAULT) >= 0 &&
        link.type == H5L_TYPE_EXTERNAL) {
      fail(m_path, m_name, " links to a dataset in another file, which cannot be opened");
    }
    const std::vector<std::string> images = datasets_in(m_path, m_file, is_image);
    fail(m_path, "it has no dataset ", m_name, images.empty() ? "" : "; its images are " + listed(images));
  }

  Path m_path;
  Hdf5Id m_file;
  std::string m_name;
  Hdf5Id m_dataset;
  Extents m_extents;
  Axes m_axes;
  SampleType m_sample;
  Hdf5Id m_type;
  Contents m_contents;
  Extents m_chunk;
  std::vector<std::int64_t> m_cuts;
  std::ptrdiff_t m_group = 0;
  std::optional<Layers> m_layers;
};

}  // namespace

std::unique_ptr<Reader> read_hdf5(const Path& path, const ReadOptions& options) {
  return read_locked(with_hdf5, [&] { return std::make_unique<Hdf5Reader>(path, options); });
}

}  // namespace kopix::io
