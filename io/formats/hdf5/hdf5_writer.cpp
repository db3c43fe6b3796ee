#include <cerrno>

#include "common/failure.hpp"
#include "io/file/locked.hpp"
#include "io/file/output_file.hpp"
#include "io/formats.hpp"
#include "io/formats/hdf5/hdf5_handle.hpp"

namespace kopix::io {
namespace {

/// A new file with one contiguous dataset.
class Hdf5Writer final : public Writer {
 public:
  Hdf5Writer(const Output& output, const std::string& name, const Contents& contents)
      : m_output(output),
        m_contents(contents),
        m_extents(extents_of(contents)),
        m_type(memory_type(sample_type_of(contents.type))) {
    const Hdf5Id space = space_of(m_extents);
    const Hdf5Id links(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(links.get(), 1);
    errno = 0;
    m_file = Hdf5Id(H5Fcreate(m_output.unfinished().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    require(m_file.valid());
    m_dataset = Hdf5Id(H5Dcreate2(m_file.get(), name.c_str(), m_type.get(), space.get(), links.get(),
                                  H5P_DEFAULT, H5P_DEFAULT));
    require_hdf5(output.file, "cannot make the dataset " + name, m_dataset.valid());
  }

  void append(std::span<const std::byte> frames) override {
    const std::int64_t count = std::ssize(frames) / m_contents.frame_bytes();
    const Box box = frames_of(m_extents, m_contents.has_frame_axis, m_written, count);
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

/// The first thing in a file besides the dataset `name` and the groups that lead to it. Empty if there is
/// none.
std::string other_contents(const Path& path, const Hdf5Id& file, const Path& name) {
  for (const std::string& other : datasets_in(path, file, [](hid_t /*dataset*/) { return true; })) {
    if (other != name) return other;
  }
  hsize_t user_block = 0;
  H5Pget_userblock(Hdf5Id(H5Fget_create_plist(file.get())).get(), &user_block);
  if (user_block > 0) return "user block";
  Path reached;
  for (const Path& part : name) {
    H5G_info_t group{};
    if (!reached.empty() && H5Gget_info_by_name(file.get(), reached.c_str(), &group, H5P_DEFAULT) >= 0 &&
        group.nlinks > (H5Lexists(file.get(), (reached / part).c_str(), H5P_DEFAULT) > 0 ? 1U : 0U)) {
      return "groups or links in " + reached.string();
    }
    reached /= part;
    H5O_info_t object{};
    if (H5Oget_info_by_name(file.get(), reached.c_str(), &object, H5P_DEFAULT) < 0) break;
    if (object.num_attrs > 0) return "attributes of " + reached.string();
    if (reached == name && object.type != H5O_TYPE_DATASET) return "group " + reached.string();
  }
  return {};
}

/// An HDF5 file is often a whole experiment, and its name with a dataset looks like a request to add one.
void require_nothing_lost(const Path& path, const Path& name) {
  if (!is_regular_file(path) || H5Fis_hdf5(path.c_str()) == 0) return;
  const Hdf5Id old = open_hdf5(path);
  require_hdf5(path, "choose another name, or remove it first, since kopix cannot see what it would lose",
               old.valid());
  if (const std::string lost = other_contents(path, old, name); !lost.empty()) {
    fail(path, "kopix writes whole files, and would lose this one's ", lost,
         "; choose another name, or remove it first");
  }
}

}  // namespace

std::unique_ptr<Writer> write_hdf5(const Output& output, const Contents& contents) {
  const Path name = (Path("/") / (output.dataset.empty() ? "data" : output.dataset)).lexically_normal();
  return write_locked(with_hdf5, [&] {
    require_nothing_lost(output.file, name);
    return std::make_unique<Hdf5Writer>(output, name, contents);
  });
}

}  // namespace kopix::io
