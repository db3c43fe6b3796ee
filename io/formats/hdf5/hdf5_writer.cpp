#include <cerrno>

#include "common/failure.hpp"
#include "io/file/locked.hpp"
#include "io/file/output_file.hpp"
#include "io/formats.hpp"
#include "io/formats/hdf5/hdf5_inventory.hpp"
#include "io/formats/hdf5/hdf5_layout.hpp"

namespace kopix::io {
namespace {

/// A new file with one contiguous image.
class Hdf5Writer final : public Writer {
 public:
  Hdf5Writer(const Output& output, const Path& name, const Contents& contents)
      : m_output(output),
        m_contents(contents),
        m_extents(extents_of(contents)),
        m_type(memory_type(sample_type_of(contents.type))) {
    // The format before that of HDF5 1.8 has no room for an attribute of 64 KiB.
    const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_libver_bounds(access.get(), H5F_LIBVER_V18, H5F_LIBVER_V18);
    errno = 0;
    m_file = Hdf5Id(H5Fcreate(m_output.unfinished().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.get()));
    require(m_file.valid());
    const Hdf5Node data = lay_out(output.file, m_file, name, contents);
    require_nothing_lost(output.file, name, data, contents);
    write_inventory(output.file, data / "/");
    m_dataset = data.id;
  }

  void append(std::span<const std::byte> frames) override {
    const std::int64_t count = std::ssize(frames) / m_contents.frame_bytes();
    const Box box = frames_of(m_extents, m_contents.has_frame_axis ? 1 : 0, m_written, count).front();
    const Hdf5Id in_file = selecting(space_of(m_dataset), box);
    const Hdf5Id in_memory = space_of(box.counts);
    errno = 0;
    require(H5Dwrite(m_dataset.get(), m_type.get(), in_memory.get(), in_file.get(), H5P_DEFAULT,
                     frames.data()) >= 0);
    m_written += count;
  }

  void finish() override {
    errno = 0;
    require(H5Fflush(m_file.get(), H5F_SCOPE_LOCAL) >= 0 && m_dataset.close() && m_file.close());
    m_output.commit();
  }

 private:
  void require(bool succeeded) const {
    if (!succeeded && errno != 0) m_output.fail_with_errno();
    require_hdf5(m_output.path(), "cannot write it", succeeded);
  }

  OutputFile m_output;
  Contents m_contents;
  Extents m_extents;
  Hdf5Id m_type;
  Hdf5Id m_file;
  Hdf5Id m_dataset;
  std::int64_t m_written = 0;
};

}  // namespace

std::unique_ptr<Writer> write_hdf5(const Output& output, const Contents& contents) {
  const Path name = (Path("/") / (output.dataset.empty() ? "data" : output.dataset)).lexically_normal();
  if (!name.has_filename())
    fail<UsageError>(output.file, output.dataset, " names a group; end it with a dataset's name");
  return write_locked(with_hdf5, [&] { return std::make_unique<Hdf5Writer>(output, name, contents); });
}

}  // namespace kopix::io
