#include "io/formats/hdf5/conventions/hdf5_axes.hpp"

#include <algorithm>
#include <map>
#include <string_view>

#include "io/formats/hdf5/library/hdf5_heap.hpp"

namespace kopix::io {
namespace {

using Names = std::vector<std::string>;

/// The first dimension scale of each axis.
std::vector<Hdf5Node> attached_scales(const Hdf5Node& dataset, std::size_t rank) {
  std::vector<Hdf5Node> scales(rank);
  const Hdf5Id list(H5Aopen(dataset.id.get(), "DIMENSION_LIST", H5P_DEFAULT));
  if (!list.valid() || Hdf5Values(list).extents() != Extents{static_cast<std::int64_t>(rank)}) return scales;
  std::vector<hvl_t> references(rank);
  const auto read = [&](hid_t type, void* values) { return H5Aread(list.get(), type, values) >= 0; };
  if (!has_sound_heap(list, rank, sizeof(hobj_ref_t), read) ||
      !read(Hdf5Id(H5Tvlen_create(H5T_STD_REF_OBJ)).get(), references.data())) {
    return scales;
  }
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (references[axis].len > 0) {
      Hdf5Node& scale = scales[axis];
      scale.id = Hdf5Id(H5Rdereference2(dataset.id.get(), H5P_DEFAULT, H5R_OBJECT, references[axis].p));
      scale.name = text_from(
          [&](char* buffer, std::size_t size) { return H5Iget_name(scale.id.get(), buffer, size); });
      // netCDF attaches such a dataset of zeros where an axis has only a name.
      if (scale.attribute("NAME").text().starts_with("This is a netCDF dimension but not"))
        scale.id = Hdf5Id();
    }
    H5free_memory(references[axis].p);
  }
  return scales;
}

/// Empty for an order that kopix does not read.
std::string_view known_order(const std::string& letters) {
  for (const std::string_view order : {"hw", "nhw", "hwc", "chw", "nhwc", "nchw", "nnhw"}) {
    if (order == letters) return order;
  }
  return {};
}

/// Unknown axes are frames before the rows, and channels after them. The last two are the rows and columns,
/// unless others are.
std::string completed(std::string letters) {
  if (letters.ends_with("??") && letters.find_first_of("hw") == std::string::npos)
    letters.replace(letters.size() - 2, 2, "hw");
  for (std::size_t axis = 0; axis < letters.size(); ++axis) {
    if (letters[axis] == '?') letters[axis] = axis < letters.find('h') ? 'n' : 'c';
  }
  return letters;
}

std::string_view order_of_image_class(const Hdf5Node& dataset) {
  if (dataset.attribute("CLASS").text() != "IMAGE") return {};
  const std::string interlace = dataset.attribute("INTERLACE_MODE").text();
  if (interlace == "INTERLACE_PLANE") return "chw";
  // Detectors' programs give the class to stacks too, but never with one of these.
  const bool is_colour =
      interlace == "INTERLACE_PIXEL" || dataset.attribute("IMAGE_SUBCLASS").text() == "IMAGE_TRUECOLOR";
  return is_colour ? "hwc" : "";
}

}  // namespace

std::vector<Hdf5Axis> described_axes(const Hdf5Node& dataset, const Hdf5Node& plot) {
  const std::size_t rank = dataset.extents().size();
  std::vector<Hdf5Axis> axes(rank);
  const auto take = [&](const Names& names, const Hdf5Node& group) {
    for (std::size_t axis = 0; axis < names.size(); ++axis) {
      if (names[axis] == ".") continue;
      if (axes[axis].label.empty()) axes[axis].label = names[axis];
      if (!axes[axis].scale.is_dataset()) axes[axis].scale = group / names[axis];
    }
  };
  take(axis_names_in(dataset.attribute("DIMENSION_LABELS").texts(), rank), {});
  const std::vector<Hdf5Node> scales = attached_scales(dataset, rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    axes[axis].scale = scales[axis];
    if (axes[axis].label.empty()) axes[axis].label = scales[axis].leaf();
  }
  take(axis_names_in(plot.attribute("axes").texts(), rank), plot);
  take(axis_names_in(dataset.attribute("axes").texts(), rank), plot ? plot : dataset.parent());
  return axes;
}

char letter_of(const std::string& label) {
  static const std::map<char, std::vector<std::string_view>> words{
      {'n',
       {"n", "t", "z", "time", "frame", "frames", "slice", "depth", "image", "theta", "angle", "angles",
        "omega"}},
      {'h', {"y", "row", "rows", "height"}},
      {'w', {"x", "col", "cols", "column", "columns", "width"}},
      {'c', {"c", "ch", "channel", "channels", "band", "bands", "rgb", "rgba", "color", "colour"}}};
  // A longer name, such as sample_x, may be that of a motor.
  const Names parts = words_in(label);
  if (parts == Names{"rotation", "angle"}) return 'n';
  for (const auto& [letter, known] : words) {
    if (parts.size() == 1 && std::ranges::count(known, parts[0]) > 0) return letter;
  }
  return '?';
}

OwnAxes own_axes(const Hdf5Node& dataset, const std::vector<Hdf5Axis>& axes) {
  const std::size_t rank = axes.size();
  if (rank < 2) return {};
  std::string letters;
  for (const Hdf5Axis& axis : axes) letters += letter_of(axis.label);
  if (!known_order(letters).empty()) return {known_order(letters), true};
  const bool is_labelled = letters.find_first_not_of('?') != std::string::npos;
  const std::string_view likely = is_labelled ? known_order(completed(letters)) : "";
  if (const std::string_view order = order_of_image_class(dataset); order.size() == rank)
    return {order, true};
  const std::string interpretation = dataset.attribute("interpretation").text();
  if (interpretation == "image")
    return {likely.ends_with("hw") ? likely : known_order(std::string(rank - 2, 'n') + "hw"), rank <= 4};
  if (interpretation.ends_with("-image") && rank > 2 && dataset.extents().back() <= 4)
    return {known_order(std::string(rank - 3, 'n') + "hwc"), rank <= 4};
  // With only its first axis named, an array of rank 4 may have its channels anywhere.
  const bool is_open = rank == 4 && letters.ends_with("???");
  return {is_open ? "" : likely, false};
}

}  // namespace kopix::io
