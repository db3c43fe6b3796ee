#include "io/formats/hdf5/hdf5_heap.hpp"

#include <map>
#include <mutex>

#include "io/file/input_file.hpp"
#include "io/formats/hdf5/hdf5_file.hpp"

namespace kopix::io {
namespace {

/// The sizes of a collection's objects, by their index.
using Objects = std::map<std::uint64_t, std::uint64_t>;

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t at = bytes.size(); at-- > 0;) number = number << 8 | static_cast<unsigned char>(bytes[at]);
  return number;
}

std::uint64_t padded(std::uint64_t bytes) {
  return (bytes + 7) / 8 * 8;
}

/// None if the collection is damaged. Its header and each object's have 8 bytes, then a size.
Objects objects_at(const InputFile& file, std::uint64_t start, std::size_t size_bytes) {
  const std::uint64_t header = padded(8 + size_bytes);
  const std::uint64_t room = file.size() - std::min<std::uint64_t>(start, file.size());
  if (room < header) return {};
  const std::string first = file.read(start, header);
  const std::uint64_t length = little_endian(first.substr(8, size_bytes));
  if (!first.starts_with("GCOL") || length > room) return {};
  const std::string bytes = file.read(start, length);
  Objects objects;
  for (std::uint64_t at = header; at + header <= length;) {
    const std::uint64_t index = little_endian(bytes.substr(at, 2));
    const std::uint64_t size = little_endian(bytes.substr(at + 8, size_bytes));
    // Object 0 is the free space, whose size includes its header.
    const std::uint64_t step = index == 0 ? size : header + padded(size);
    if (size > length || step == 0 || step > length - at) return {};
    if (index > 0) objects[index] = size;
    at += step;
  }
  return objects;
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
  std::map<std::uint64_t, Objects> collections;
  for (std::size_t at = 0; at < stored.size(); at += each) {
    const std::uint64_t items = little_endian(stored.substr(at, 4));
    const std::uint64_t address = little_endian(stored.substr(at + 4, address_bytes));
    if (address == 0) continue;
    if (!collections.contains(address))
      collections[address] = objects_at(file, user_block + address, size_bytes);
    const Objects& objects = collections[address];
    const auto object = objects.find(little_endian(stored.substr(at + each - 4, 4)));
    if (object == objects.end() || object->second != items * item_bytes) return false;
  }
  return true;
}

}  // namespace kopix::io
