#include "io/formats/hdf5/pixels/hdf5_boxes.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "common/failure.hpp"
#include "io/formats/hdf5/library/hdf5_file.hpp"
#include "io/formats/hdf5/library/hdf5_filters.hpp"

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

}  // namespace

Hdf5Boxes::Hdf5Boxes(const Hdf5Array& array) : m_array(array), m_sample(array.sample) {
  with_hdf5([&] {
    try {
      m_file = open_hdf5(array.path, array.path, "cannot open it as HDF5", mode_for(array));
      open_dataset();
      choose_type();
    } catch (...) {
      close();
      throw;
    }
  });
}

Hdf5Boxes::~Hdf5Boxes() {
  with_hdf5([&] { close(); });
}

void Hdf5Boxes::close() {
  for (Hdf5Id* id : {&m_type, &m_dataset, &m_file}) (void)id->close();
}

void Hdf5Boxes::open_dataset() {
  (void)m_dataset.close();
  m_dataset = Hdf5Id(H5Dopen2(m_file.get(), m_array.name.c_str(), H5P_DEFAULT));
  require_hdf5(m_array.path, "cannot open " + m_array.name, m_dataset.valid());
}

void Hdf5Boxes::choose_type() {
  const Hdf5Id stored(H5Dget_type(m_dataset.get()));
  const bool is_complex = m_sample.kind == SampleType::Kind::complex;
  m_type = is_complex ? memory_type(m_sample, member_name(stored, 0), member_name(stored, 1))
                      : memory_type(m_sample);
  // Other threads can swap bytes, but the library converts on one.
  m_sample.big_endian = !is_complex && H5Tget_order(stored.get()) == H5T_ORDER_BE;
  if (m_sample.big_endian) H5Tset_order(m_type.get(), H5T_ORDER_BE);
  m_gives_stored_bytes = H5Tequal(m_type.get(), stored.get()) > 0;
}

void Hdf5Boxes::read(Box box, std::span<std::byte> samples) {
  with_hdf5([&] {
    for (const std::int64_t end = box.starts[0] + box.counts[0]; box.starts[0] < end;
         box.starts[0] += box.counts[0]) {
      box.counts[0] = std::min(end, open_sources_of(box.starts[0])) - box.starts[0];
      const std::int64_t bytes = elements_in(box.counts) * m_sample.size;
      // The library may leave out chunks that were never written.
      std::ranges::fill(samples.first(bytes), std::byte{});
      for_each_few_chunks(box, m_array.storage.chunk,
                          [&](const Box& part) { read_part(part, box, samples.data()); });
      samples = samples.subspan(bytes);
    }
  });
}

/// `samples` has room for all of `whole`.
void Hdf5Boxes::read_part(Box part, const Box& whole, std::byte* samples) const {
  const Hdf5Storage& storage = m_array.storage;
  const Hdf5Id in_file = selecting(space_of(m_dataset), part);
  std::ranges::transform(part.starts, whole.starts, part.starts.begin(), std::minus{});
  const Hdf5Id in_memory = selecting(space_of(whole.counts), part);
  require_hdf5(m_array.path, "cannot read " + m_array.name,
               read_filtered(m_dataset, m_type.get(), in_memory.get(), in_file.get(), samples,
                             storage.is_virtual && !storage.has_patterns ? std::optional(storage.chunk_bytes)
                                                                         : std::nullopt));
}

/// Closes the sources of other groups than the one at `index`, and returns where that one ends.
std::int64_t Hdf5Boxes::open_sources_of(std::int64_t index) {
  const std::vector<std::int64_t>& cuts = m_array.storage.cuts;
  const auto cut = std::ranges::upper_bound(cuts, index);
  if (const std::ptrdiff_t group = cut - cuts.begin(); std::exchange(m_group, group) != group) open_dataset();
  return cut == cuts.end() ? m_array.extents[0] : *cut;
}

}  // namespace kopix::io
