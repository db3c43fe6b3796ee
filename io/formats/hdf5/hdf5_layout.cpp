#include "io/formats/hdf5/hdf5_layout.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "io/formats/hdf5/conventions/hdf5_attributes.hpp"
#include "io/formats/hdf5/conventions/hdf5_axes.hpp"
#include "io/unicode.hpp"

namespace kopix::io {
namespace {

using Names = std::vector<std::string>;

bool is_nexus(const Path& path) {
  const Names extension = words_in(path.extension().string());
  return extension == Names{"nxs"} || extension == Names{"nx"};
}

/// NeXus wants the dataset in an NXdata group in an NXentry, so a name of another depth becomes a link.
Path nexus_place(const Path& name) {
  const Names parts(std::next(name.begin()), name.end());
  if (parts.size() == 3) return name;
  if (parts.size() == 1) return parts[0] == "entry" ? "/entry1/data/data" : "/entry/data/data";
  return Path("/") / parts[0] / (parts[1] == "data" ? "plot" : "data") / "data";
}

const char* interpretation_of(const Contents& contents) {
  const Colours colours = contents.metadata->colours;
  const std::int64_t channels = contents.shape.channels;
  if (!contents.has_channel_axis) return "image";
  if (const std::optional<Alpha>& alpha = contents.alpha) {
    const bool is_plain =
        alpha->channel == 3 && !alpha->is_premultiplied && alpha->opaque == opaque_in(contents.type);
    return channels == 4 && is_plain && colours <= Colours::rgb ? "rgba-image" : "";
  }
  if (colours == Colours::rgb && channels == 3) return "rgb-image";
  return colours == Colours::cmyk && channels == 4 ? "cmyk-image" : "";
}

class Layout {
 public:
  Layout(const Path& path, const Hdf5Id& file, const Contents& contents)
      : m_path(path),
        m_root(Hdf5Node::root_of(file)),
        m_contents(contents),
        m_metadata(*contents.metadata),
        m_native(m_metadata.native_as<Hdf5Native>()),
        m_letters(axes_of(contents)) {}

  [[nodiscard]] Hdf5Node write(const Path& name, const Hdf5Id& creation) const {
    const Path place = is_nexus(m_path) ? nexus_place(name) : name;
    Hdf5Node data = make_dataset(place, memory_type(sample_type_of(m_contents.type)).get(),
                                 extents_of(m_contents), creation);
    Names scales(m_letters.size(), ".");
    if (m_contents.doubt != Doubt::all_axes) {
      write_axes(data);
      write_spacings(data);
      scales = write_scales(data);
    }
    write_values(data);
    if (m_native != nullptr) keep_attributes(data);
    if (is_nexus(m_path))
      write_nexus(data, scales, place == nexus_place("/data") && name == place ? "/data" : name);
    return data;
  }

 private:
  void require(bool succeeded) const { require_hdf5(m_path, "cannot write its metadata", succeeded); }

  void put(const Hdf5Node& node, const std::string& name, hid_t type, const Extents& extents,
           const void* values) const {
    const Hdf5Id made(
        H5Acreate2(node.id.get(), name.c_str(), type, space_of(extents).get(), H5P_DEFAULT, H5P_DEFAULT));
    require(made.valid() && H5Awrite(made.get(), type, values) >= 0);
  }

  void put_texts(const Hdf5Node& node, const std::string& name, Names texts, bool is_scalar = false) const {
    if (texts.empty()) return;
    const Hdf5Id type(H5Tcopy(H5T_C_S1));
    H5Tset_size(type.get(), H5T_VARIABLE);
    H5Tset_cset(type.get(), H5T_CSET_UTF8);
    std::vector<const char*> strings;
    for (std::string& each : texts) strings.push_back((each = valid_utf8(each)).c_str());
    put(node, name, type.get(), is_scalar ? Extents() : Extents{std::ssize(texts)},
        static_cast<const void*>(strings.data()));
  }

  void put_text(const Hdf5Node& node, const std::string& name, const std::string& value) const {
    if (!value.empty()) put_texts(node, name, {value}, true);
  }

  void make_groups_for(const Path& name) const {
    Path group = "/";
    for (const Path& part : name.parent_path().relative_path()) {
      group /= part;
      if (H5Lexists(m_root.file.get(), group.c_str(), H5P_DEFAULT) > 0) continue;
      const Hdf5Id made(H5Gcreate2(m_root.file.get(), group.c_str(), H5P_DEFAULT,
                                   timeless(H5P_GROUP_CREATE).get(), H5P_DEFAULT));
      require_hdf5(m_path, "cannot make the group " + group.string(), made.valid());
    }
  }

  [[nodiscard]] Hdf5Node make_dataset(const std::string& name, hid_t type, const Extents& extents,
                                      const Hdf5Id& creation = timeless(H5P_DATASET_CREATE)) const {
    const Hdf5Id space = space_of(extents);
    make_groups_for(name);
    Hdf5Id dataset(H5Dcreate2(m_root.file.get(), name.c_str(), type, space.get(), H5P_DEFAULT, creation.get(),
                              H5P_DEFAULT));
    require_hdf5(m_path, "cannot make the dataset " + name, dataset.valid());
    return {m_root.file, name, std::move(dataset)};
  }

  void write_axes(const Hdf5Node& data) const {
    // The usual labels would be false.
    if (m_native != nullptr && m_native->has_other_order) return;
    const bool keeps_label =
        m_native != nullptr && letter_of(m_native->frame_label) == 'n' && !m_contents.changes.before_swap;
    const bool is_sure = m_contents.doubt == Doubt::none;
    const std::string frame_label = keeps_label ? m_native->frame_label : "frame";
    Names labels{"y", "x"};
    if (m_contents.has_frame_axis) labels.insert(labels.begin(), is_sure ? frame_label : "");
    if (m_contents.has_channel_axis) labels.emplace_back(is_sure ? "channel" : "");
    put_texts(data, "DIMENSION_LABELS", labels);
    if (!is_sure) return;
    const std::string interpretation = interpretation_of(m_contents);
    if (is_nexus(m_path) || interpretation != "image") put_text(data, "interpretation", interpretation);
  }

  void write_values(const Hdf5Node& data) const {
    put_text(data, "units", m_metadata.unit);
    put_texts(data, "channel_names", m_metadata.channel_names);
    put_texts(data, "history", m_metadata.history);
    if (m_metadata.colours == Colours::white_is_zero) put_text(data, "photometric", "miniswhite");
    if (m_metadata.colours == Colours::separate) put_text(data, "photometric", "minisblack");
    if (m_metadata.orientation != 1)
      put(data, "exif_orientation", H5T_NATIVE_INT, {}, &m_metadata.orientation);
  }

  void write_spacings(const Hdf5Node& data) const {
    std::vector<double> microns;
    for (const auto& [name, spacing] : {std::pair{"frame_spacing", m_metadata.frame_spacing},
                                        {"y_pixel_size", m_metadata.row_spacing},
                                        {"x_pixel_size", m_metadata.col_spacing}}) {
      const std::optional<double> metres = spacing ? metres_in(spacing->unit) : std::nullopt;
      // Fiji's attribute may leave out z, but nothing after it.
      if (!metres) microns.clear();
      if (!spacing) continue;
      if (metres) microns.push_back(spacing->size * (*metres / 1e-6));
      put(data, name, H5T_NATIVE_DOUBLE, {}, &spacing->size);
      put_text(data, std::string(name) + "_units", spacing->unit);
    }
    if (microns.size() == 2 && m_native != nullptr && m_native->thickness)
      microns.insert(microns.begin(), m_native->thickness->size);
    if (microns.size() >= 2)
      put(data, "element_size_um", H5T_NATIVE_DOUBLE, {std::ssize(microns)}, microns.data());
  }

  [[nodiscard]] Hdf5Scales scales() const {
    Hdf5Scales scales = m_native != nullptr ? scales_of_result(*m_native, m_contents) : Hdf5Scales();
    const std::array spacings{m_metadata.frame_spacing, m_metadata.row_spacing, m_metadata.col_spacing};
    const std::array lengths{m_contents.shape.frames, m_contents.shape.rows, m_contents.shape.cols};
    for (std::size_t axis = 0; axis < scales.size(); ++axis) {
      if (scales[axis].values.empty()) scales[axis] = {"rotation_angle", "degree", m_metadata.angles[axis]};
      const std::optional<Spacing>& spacing = spacings[axis];
      // NeXus has no other way to give a spacing.
      if (!is_nexus(m_path) || !spacing || !scales[axis].values.empty()) continue;
      const char* const frame_name = metres_in(spacing->unit) ? "z" : "frame";
      scales[axis] = {std::array{frame_name, "y", "x"}[axis], spacing->unit,
                      std::vector<double>(lengths[axis])};
      for (std::int64_t index = 0; index < lengths[axis]; ++index)
        scales[axis].values[index] = index * spacing->size;
    }
    return scales;
  }

  /// Writes them beside the dataset, and attaches them as HDF5's dimension scales. Returns their names by
  /// axis, with a full stop for none.
  [[nodiscard]] Names write_scales(const Hdf5Node& data) const {
    struct Attachment {
      hobj_ref_t dataset;
      int axis;
    };
    const Hdf5Id attachment_type(H5Tcreate(H5T_COMPOUND, sizeof(Attachment)));
    H5Tinsert(attachment_type.get(), "dataset", offsetof(Attachment, dataset), H5T_STD_REF_OBJ);
    H5Tinsert(attachment_type.get(), "dimension", offsetof(Attachment, axis), H5T_NATIVE_INT);
    constexpr std::string_view scale_class = "DIMENSION_SCALE";
    const Hdf5Id class_type(H5Tcopy(H5T_C_S1));
    H5Tset_size(class_type.get(), scale_class.size() + 1);

    Names names(m_letters.size(), ".");
    std::vector<hobj_ref_t> references(names.size());
    std::vector<hvl_t> lists(names.size());
    const Hdf5Scales all = scales();
    for (std::size_t index = 0; index < all.size(); ++index) {
      const Hdf5Scale& scale = all[index];
      const std::size_t axis = m_letters.find("nhw"[index]);
      if (axis == std::string::npos || scale.values.empty()) continue;
      names[axis] = scale.name.empty() ? "axis" : scale.name;
      while (data.parent() / names[axis]) names[axis] += '_';
      const Hdf5Node field = make_dataset(Path(data.name).parent_path() / names[axis], H5T_NATIVE_DOUBLE,
                                          {std::ssize(scale.values)});
      require(H5Dwrite(field.id.get(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                       scale.values.data()) >= 0);
      put_text(field, "units", scale.unit);
      Attachment attachment{.dataset = {}, .axis = static_cast<int>(axis)};
      require(H5Rcreate(&attachment.dataset, data.id.get(), ".", H5R_OBJECT, -1) >= 0 &&
              H5Rcreate(&references[axis], field.id.get(), ".", H5R_OBJECT, -1) >= 0);
      put(field, "CLASS", class_type.get(), {}, std::string(scale_class).c_str());
      put(field, "REFERENCE_LIST", attachment_type.get(), {1}, &attachment);
      lists[axis] = {1, &references[axis]};
    }
    if (std::ranges::count(names, ".") < std::ssize(names))
      put(data, "DIMENSION_LIST", Hdf5Id(H5Tvlen_create(H5T_STD_REF_OBJ)).get(), {std::ssize(lists)},
          lists.data());
    return names;
  }

  void keep_attributes(const Hdf5Node& data) const {
    for (const Hdf5Attribute& attribute : m_native->attributes) {
      // NeXus would look for datasets with the names in it.
      if (attribute.name == "axes" && is_nexus(m_path)) continue;
      if (H5Aexists(data.id.get(), attribute.name.c_str()) == 0 &&
          stays_true(attribute, *m_native, m_contents))
        require(write_attribute(data.id, attribute));
    }
  }

  void write_nexus(const Hdf5Node& data, const Names& scales, const Path& name) const {
    const Hdf5Node plot = data.parent();
    const Hdf5Node entry = plot.parent();
    put_text(m_root, "NX_class", "NXroot");
    put_text(m_root, "creator", "kopix");
    put_text(m_root, "default", entry.leaf());
    put_text(entry, "NX_class", "NXentry");
    put_text(entry, "default", plot.leaf());
    put_text(plot, "NX_class", "NXdata");
    put_text(plot, "signal", data.leaf());
    put_texts(plot, "axes", scales);
    for (int axis = 0; axis < std::ssize(scales); ++axis) {
      if (scales[axis] != ".") put(plot, scales[axis] + "_indices", H5T_NATIVE_INT, {}, &axis);
    }
    if (name == data.name) return;
    make_groups_for(name);
    require(H5Lcreate_soft(data.name.c_str(), m_root.file.get(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT) >=
            0);
    for (Hdf5Node group = (m_root / name).parent(); nexus_class(group).empty(); group = group.parent()) {
      const std::string leaf = group.leaf();
      put_text(group, "NX_class", leaf == "instrument" || leaf == "detector" ? "NX" + leaf : "NXcollection");
    }
  }

  const Path& m_path;
  Hdf5Node m_root;
  const Contents& m_contents;
  const Metadata& m_metadata;
  const Hdf5Native* m_native;
  std::string m_letters;
};

}  // namespace

Hdf5Id timeless(hid_t property_class) {
  Hdf5Id creation(H5Pcreate(property_class));
  H5Pset_obj_track_times(creation.get(), false);
  return creation;
}

Hdf5Node lay_out(const Path& path, const Hdf5Id& file, const Path& name, const Contents& contents,
                 const Hdf5Id& creation) {
  return Layout(path, file, contents).write(name, creation);
}

}  // namespace kopix::io
