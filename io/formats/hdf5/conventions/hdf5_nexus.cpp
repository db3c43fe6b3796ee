#include "io/formats/hdf5/conventions/hdf5_nexus.hpp"

namespace kopix::io {
namespace {

/// Many programs leave out the classes, and keep to the usual names.
bool is_a(const Hdf5Node& group, const std::string& usual_name) {
  return group.is_group() && (group.leaf() == usual_name || nexus_class(group) == "NX" + usual_name);
}

std::vector<Hdf5Node> groups_in(const Hdf5Node& parent, const std::string& usual_name) {
  std::vector<Hdf5Node> groups;
  for (const std::string& name : parent.links()) {
    if (Hdf5Node group = parent / name; is_a(group, usual_name)) groups.push_back(std::move(group));
  }
  return groups;
}

Hdf5Node entry_of(const Hdf5Node& dataset) {
  Hdf5Node top;
  for (Hdf5Node group = dataset.parent(); group && group.name != "/"; group = group.parent()) {
    if (is_a(group, "entry") || is_a(group, "subentry")) return group;
    top = group;
  }
  return top;
}

Hdf5Node plot_of(const Hdf5Node& dataset, const Hdf5Node& entry) {
  const std::string identity = dataset.identity();
  std::vector<Hdf5Node> groups = groups_in(entry, "data");
  groups.insert(groups.begin(), dataset.parent());
  for (const Hdf5Node& group : groups) {
    if (signal_of(group).identity() == identity) return group;
  }
  return {};
}

Hdf5Node detector_of(const Hdf5Node& dataset, const Hdf5Node& entry) {
  Hdf5Node parent = dataset.parent();
  const bool is_data = dataset.leaf() == "data" || dataset.leaf().starts_with("data_");
  if (is_data && is_a(parent, "detector")) return parent;
  std::vector<Hdf5Node> candidates;
  for (const Hdf5Node& instrument : groups_in(entry, "instrument")) {
    for (const Hdf5Node& detector : groups_in(instrument, "detector")) {
      const Hdf5Node data = detector / "data";
      if (data.identity() == dataset.identity()) return detector;
      // Some programs give a scan a second virtual dataset in place of a link.
      const bool is_twin = detector / "image_key" && data.extents() == dataset.extents();
      if (is_twin || (!data.is_dataset() && !data.is_broken_link())) candidates.push_back(detector);
    }
  }
  // A master file keeps its detector's frames in the entry's own data, or, if it is old, in the entry.
  const bool is_main = parent.name == entry.name || parent.name == entry.name + "/data";
  if (!is_main || (!is_data && signal_of(parent).name != dataset.name)) return {};
  for (const Hdf5Node& detector : candidates) {
    if (candidates.size() == 1 || detector.leaf() == "detector") return detector;
  }
  return {};
}

}  // namespace

std::string nexus_class(const Hdf5Node& group) {
  return group.attribute("NX_class").text();
}

Hdf5Node signal_of(const Hdf5Node& group) {
  if (const std::string name = group.attribute("signal").text(); !name.empty()) return group / name;
  for (const std::string& name : group.links()) {
    Hdf5Node field = group / name;
    const Hdf5Values mark = field.attribute("signal");
    if (field.is_dataset() && (mark.number() == 1 || mark.text() == "1")) return field;
  }
  return {};
}

Hdf5Surroundings surroundings_of(const Hdf5Node& dataset) {
  const Hdf5Node placed = entry_of(dataset) ? dataset : dataset.target();
  const Hdf5Node entry = entry_of(placed);
  return {entry, plot_of(placed, entry), detector_of(placed, entry)};
}

}  // namespace kopix::io
