#include <unistd.h>

#include <cerrno>
#include <functional>
#include <optional>

#include "common/failure.hpp"
#include "io/arrays/strip_packer.hpp"
#include "io/codecs/filters.hpp"
#include "io/codecs/shuffle.hpp"
#include "io/file/output_file.hpp"
#include "io/formats.hpp"
#include "io/formats/hdf5/hdf5_inventory.hpp"
#include "io/formats/hdf5/hdf5_layout.hpp"

namespace kopix::io {
namespace {

/// Contiguous, or in packed chunks of some rows. Shuffled bytes pack better, and faster.
Hdf5Id storage_for(const Output& output, const Contents& contents) {
  Hdf5Id creation = timeless(H5P_DATASET_CREATE);
  if (output.compression == Compression::none) {
    H5Pset_alloc_time(creation.get(), H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation.get(), H5D_FILL_TIME_NEVER);
    return creation;
  }
  Contents strip = contents;
  strip.shape.frames = 1;
  strip.shape.rows = StripCutter::strip_rows(contents);
  const Extents extents = extents_of(strip);
  const std::vector<hsize_t> chunk(extents.begin(), extents.end());
  const unsigned level = 1;
  const Filter::Id codec = output.compression == Compression::zstd ? Filter::Id::zstd : Filter::Id::deflate;
  require_hdf5(
      output.file, "cannot pack it",
      H5Pset_chunk(creation.get(), static_cast<int>(chunk.size()), chunk.data()) >= 0 &&
          H5Pset_shuffle(creation.get()) >= 0 &&
          H5Pset_filter(creation.get(), static_cast<H5Z_filter_t>(codec), H5Z_FLAG_OPTIONAL, 1, &level) >= 0);
  return creation;
}

/// A new file with one image. It takes the library's lock by itself, and leaves it to the input meanwhile.
class Hdf5Writer final : public Writer {
 public:
  Hdf5Writer(const Output& output, const Contents& contents)
      : m_output(output),
        m_contents(contents),
        m_packer(output, std::bind_front(&Hdf5Writer::write_chunk, this)) {
    if (output.compression == Compression::none) return;
    m_strips.emplace(output, contents, 1, std::bind_front(&Hdf5Writer::pack_chunk, this));
  }

  ~Hdf5Writer() override {
    with_hdf5([&] {
      (void)m_dataset.close();
      (void)m_file.close();
    });
  }

  /// For use in with_hdf5.
  void lay_out_file(const Output& output, const Path& name) {
    // The format before that of HDF5 1.8 has no room for an attribute of 64 KiB.
    const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_libver_bounds(access.get(), H5F_LIBVER_V18, H5F_LIBVER_V18);
    errno = 0;
    m_file = Hdf5Id(H5Fcreate(m_output.unfinished().c_str(), H5F_ACC_TRUNC, timeless(H5P_FILE_CREATE).get(),
                              access.get()));
    require(m_file.valid());
    const Hdf5Node data = lay_out(output.file, m_file, name, m_contents, storage_for(output, m_contents));
    require_nothing_lost(output.file, name, data, m_contents);
    write_inventory(output.file, data / "/");
    m_dataset = data.id;
    if (m_strips) return;
    // The pixels of a contiguous dataset are one run of the file, which needs no library to fill.
    const haddr_t address = H5Dget_offset(m_dataset.get());
    require(address != HADDR_UNDEF);
    m_offset = static_cast<std::int64_t>(address);
    close();
    if (lseek(m_output.descriptor(), m_offset, SEEK_SET) != m_offset) m_output.fail_with_errno();
  }

  void append(Bytes rows) override { m_strips ? m_strips->append(rows) : m_output.write(rows); }

  [[nodiscard]] std::optional<OpenArray> open_array() const override {
    return m_strips ? std::nullopt : std::optional(OpenArray{m_output.unfinished(), m_offset});
  }

  void finish() override {
    if (m_strips) with_hdf5([&] { close(); });
    m_output.commit();
  }

 private:
  void pack_chunk(const Strip& strip, const StripCutter::Fetch& fetch, Lane& lane) {
    const std::int64_t size = size_of(m_contents.type);
    m_packer.pack(strip, lane, [&] {
      // A frame's last chunk has the full size too.
      const Room room = lane.scratch(
          1, StripCutter::strip_rows(m_contents) * m_contents.row_elements() * size, m_output.path());
      shuffle_bytes(fetch(), size, room);
      return room;
    });
  }

  void write_chunk(const Strip& strip, Bytes packed) const {
    std::vector<hsize_t> starts(extents_of(m_contents).size());
    starts[0] = strip.frame;
    starts[m_contents.has_frame_axis ? 1 : 0] = strip.rows.first;
    with_hdf5([&] {
      errno = 0;
      require(H5Dwrite_chunk(m_dataset.get(), H5P_DEFAULT, 0, starts.data(), packed.size(), packed.data()) >=
              0);
    });
  }

  void close() {
    errno = 0;
    require(H5Fflush(m_file.get(), H5F_SCOPE_LOCAL) >= 0 && m_dataset.close() && m_file.close());
  }

  void require(bool succeeded) const {
    if (!succeeded && errno != 0) m_output.fail_with_errno();
    require_hdf5(m_output.path(), "cannot write it", succeeded);
  }

  OutputFile m_output;
  Contents m_contents;
  StripPacker m_packer;
  /// Only of a packed dataset.
  std::optional<StripCutter> m_strips;
  Hdf5Id m_file;
  Hdf5Id m_dataset;
  std::int64_t m_offset = 0;
};

}  // namespace

std::unique_ptr<Writer> write_hdf5(const Output& output, const Contents& contents) {
  const Path name = (Path("/") / (output.dataset.empty() ? "data" : output.dataset)).lexically_normal();
  if (!name.has_filename())
    fail<UsageError>(output.file, output.dataset, " names a group; end it with a dataset's name");
  auto writer = std::make_unique<Hdf5Writer>(output, contents);
  with_hdf5([&] { writer->lay_out_file(output, name); });
  return writer;
}

}  // namespace kopix::io
