#include "io/formats/hdf5/library/hdf5_heap.hpp"

#include <map>
#include <mutex>

#include "io/file/input_file.hpp"
#include "io/formats/hdf5/library/hdf5_collection.hpp"
#include "io/formats/hdf5/library/hdf5_file.hpp"

namespace kopix::io {
namespace {

HeapObjects objects_at(const InputFile& file, std::uint64_t start, std::size_t size_bytes) {
  const std::uint64_t room = file.size() - std::min<std::uint64_t>(start, file.size());
  if (room < 8 + size_bytes || file.read(start, 4) != "GCOL") return {};
  const std::uint64_t length = little_endian(file.read(start + 8, size_bytes));
  return length <= room ? objects_in_collection(file.read(start, length), size_bytes) : HeapObjects();
}

/// Values that are read as this type come as they are stored: a length, a collection's address and an index.
Hdf5Id stored_form(std::size_t bytes) {
  Hdf5Id opaque(H5Tcreate(H5T_OPAQUE, bytes));
  static std::once_flag registered;
  std::call_once(registered, [&] {
    H5Tregister(H5T_PERS_SOFT, "kopix heap ids", Hdf5Id(H5Tvlen_create(H5T_NATIVE_UCHAR)).get(), opaque.get(),
                [](auto... /*unused*/) -> herr_t { return 0; });
  });
  return opaque;
}

}  // namespace

bool has_sound_heap(const Hdf5Id& holder, std::size_t count, std::size_t item_bytes,
                    const std::function<bool(hid_t type, void* values)>& read) {
  const Hdf5Id opened(H5Iget_file_id(holder.get()));
  unsigned intent = 0;
  // The heap of an output is not on the disk yet.
  if (H5Fget_intent(opened.get(), &intent) >= 0 && (intent & H5F_ACC_RDWR) != 0) return true;
  const Hdf5Id creation(H5Fget_create_plist(opened.get()));
  std::size_t address_bytes = 0;
  std::size_t size_bytes = 0;
  hsize_t user_block = 0;
  if (H5Pget_sizes(creation.get(), &address_bytes, &size_bytes) < 0 ||
      H5Pget_userblock(creation.get(), &user_block) < 0) {
    return false;
  }
  const std::size_t each = 4 + address_bytes + 4;
  std::string stored(count * each, '\0');
  if (!read(stored_form(each).get(), stored.data())) return false;
  const InputFile file(file_of(holder));
  std::map<std::uint64_t, HeapObjects> collections;
  for (std::size_t at = 0; at < stored.size(); at += each) {
    const std::uint64_t items = little_endian(stored.substr(at, 4));
    const std::uint64_t address = little_endian(stored.substr(at + 4, address_bytes));
    if (address == 0) continue;
    if (!collections.contains(address))
      collections[address] = objects_at(file, user_block + address, size_bytes);
    const HeapObjects& objects = collections[address];
    const auto object = objects.find(little_endian(stored.substr(at + each - 4, 4)));
    if (object == objects.end() || object->second != items * item_bytes) return false;
  }
  return true;
}

}  // namespace kopix::io
