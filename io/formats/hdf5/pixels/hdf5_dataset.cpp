#include "io/formats/hdf5/pixels/hdf5_dataset.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "common/failure.hpp"
#include "common/selection.hpp"
#include "io/arrays/chunk_grid.hpp"
#include "io/file/layers.hpp"
#include "io/formats/hdf5/library/hdf5_file.hpp"
#include "io/formats/hdf5/pixels/hdf5_chunks.hpp"
#include "io/series/series.hpp"

namespace kopix::io {
namespace {

class Hdf5Reader final : public Reader {
 public:
  Hdf5Reader(Hdf5Array array, Axes axes, std::shared_ptr<Workers> workers)
      : m_array(std::move(array)),
        m_axes(std::move(axes)),
        m_workers(std::move(workers)),
        m_boxes(m_array),
        m_chunks(Hdf5Chunks::of(m_array, m_boxes, *m_workers)),
        m_contents(m_axes.contents(m_array.path, m_array.sample)) {
    const Hdf5Storage& storage = m_array.storage;
    const bool knows_chunks = storage.chunk.size() == m_array.extents.size();
    const std::int64_t chunk_frames =
        knows_chunks ? elements_in({storage.chunk.begin(), storage.chunk.begin() + m_axes.frame_axes()}) : 1;
    if (storage.is_virtual || storage.is_filtered || chunk_frames > 1) {
      const std::int64_t rows = m_contents.shape.rows;
      if (std::exchange(m_contents.has_plain_rows, false))
        m_contents.packed_rows = knows_chunks ? std::min(storage.chunk[row_axis()], rows) : rows;
    }
    if (storage.is_filtered) m_contents.packed_frames = chunk_frames;
    // Each filter makes a chunk of the last one's.
    if (storage.is_filtered || m_chunks)
      m_contents.reader_bytes += (storage.is_filtered ? 3 : 1) * storage.chunk_bytes;
    const std::int64_t task_bytes = m_chunks ? m_chunks->task_bytes() : 0;
    if (knows_chunks && (storage.is_filtered || chunk_frames > 1)) {
      m_contents.reader_bytes +=
          m_layers
              .emplace(m_array.path, m_array.extents, storage.chunk, m_array.sample.size,
                       std::bind_front(&Hdf5Reader::fetch, this), *m_workers, task_bytes, m_axes.frame_axes())
              .bytes();
    }
    if (chunk_frames == 1) m_contents.task_bytes = task_bytes;
    m_contents.reads_concurrently = m_chunks && chunk_frames == 1;
    if (storage.chunk.empty() && !storage.is_virtual && m_boxes.gives_stored_bytes()) find_plain_samples();
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t count = std::ssize(frames) / m_contents.frame_bytes();
    m_axes.fill(m_array.path, first, count, m_array.sample.size, frames,
                [&](std::int64_t from, std::int64_t some, std::span<std::byte> stored) {
                  if (m_layers && m_layers->spans_frames()) return m_layers->read(from, stored);
                  for (const Box& box : frames_of(m_array.extents, m_axes.frame_axes(), from, some)) {
                    fetch(box, stored);
                    stored = stored.subspan(elements_in(box.counts) * m_array.sample.size);
                  }
                });
    decode_in_place(*m_workers, m_array.path, m_boxes.sample(), frames);
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    Box box = frames_of(m_array.extents, m_axes.frame_axes(), frame, 1).front();
    box.starts[row_axis()] = first_row;
    box.counts[row_axis()] = std::ssize(rows) / (m_contents.row_elements() * size_of(m_contents.type));
    if (m_layers && m_array.storage.is_filtered) {
      m_layers->read_rows(box, row_axis(), rows);
    } else {
      // The library reads just the rows of a chunk that has no filter.
      m_chunks ? m_boxes.read(box, rows) : fetch(box, rows);
    }
    decode_in_place(*m_workers, m_array.path, m_boxes.sample(), rows);
  }

 private:
  /// Rows are plain with the channels first too, if there is just one.
  [[nodiscard]] std::size_t row_axis() const { return m_axes.letters().find('h'); }

  void find_plain_samples() {
    with_hdf5([&] {
      // It has no address if it lies in other files or in its header, or was never written.
      const Hdf5Id& dataset = m_boxes.dataset();
      const haddr_t address = H5Dget_offset(dataset.get());
      if (address == HADDR_UNDEF || H5Dget_storage_size(dataset.get()) == 0) return;
      m_file.emplace(file_of(dataset));
      m_offset = static_cast<std::int64_t>(address);
    });
  }

  void fetch(const Box& box, std::span<std::byte> stored) {
    if (m_chunks) return m_chunks->read(box, stored);
    const std::optional<std::int64_t> first = run_in({Extents(box.starts.size()), m_array.extents}, box);
    if (!m_file || !first) return m_boxes.read(box, stored);
    const std::int64_t size = m_array.sample.size;
    read_samples(*m_workers, *m_file, m_offset + *first * size, SampleType{}, 0,
                 stored.first(elements_in(box.counts) * size));
  }

  Hdf5Array m_array;
  Axes m_axes;
  std::shared_ptr<Workers> m_workers;
  Hdf5Boxes m_boxes;
  std::unique_ptr<Hdf5Chunks> m_chunks;
  Contents m_contents;
  std::optional<Layers> m_layers;
  /// Of samples that lie in one run.
  std::optional<InputFile> m_file;
  std::int64_t m_offset = 0;
};

/// The library reads a virtual dataset on one thread. This reads its sources.
std::shared_ptr<Reader> read_runs(const Hdf5Array& array, const Axes& axes,
                                  const std::shared_ptr<Workers>& workers) {
  std::vector<Path> names;
  const auto runs = std::make_shared<std::map<Path, Hdf5Run>>();
  std::int64_t left = array.extents[0];
  for (Hdf5Run run : array.storage.runs) {
    if (left == 0) break;
    left -= run.frames.count = std::min(run.frames.count, left);
    names.emplace_back(
        text(run.file.string(), ':', run.dataset, '[', run.frames.first, ':', run.frames.end(), ']'));
    runs->emplace(names.back(), std::move(run));
  }
  return read_series(workers, std::move(names), [runs, letters = axes.letters(), workers](const Path& name) {
    const Hdf5Run& run = runs->at(name);
    Hdf5Array source;
    with_hdf5([&] {
      source = checked_array(
          run.file, Hdf5Node::root_of(open_hdf5(run.file, run.file, "cannot open it as HDF5")) / run.dataset);
    });
    const Axes own(run.file, source.extents, {.axes = letters});
    return read_selection(std::make_shared<Hdf5Reader>(source, own, workers), run.frames.count,
                          [first = run.frames.first](std::int64_t frame) { return first + frame; });
  });
}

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

std::unique_ptr<Reader> read_dataset(const Hdf5Array& array, const Axes& axes,
                                     const std::shared_ptr<Workers>& workers) {
  if (array.storage.runs.empty() || axes.frame_axes() != 1)
    return std::make_unique<Hdf5Reader>(array, axes, workers);
  return read_selection(read_runs(array, axes, workers), array.extents[0], std::identity());
}

}  // namespace kopix::io
