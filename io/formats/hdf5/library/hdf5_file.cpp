#include "io/formats/hdf5/library/hdf5_file.hpp"

#include "common/failure.hpp"
#include "io/file/input_file.hpp"

namespace kopix::io {
namespace {

constexpr int open_for_writing = 1;
constexpr int open_for_swmr = 4;

/// The marks that a writer leaves in the superblock until it closes the file. The library has no call for
/// them.
int consistency_flags(const Path& path) {
  constexpr std::int64_t version_at = 8;
  constexpr std::int64_t flags_at = 11;
  const InputFile file(path);
  // A user block has 512 bytes times a power of two.
  for (std::int64_t offset = 0; offset + flags_at < file.size(); offset = offset == 0 ? 512 : 2 * offset) {
    const std::string start = file.read(offset, flags_at + 1);
    if (start.starts_with("\x89HDF\r\n\x1a\n")) return start[version_at] >= 3 ? start[flags_at] : 0;
  }
  return 0;
}

Hdf5Id access_for_swmr() {
  Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS));
  // A file cannot be open in both modes with one driver. With nothing to log, this one acts as the default
  // does.
  H5Pset_fapl_log(access.get(), nullptr, 0, 0);
  // The library reads a header again if its checksum is wrong, and doubles the wait each time. By default
  // that would never end on a damaged file.
  constexpr unsigned attempts = 26;
  H5Pset_metadata_read_attempts(access.get(), attempts);
  return access;
}

}  // namespace

Hdf5Id open_hdf5(const Path& file, const Path& blamed, std::string_view doing, Hdf5Mode mode) {
  const bool is_swmr = mode == Hdf5Mode::swmr;
  const Hdf5Id access = is_swmr ? access_for_swmr() : Hdf5Id(H5Pcreate(H5P_FILE_ACCESS));
  Hdf5Id opened(H5Fopen(file.c_str(), is_swmr ? H5F_ACC_SWMR_READ : H5F_ACC_RDONLY, access.get()));
  if (opened.valid()) return opened;
  const std::string reason = hdf5_reason();
  if (reason.find("unable to lock") != std::string::npos)
    fail(blamed, doing, ": it is locked, as by a program that is writing it without SWMR (", reason, ')');
  if (is_hdf4(file)) fail(blamed, doing, ": it is HDF4, another format; h4toh5 converts it");
  if (consistency_flags(file) == open_for_writing) {
    fail(blamed, doing,
         ": it is marked as open for writing; if its writer has ended without closing it, run h5clear -s on "
         "it");
  }
  fail(blamed, doing, ": ", reason);
}

Path file_of(const Hdf5Id& object) {
  return text_from([&](char* buffer, std::size_t size) { return H5Fget_name(object.get(), buffer, size); });
}

bool has_swmr_writer(const Path& path) {
  return (consistency_flags(path) & open_for_swmr) != 0;
}

bool is_hdf4(const Path& path) {
  const InputFile file(path);
  return file.size() >= 4 && file.read(0, 4) == "\x0e\x03\x13\x01";
}

}  // namespace kopix::io
