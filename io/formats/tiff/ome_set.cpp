#include <algorithm>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include "common/failure.hpp"
#include "io/formats.hpp"
#include "io/formats/tiff/tiff_series.hpp"

// An OME image may lie in several files. A file stands for the images that have a plane in it, for all the
// files of those, and so on: so each file of such a set stands for the same.

namespace kopix::io {
namespace {

/// A name may lead into a folder, but not out of the set's own.
Path file_beside(const Path& path, const std::string& name) {
  const Path relative = Path(name).lexically_normal();
  const auto is_control = [](char letter) { return letter >> 5 == 0; };
  if (relative.empty() || relative.is_absolute() || *relative.begin() == ".." ||
      std::ranges::any_of(name, is_control))
    fail_for_description(path, "its OME-XML names another file of its set, but none in its folder");
  return path.parent_path() / relative;
}

bool is_tiff(const Path& path) {
  const Format* const format = format_by_contents(path);
  return format != nullptr && format->name == "tiff";
}

/// The OME-XML of a TIFF file or a companion file, from its first `most` bytes.
std::optional<OmeDescription> ome_of(const Path& path, std::size_t most = std::size_t{1} << 30) {
  const InputFile file(path);
  if (!is_tiff(path)) return parse_ome(file.read(0, std::min(file.size(), static_cast<std::int64_t>(most))));
  return description_of(TiffDirectory(file),
                        [&](std::string_view xml) { return parse_ome(xml.substr(0, most)); });
}

void require_member(const Path& path, const Path& other, const std::string& uuid) {
  if (std::error_code unreadable; !is_regular_file(other, unreadable))
    fail_for_description(path, text("its OME set lacks the file ", other.string()));
  const std::optional<OmeDescription> ome = ome_of(other, ome_opening_bytes);
  if (ome && !ome->uuid.empty() && !uuid.empty() && ome->uuid != uuid)
    fail_for_description(path, text("by its UUID, ", other.string(), " is not the file of this OME set"));
}

/// The images that a file stands for, and the files that hold them.
class OmeSet {
 public:
  OmeSet(const Path& path, OmeDescription own) : m_path(path), m_uuid(own.uuid), m_ome(std::move(own)) {
    if (m_ome.described_in) {
      m_described_in = file_beside(path, m_ome.described_in->name);
      require_member(path, *m_described_in, m_ome.described_in->uuid);
      m_ome = ome_of(*m_described_in).value_or(OmeDescription{});
      if (m_ome.images.empty())
        fail_for_description(path, text(m_described_in->string(), " is damaged, or describes no image"));
    }
    std::set<std::string> names;
    for (const OmeImage& image : m_ome.images) {
      for (const OmeTiffData& data : image.data) {
        names.insert(data.file.name);
        m_knows_uuid |= !m_uuid.empty() && data.file.uuid == m_uuid;
      }
    }
    m_is_alone = !m_described_in && m_uuid.empty() && names.size() == 1;
    gather();
  }

  [[nodiscard]] const std::vector<OmeImage*>& images() const { return m_images; }
  [[nodiscard]] const std::optional<Path>& described_in() const { return m_described_in; }

  [[nodiscard]] std::set<Path> other_files() const {
    std::set<Path> files;
    for (const OmeImage* const image : m_images) {
      for (const OmeTiffData& data : image->data) {
        if (const std::string name = name_of(data.file); !name.empty())
          files.insert(file_beside(m_path, name));
      }
    }
    return files;
  }

  /// Empty for the file that was opened, which is known by its UUID even if it was renamed.
  [[nodiscard]] std::string name_of(const OmeFile& file) const {
    if (m_is_alone || (m_knows_uuid && file.uuid == m_uuid)) return {};
    if (file.name.empty()) {
      if (!file.uuid.empty() && file.uuid != m_ome.uuid && m_knows_uuid)
        fail_for_description(m_path, "its OME-XML gives no name for another file of its set");
      return m_described_in ? m_described_in->filename().string() : "";
    }
    return file.name == m_path.filename() && (!m_knows_uuid || file.uuid.empty()) ? "" : file.name;
  }

 private:
  void gather() {
    std::map<std::string, std::set<OmeImage*>> images_in;
    for (OmeImage& image : m_ome.images) {
      for (const OmeTiffData& data : image.data) images_in[name_of(data.file)].insert(&image);
    }
    // A file that holds no plane only describes the others.
    const bool takes_all = !images_in.contains("");
    std::set<OmeImage*> taken;
    for (std::vector<std::string> open{""}; !open.empty();) {
      const auto file = images_in.extract(open.back());
      open.pop_back();
      if (!file) continue;
      for (OmeImage* const image : file.mapped()) {
        if (!taken.insert(image).second) continue;
        for (const OmeTiffData& data : image->data) open.push_back(name_of(data.file));
      }
    }
    if (takes_all && m_described_in)
      fail_for_description(m_path, text(m_described_in->string(), " does not describe this file"));
    for (OmeImage& image : m_ome.images) {
      if (takes_all || taken.contains(&image)) m_images.push_back(&image);
    }
  }

  Path m_path;
  std::string m_uuid;
  OmeDescription m_ome;
  std::optional<Path> m_described_in;
  bool m_knows_uuid = false;
  /// Whether the XML names one file and gives no way to tell that it is another.
  bool m_is_alone = false;
  std::vector<OmeImage*> m_images;
};

/// Finds the pages of a set's images, and adds each file to the layout when it is first needed.
class PageFinder {
 public:
  PageFinder(const OmeSet& set, TiffLayout& layout)
      : m_set(&set),
        m_layout(&layout),
        m_path(layout.files.front().path()),
        m_spare_pages(layout.files.front().count()) {}

  PlaneMap planes_of(const OmeImage& image) {
    StackAxes axes = image.axes;
    std::vector<PlaneMap::Run> runs;
    for (const OmeTiffData& data : image.data) {
      const std::size_t file = number_of(data.file);
      const TiffPages& pages = m_layout->files[file];
      const std::int64_t count =
          std::min(data.count.value_or(pages.count()), pages.count() - data.first_page);
      if (count <= 0) continue;
      if (runs.empty()) count_planes_as_channels(pages.kind(data.first_page), axes);
      if (const std::optional<std::int64_t> plane = first_plane_of(data, axes))
        runs.push_back({*plane, count, {file, data.first_page}});
    }
    std::ranges::stable_sort(runs, {}, &PlaneMap::Run::first_plane);
    PlaneMap planes;
    const std::int64_t claimed = count_of(axes);
    for (std::size_t at = 0; at < runs.size() && runs[at].first_plane == planes.planes(); ++at) {
      const std::int64_t end = at + 1 < runs.size() ? runs[at + 1].first_plane : claimed;
      if (end > planes.planes())
        planes.append(runs[at].start, std::min(runs[at].count, end - planes.planes()));
    }
    m_spare_pages -= claimed;
    if (planes.planes() < claimed || m_spare_pages < 0) {
      fail_for_description(m_path, text("its OME-XML shows more frames than there are pages for, with ",
                                        claimed, " planes in an image; it is cut off, or was not closed"));
    }
    planes.set_axes(axes);
    return planes;
  }

 private:
  /// OME counts each sample of a page as a channel.
  static void count_planes_as_channels(const PageKind& kind, StackAxes& axes) {
    if (!kind.refusal.empty()) throw Failure(kind.refusal);
    std::int64_t& channels = std::ranges::find(axes, 'C', &StackAxis::letter)->extent;
    if (channels % kind.contents.shape.channels == 0) channels /= kind.contents.shape.channels;
  }

  /// Nothing if it lies outside the image.
  static std::optional<std::int64_t> first_plane_of(const OmeTiffData& data, const StackAxes& axes) {
    if (count_of(axes) > INT32_MAX) return std::nullopt;
    std::int64_t plane = 0;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (data.first[axis] >= axes[axis].extent) return std::nullopt;
      plane = plane * axes[axis].extent + data.first[axis];
    }
    return plane;
  }

  std::size_t number_of(const OmeFile& file) {
    const std::string name = m_set->name_of(file);
    if (name.empty()) return 0;
    const auto [known, is_new] = m_numbers.try_emplace(name, m_layout->files.size());
    if (is_new) {
      const Path other = file_beside(m_path, name);
      require_member(m_path, other, file.uuid);
      m_spare_pages += m_layout->files.emplace_back(OpenTiff(other, Palettes::display_tables)).count();
    }
    return known->second;
  }

  const OmeSet* m_set;
  TiffLayout* m_layout;
  Path m_path;
  std::map<std::string, std::size_t> m_numbers;
  /// A damaged description could name the same pages without end.
  std::int64_t m_spare_pages;
};

}  // namespace

void add_ome_series(OmeDescription ome, TiffLayout& layout) {
  const Path path = layout.files.front().path();
  // What a single page holds does not depend on it.
  if (!ome.damage.empty() && layout.files.front().count() > 1)
    fail_for_description(path, "its OME-XML, which says what its pages are, is damaged: " + ome.damage);
  const OmeSet set(path, std::move(ome));
  PageFinder finder(set, layout);
  layout.described_in = set.described_in();
  for (OmeImage* const image : set.images()) {
    TiffSeries series{.planes = finder.planes_of(*image), .name = image->name};
    const std::optional<PageKind> kind = layout.kind_of(series.planes);
    if (!kind) fail_for_description(path, "the pages of one of its OME images differ, or some are damaged");
    if (kind->is_preview) continue;
    image->data = {};
    series.ome = std::make_shared<const OmeImage>(std::move(*image));
    layout.series.push_back(std::move(series));
  }
}

std::vector<bool> find_tiff_repeats(const std::vector<std::pair<Path, std::string>>& members) {
  // Whatever links lead to their folder, the files of a set keep their names.
  std::map<Path, Path> folders;
  const auto identity_of = [&](const Path& file, const std::string& part) {
    const auto [folder, is_new] = folders.try_emplace(file.parent_path());
    if (std::error_code ignored; is_new) folder->second = weakly_canonical(file.parent_path() / ".", ignored);
    return (folder->second / file.filename()).string() + ':' + part;
  };
  std::set<std::string> named;
  for (const auto& [file, part] : members) named.insert(identity_of(file, part));
  std::set<std::string> covered;
  std::vector<bool> is_repeat;
  for (const auto& [file, part] : members) {
    is_repeat.push_back(covered.contains(identity_of(file, part)));
    if (is_repeat.back() || part == pages_part || !is_tiff(file)) continue;
    std::optional<OmeDescription> ome = ome_of(file);
    if (!ome) continue;
    const std::set<Path> others = OmeSet(file, std::move(*ome)).other_files();
    const auto is_named = [&](const Path& other) { return named.contains(identity_of(other, part)); };
    // Whoever picks some files of a set does not expect the frames of all.
    if (const auto left_out = std::ranges::find_if_not(others, is_named);
        left_out != others.end() && std::ranges::any_of(others, is_named)) {
      fail_for_description(file,
                           text("its OME set is read whole, but the input leaves out ", left_out->string()));
    }
    for (const Path& other : others) covered.insert(identity_of(other, part));
  }
  return is_repeat;
}

}  // namespace kopix::io
