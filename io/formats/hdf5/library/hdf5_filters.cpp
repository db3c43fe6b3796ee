#include "io/formats/hdf5/library/hdf5_filters.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <utility>

namespace kopix::io {
namespace {

/// Of the read that this thread is in.
thread_local std::size_t room_for_chunks = 0;
/// The filter that must give a whole chunk, with that size, if they are known.
thread_local std::optional<std::pair<Filter::Id, std::int64_t>> last_filter;

template <Filter::Id id>
std::size_t undo_for_library(unsigned flags, std::size_t count, const unsigned* parameters, std::size_t size,
                             std::size_t* capacity, void** bytes) {
  // kopix packs its own chunks before it hands them over.
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  // The library reads a whole chunk from the result, however short that is.
  std::unique_ptr<void, decltype(&H5free_memory)> room(H5allocate_memory(room_for_chunks, true),
                                                       H5free_memory);
  if (!room) return 0;
  try {
    size = Filter{id, {parameters, parameters + count}}
               .undo({static_cast<const std::byte*>(*bytes), size},
                     {static_cast<std::byte*>(room.get()), room_for_chunks})
               .size();
    if (last_filter && last_filter->first == id) require_whole_chunk(size, last_filter->second);
  } catch (const std::exception& error) {
    H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_PLINE, H5E_CANTFILTER, "%s",
             error.what());
    return 0;
  }
  H5free_memory(std::exchange(*bytes, room.release()));
  *capacity = room_for_chunks;
  return size;
}

template <Filter::Id id>
void register_filter(const char* name) {
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, static_cast<H5Z_filter_t>(id), 1, 1, name, nullptr,
                            nullptr,          undo_for_library<id>};
  H5Zregister(&filter);
}

void expect_chunks(const Hdf5Id& dataset, std::int64_t bytes) {
  // In the file, a text of variable length takes up to twice the size of its type.
  const bool has_numbers = sample_in(Hdf5Id(H5Dget_type(dataset.get()))).has_value();
  room_for_chunks = room_between_filters(has_numbers ? bytes : 2 * bytes);
  const std::vector<Filter> filters = filters_in(Hdf5Id(H5Dget_create_plist(dataset.get())));
  // Shuffling keeps the size.
  const auto first =
      std::ranges::find_if(filters, [](const Filter& filter) { return filter.id != Filter::Id::shuffle; });
  if (has_numbers && first != filters.end()) last_filter.emplace(first->id, bytes);
}

}  // namespace

void register_filters() {
  register_filter<Filter::Id::bitshuffle>("bitshuffle");
  register_filter<Filter::Id::blosc>("blosc");
  register_filter<Filter::Id::lz4>("lz4");
  register_filter<Filter::Id::lzf>("lzf");
  register_filter<Filter::Id::zstd>("zstd");
}

std::vector<Filter> filters_in(const Hdf5Id& creation) {
  std::vector<Filter> filters;
  for (int index = 0; index < H5Pget_nfilters(creation.get()); ++index) {
    // None that is built in has more.
    std::array<unsigned, 8> parameters{};
    std::size_t count = parameters.size();
    const H5Z_filter_t id =
        H5Pget_filter2(creation.get(), index, nullptr, &count, parameters.data(), 0, nullptr, nullptr);
    filters.push_back({static_cast<Filter::Id>(id),
                       {parameters.begin(), parameters.begin() + std::min(count, parameters.size())}});
  }
  return filters;
}

std::optional<std::int64_t> chunk_bytes_of(const Hdf5Id& dataset) {
  const Hdf5Id creation(H5Dget_create_plist(dataset.get()));
  if (H5Pget_layout(creation.get()) != H5D_CHUNKED) return std::nullopt;
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  const int rank = H5Pget_chunk(creation.get(), chunk.size(), chunk.data());
  return elements_in({chunk.begin(), chunk.begin() + std::max(rank, 0)}) *
         static_cast<std::int64_t>(H5Tget_size(Hdf5Id(H5Dget_type(dataset.get())).get()));
}

bool read_filtered(const Hdf5Id& dataset, hid_t type, hid_t in_memory, hid_t in_file, void* samples,
                   std::optional<std::int64_t> source_chunk_bytes) {
  // Room that no codec fills costs nothing.
  constexpr std::int64_t if_unknown = 1 << 28;
  room_for_chunks = room_between_filters(source_chunk_bytes.value_or(if_unknown));
  last_filter.reset();
  // The properties of a virtual dataset are a copy of all its mappings, so they are not asked for.
  if (const std::int64_t bytes = source_chunk_bytes ? 0 : chunk_bytes_of(dataset).value_or(0); bytes > 0)
    expect_chunks(dataset, bytes);
  return H5Dread(dataset.get(), type, in_memory, in_file, H5P_DEFAULT, samples) >= 0;
}

}  // namespace kopix::io
