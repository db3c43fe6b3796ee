#include "io/formats/tiff/ome.hpp"

#include <algorithm>
#include <map>
#include <pugixml.hpp>

#include "common/failure.hpp"
#include "common/parse.hpp"
#include "io/unicode.hpp"

namespace kopix::io {
namespace {

/// An element's name may have a namespace's prefix.
std::vector<pugi::xml_node> children(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node node : parent.children()) {
    const std::string_view whole = node.name();
    if (whole.substr(whole.find(':') + 1) == name) found.push_back(node);
  }
  return found;
}

pugi::xml_node child(pugi::xml_node parent, std::string_view name) {
  const std::vector<pugi::xml_node> found = children(parent, name);
  return found.empty() ? pugi::xml_node() : found.front();
}

/// Throws if it is there and no whole number of at least `least`.
std::optional<std::int64_t> count_at(pugi::xml_node node, const std::string& name, std::int64_t least) {
  const pugi::xml_attribute attribute = node.attribute(name.c_str());
  if (!attribute) return std::nullopt;
  const std::optional<std::int64_t> count = parse_integer(attribute.value());
  if (!count || *count < least || *count > INT32_MAX) throw Failure(text("its ", name, " is no valid count"));
  return count;
}

std::optional<Spacing> spacing_at(pugi::xml_node pixels, const std::string& name, const char* usual_unit) {
  const double size = parse_number(pixels.attribute(name.c_str()).value()).value_or(0);
  const std::string unit = valid_utf8(pixels.attribute((name + "Unit").c_str()).as_string(usual_unit));
  if (size <= 0 || unit.empty() || unit == "pixel" || unit == "reference frame") return std::nullopt;
  return Spacing{size, unit};
}

StackAxes axes_of(pugi::xml_node pixels) {
  const std::string_view stated = pixels.attribute("DimensionOrder").value();
  const bool is_known =
      stated.starts_with("XY") && std::ranges::is_permutation(stated.substr(2), std::string_view("CZT"));
  StackAxes axes;
  for (const char letter : is_known ? stated.substr(2) : "CZT")
    axes.insert(axes.begin(), {letter, count_at(pixels, text("Size", letter), 1).value_or(1)});
  if (!is_known && std::ranges::count(axes, 1, &StackAxis::extent) < 2)
    throw Failure("it has no valid DimensionOrder");
  return axes;
}

OmeTiffData tiff_data_of(pugi::xml_node node, const StackAxes& axes) {
  const pugi::xml_node uuid = child(node, "UUID");
  const std::optional<std::int64_t> page = count_at(node, "IFD", 0);
  OmeTiffData data{.file = {uuid.child_value(), uuid.attribute("FileName").value()},
                   .first_page = page.value_or(0),
                   .count = count_at(node, "PlaneCount", 0)};
  // Schemas before 2009 have another name for it.
  if (!data.count) data.count = count_at(node, "NumPlanes", 0);
  if (!data.count && page) data.count = 1;
  for (std::size_t axis = 0; axis < axes.size(); ++axis)
    data.first[axis] = count_at(node, text("First", axes[axis].letter), 0).value_or(0);
  return data;
}

/// The Modulo elements, by the ID of their annotation. Each folds further axes, such as lifetimes or tiles,
/// into Z, T or C.
using Modulos = std::map<std::string_view, pugi::xml_node>;

Modulos modulos_in(pugi::xml_node root) {
  Modulos found;
  for (const pugi::xml_node annotation : children(child(root, "StructuredAnnotations"), "XMLAnnotation")) {
    if (const pugi::xml_node modulo = child(child(annotation, "Value"), "Modulo"))
      found.emplace(annotation.attribute("ID").value(), modulo);
  }
  return found;
}

/// A folded axis lists its places as labels, or gives their range.
bool has_several_places(pugi::xml_node along) {
  const std::size_t labels = children(along, "Label").size();
  return labels > 0 ? labels > 1 : along.attribute("Start").as_double() != along.attribute("End").as_double();
}

/// The planes along Z or T are not evenly spaced if another axis is folded into it.
void drop_folded_spacings(pugi::xml_node annotated, const Modulos& modulos, OmeImage& image) {
  for (const pugi::xml_node reference : children(annotated, "AnnotationRef")) {
    const auto modulo = modulos.find(reference.attribute("ID").value());
    if (modulo == modulos.end()) continue;
    if (has_several_places(child(modulo->second, "ModuloAlongZ"))) image.slice_spacing.reset();
    if (has_several_places(child(modulo->second, "ModuloAlongT"))) image.interval.reset();
  }
}

OmeImage image_of(pugi::xml_node node, pugi::xml_node pixels, const Modulos& modulos) {
  OmeImage image{.name = valid_utf8(node.attribute("Name").value()),
                 .axes = axes_of(pixels),
                 .channel_names = {},
                 .col_spacing = spacing_at(pixels, "PhysicalSizeX", "\u00b5m"),
                 .row_spacing = spacing_at(pixels, "PhysicalSizeY", "\u00b5m"),
                 .slice_spacing = spacing_at(pixels, "PhysicalSizeZ", "\u00b5m"),
                 .interval = spacing_at(pixels, "TimeIncrement", "s"),
                 .data = {}};
  for (const pugi::xml_node channel : children(pixels, "Channel"))
    image.channel_names.push_back(valid_utf8(channel.attribute("Name").value()));
  for (const pugi::xml_node data : children(pixels, "TiffData"))
    image.data.push_back(tiff_data_of(data, image.axes));
  for (const pugi::xml_node annotated : {node, pixels}) drop_folded_spacings(annotated, modulos, image);
  return image;
}

}  // namespace

std::optional<OmeDescription> parse_ome(std::string_view description) {
  if (description.find("OME") == std::string_view::npos) return std::nullopt;
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer(description.data(), description.size(),
                           pugi::parse_default | pugi::parse_trim_pcdata, pugi::encoding_utf8);
  const pugi::xml_node root = child(document, "OME");
  if (!root) return std::nullopt;
  OmeDescription found{
      .uuid = root.attribute("UUID").value(), .described_in = {}, .images = {}, .damage = {}};
  try {
    if (!parsed) throw Failure(text("it is no valid XML at byte ", parsed.offset));
    if (const pugi::xml_node link = child(root, "BinaryOnly"))
      found.described_in = {link.attribute("UUID").value(), link.attribute("MetadataFile").value()};
    const std::vector<pugi::xml_node> images = children(root, "Image");
    const Modulos modulos = modulos_in(root);
    for (const pugi::xml_node node : images) {
      const pugi::xml_node pixels = child(node, "Pixels");
      // Some programs list no pages for a file's only image, and mean all of them.
      if (!pixels || (!child(pixels, "TiffData") && images.size() > 1)) continue;
      OmeImage& image = found.images.emplace_back(image_of(node, pixels, modulos));
      if (image.data.empty()) image.data.emplace_back();
    }
  } catch (const Failure& damage) {
    found.images.clear();
    found.damage = damage.what();
  }
  return found;
}

}  // namespace kopix::io
