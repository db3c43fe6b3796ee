#include "io/formats/hdf5/pixels/hdf5_chunks.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "common/failure.hpp"
#include "io/arrays/chunk_grid.hpp"
#include "io/formats/hdf5/library/hdf5_file.hpp"
#include "io/formats/hdf5/library/hdf5_filters.hpp"

namespace kopix::io {
namespace {

/// The library finds an address by going through all chunks, so that pays only for few and large ones. Its
/// releases also disagree on addresses behind a user block, and some confuse the chunks of a dataset that may
/// grow along a later axis.
bool has_useful_addresses(const Hdf5Array& array, const Hdf5Id& dataset) {
  constexpr std::int64_t bytes_per_chunk_passed = 1024;
  const Extents extents = extents_in(space_of(dataset));
  const ChunkGrid all({Extents(extents.size()), extents}, array.storage.chunk);
  std::array<hsize_t, H5S_MAX_RANK> greatest{};
  H5Sget_simple_extent_dims(space_of(dataset).get(), nullptr, greatest.data());
  hsize_t user_block = 0;
  H5Pget_userblock(Hdf5Id(H5Fget_create_plist(Hdf5Id(H5Iget_file_id(dataset.get())).get())).get(),
                   &user_block);
  return all.count() <= array.storage.chunk_bytes / bytes_per_chunk_passed && user_block == 0 &&
         std::equal(extents.begin() + 1, extents.end(), greatest.begin() + 1,
                    [](std::int64_t now, hsize_t most) { return std::cmp_equal(now, most); });
}

}  // namespace

std::unique_ptr<Hdf5Chunks> Hdf5Chunks::of(const Hdf5Array& array, Hdf5Boxes& boxes, Workers& workers) {
  const Hdf5Storage& storage = array.storage;
  if (storage.is_virtual || storage.is_growing || storage.chunk.empty() || !boxes.gives_stored_bytes())
    return nullptr;
  // The library reads any part of a chunk without filters, so a huge one need not be held.
  constexpr std::int64_t most_plain_bytes = 32 << 20;
  if (!storage.is_filtered && storage.chunk_bytes > most_plain_bytes) return nullptr;
  std::unique_ptr<Hdf5Chunks> chunks;
  with_hdf5([&] {
    const Hdf5Id creation(H5Dget_create_plist(boxes.dataset().get()));
    std::vector<Filter> filters = filters_in(creation);
    // The one option leaves the chunks at the edges unfiltered.
    unsigned options = 0;
    H5Pget_chunk_opts(creation.get(), &options);
    if (options != 0 || !std::ranges::all_of(filters, &Filter::is_built_in)) return;
    chunks = std::make_unique<Hdf5Chunks>(array, boxes, workers, std::move(filters));
    if (has_useful_addresses(array, boxes.dataset())) chunks->m_file.emplace(file_of(boxes.dataset()));
  });
  return chunks;
}

Hdf5Chunks::Hdf5Chunks(const Hdf5Array& array, Hdf5Boxes& boxes, Workers& workers,
                       std::vector<Filter> filters)
    : m_array(array), m_boxes(boxes), m_workers(workers), m_filters(std::move(filters)) {}

std::int64_t Hdf5Chunks::task_bytes() const {
  // Several threads can share such a chunk. Shorter blocks of frames then save pinning much memory.
  constexpr std::int64_t of_shared_chunks = 4 << 20;
  const bool is_shared =
      m_filters.empty() || (m_filters.size() == 1 && m_filters[0].id == Filter::Id::bitshuffle);
  return is_shared && m_file ? std::min(m_array.storage.chunk_bytes, of_shared_chunks)
                             : m_array.storage.chunk_bytes;
}

void Hdf5Chunks::read(const Box& box, std::span<std::byte> samples) const {
  const std::int64_t size = m_array.sample.size;
  const std::int64_t chunk_bytes = m_array.storage.chunk_bytes;
  const ChunkGrid grid(box, m_array.storage.chunk);
  m_workers.for_each(grid.count(), 3 * chunk_bytes, [&](std::int64_t index, Lane& lane) {
    const Box chunk = grid.chunk(index);
    try {
      const Packed packed = fetch(chunk, lane);
      if (packed.bytes.empty()) {
        // The library knows the fill value.
        const Box part = intersection(chunk, box);
        const Room filled = lane.scratch(0, chunk_bytes, m_array.path);
        m_boxes.read(part, filled);
        return copy_common(part, filled.data(), box, samples.data(), size);
      }
      const std::optional<std::int64_t> first = run_in(box, chunk);
      const Room place = first ? samples.subspan(*first * size, chunk_bytes) : Room();
      const Bytes unpacked = unpack(packed, place, lane);
      if (unpacked.data() != place.data()) copy_common(chunk, unpacked.data(), box, samples.data(), size);
    } catch (const DamagedBytes& damage) {
      fail(m_array.path, "cannot read a chunk of ", m_array.name, ": ", damage.what());
    }
  });
}

Hdf5Chunks::Packed Hdf5Chunks::fetch(const Box& chunk, Lane& lane) const {
  const std::vector<hsize_t> starts(chunk.starts.begin(), chunk.starts.end());
  const hid_t dataset = m_boxes.dataset().get();
  // Bitshuffle's smallest blocks grow the most.
  const std::int64_t most_bytes = 3 * room_between_filters(m_array.storage.chunk_bytes);
  const Room room = lane.scratch(0, most_bytes, m_array.path);
  Packed packed;
  haddr_t address = 0;
  hsize_t size = 0;
  with_hdf5([&] {
    // The second call fails for a chunk that was never written. If it has another reason, the library's own
    // read gives that.
    if ((m_file ? H5Dget_chunk_info_by_coord(dataset, starts.data(), &packed.skipped, &address, &size)
                : H5Dget_chunk_storage_size(dataset, starts.data(), &size)) < 0) {
      size = 0;
    }
    if (size > room.size()) throw DamagedBytes(text("it claims ", size, " bytes, far more than its pixels"));
    if (size == 0 || m_file) return;
    require_hdf5(m_array.path, "cannot read " + m_array.name,
                 H5Dread_chunk(dataset, H5P_DEFAULT, starts.data(), &packed.skipped, room.data()) >= 0);
  });
  if (size > 0 && m_file) {
    m_file->require(address, size);
    m_workers.for_each_piece(static_cast<std::int64_t>(size), 1, [&](const IndexRange& some) {
      m_file->read(static_cast<std::int64_t>(address) + some.first, room.subspan(some.first, some.count));
    });
  }
  packed.bytes = room.first(size);
  return packed;
}

Bytes Hdf5Chunks::unpack(const Packed& packed, Room place, Lane& lane) const {
  const Timer timer = m_workers.time_unpacking();
  const std::int64_t chunk_bytes = m_array.storage.chunk_bytes;
  Bytes bytes = packed.bytes;
  int buffer = 2;
  for (std::size_t index = m_filters.size(); index-- > 0;) {
    if ((packed.skipped >> index & 1U) != 0) continue;
    if (m_filters[index].id == Filter::Id::fletcher32) {
      bytes = without_checksum(bytes);
      continue;
    }
    const bool is_last = index == 0 && !place.empty();
    bytes = undo(
        m_filters[index], bytes,
        is_last ? place : lane.scratch(buffer = 3 - buffer, room_between_filters(chunk_bytes), m_array.path));
  }
  require_whole_chunk(bytes.size(), chunk_bytes);
  return bytes;
}

Room Hdf5Chunks::undo(const Filter& filter, Bytes filtered, Room room) const {
  if (filter.id != Filter::Id::bitshuffle) return filter.undo(filtered, room);
  const BitshuffleChunk chunk(filtered, filter.bitshuffle_options(), room);
  if (chunk.blocks() > 0) {
    m_workers.for_each_piece(chunk.blocks(), std::ssize(chunk.result()) / chunk.blocks(),
                             [&](const IndexRange& blocks) { chunk.unpack(blocks); });
  }
  return chunk.result();
}

}  // namespace kopix::io
