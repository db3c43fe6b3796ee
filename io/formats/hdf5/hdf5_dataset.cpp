#include "io/formats/hdf5/hdf5_dataset.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "common/failure.hpp"
#include "io/file/layers.hpp"
#include "io/file/locked.hpp"
#include "io/formats/hdf5/hdf5_file.hpp"

namespace kopix::io {
namespace {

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

Hdf5Mode mode_for(const Hdf5Array& array) {
  const bool may_grow = array.storage.is_growing || array.storage.has_patterns || has_swmr_writer(array.path);
  return may_grow ? Hdf5Mode::swmr : Hdf5Mode::finished;
}

class Hdf5Reader final : public Reader {
 public:
  Hdf5Reader(Hdf5Array array, Axes axes)
      : m_array(std::move(array)),
        m_axes(std::move(axes)),
        m_file(open_hdf5(m_array.path, m_array.path, "cannot open it as HDF5", mode_for(m_array))),
        m_dataset(open_dataset()),
        m_contents(m_axes.contents(m_array.path, m_array.sample)) {
    const Hdf5Id stored(H5Dget_type(m_dataset.get()));
    m_type = m_array.sample.kind == SampleType::Kind::complex
                 ? memory_type(m_array.sample, member_name(stored, 0), member_name(stored, 1))
                 : memory_type(m_array.sample);
    const Hdf5Storage& storage = m_array.storage;
    m_contents.has_plain_rows &= !storage.is_virtual && !storage.is_filtered;
    // Each filter makes a chunk of the last one's.
    if (storage.is_filtered) m_contents.reader_bytes += 3 * elements_in(storage.chunk) * m_array.sample.size;
    if (storage.chunk.size() == m_array.extents.size() &&
        elements_in({storage.chunk.begin(), storage.chunk.begin() + m_axes.frame_axes()}) > 1) {
      m_layers.emplace(m_array.path, m_array.extents, storage.chunk, m_array.sample.size,
                       std::bind_front(&Hdf5Reader::fetch, this), m_axes.frame_axes());
      m_contents.has_plain_rows = false;
      m_contents.reader_bytes += m_layers->bytes();
    }
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t count = std::ssize(frames) / m_contents.frame_bytes();
    m_axes.fill(m_array.path, first, count, m_array.sample.size, frames,
                [&](std::int64_t from, std::int64_t some, std::span<std::byte> stored) {
                  if (m_layers) return m_layers->read(from, stored);
                  for (const Box& box : frames_of(m_array.extents, m_axes.frame_axes(), from, some)) {
                    fetch(box, stored);
                    stored = stored.subspan(elements_in(box.counts) * m_array.sample.size);
                  }
                });
    decode_in_place(m_array.path, m_array.sample, frames);
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    Box box = frames_of(m_array.extents, m_axes.frame_axes(), frame, 1).front();
    // Rows are plain with the channels first too, if there is just one.
    const std::size_t row_axis = m_axes.letters().find('h');
    box.starts[row_axis] = first_row;
    box.counts[row_axis] = std::ssize(rows) / (m_contents.row_elements() * size_of(m_contents.type));
    fetch(box, rows);
    decode_in_place(m_array.path, m_array.sample, rows);
  }

 private:
  void fetch(Box box, std::span<std::byte> stored) {
    for (const std::int64_t end = box.starts[0] + box.counts[0]; box.starts[0] < end;
         box.starts[0] += box.counts[0]) {
      box.counts[0] = std::min(end, open_sources_of(box.starts[0])) - box.starts[0];
      const std::int64_t bytes = elements_in(box.counts) * m_array.sample.size;
      // The library may leave out chunks that were never written.
      std::ranges::fill(stored.first(bytes), std::byte{});
      for_each_few_chunks(box, m_array.storage.chunk,
                          [&](const Box& part) { fetch_part(part, box, stored.data()); });
      stored = stored.subspan(bytes);
    }
  }

  /// `stored` has room for all of `whole`.
  void fetch_part(Box part, const Box& whole, std::byte* stored) const {
    const Hdf5Id in_file = selecting(space_of(m_dataset), part);
    std::ranges::transform(part.starts, whole.starts, part.starts.begin(), std::minus{});
    const Hdf5Id in_memory = selecting(space_of(whole.counts), part);
    require_hdf5(
        m_array.path, "cannot read " + m_array.name,
        H5Dread(m_dataset.get(), m_type.get(), in_memory.get(), in_file.get(), H5P_DEFAULT, stored) >= 0);
  }

  /// Closes the sources of other groups than the one at `index`, and returns where that one ends.
  std::int64_t open_sources_of(std::int64_t index) {
    const std::vector<std::int64_t>& cuts = m_array.storage.cuts;
    const auto cut = std::ranges::upper_bound(cuts, index);
    if (const std::ptrdiff_t group = cut - cuts.begin(); std::exchange(m_group, group) != group) {
      (void)m_dataset.close();
      m_dataset = open_dataset();
    }
    return cut == cuts.end() ? m_array.extents[0] : *cut;
  }

  [[nodiscard]] Hdf5Id open_dataset() const {
    Hdf5Id dataset(H5Dopen2(m_file.get(), m_array.name.c_str(), H5P_DEFAULT));
    require_hdf5(m_array.path, "cannot open " + m_array.name, dataset.valid());
    return dataset;
  }

  Hdf5Array m_array;
  Axes m_axes;
  Hdf5Id m_file;
  Hdf5Id m_dataset;
  Contents m_contents;
  Hdf5Id m_type;
  std::ptrdiff_t m_group = 0;
  std::optional<Layers> m_layers;
};

}  // namespace

Hdf5Array checked_array(const Path& path, const Hdf5Node& dataset, std::optional<std::int64_t> enough) {
  const std::optional<SampleType> sample = dataset.sample();
  if (!sample) fail(path, dataset.name, " holds no numbers, but text, records or references");
  Hdf5Storage storage = checked_storage(path, dataset.name, dataset.id, enough);
  Extents extents = dataset.extents();
  if (!extents.empty()) extents[0] = std::min(extents[0], storage.length);
  if (storage.is_growing && elements_in(extents) == 0)
    fail(path, dataset.name, " is being written, and holds no frame yet");
  checked_bytes(path, extents, sample->size);
  return {path, dataset.name, std::move(extents), *sample, std::move(storage)};
}

std::unique_ptr<Reader> read_dataset(const Hdf5Array& array, const Axes& axes) {
  return read_locked(with_hdf5, [&] { return std::make_unique<Hdf5Reader>(array, axes); });
}

}  // namespace kopix::io
