#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/formats/hdf5/library/hdf5_values.hpp"

// Finding one's way in a file. Nothing here throws for what is absent or odd.

namespace kopix::io {

/// A group or dataset, or a name that leads to neither.
struct Hdf5Node {
  /// The file that the user named, from whose root `name` starts. Links may lead out of it.
  Hdf5Id file = Hdf5Id();
  std::string name = {};
  Hdf5Id id = Hdf5Id();

  static Hdf5Node root_of(const Hdf5Id& file);

  explicit operator bool() const { return id.valid(); }
  /// Takes a path from here, or from the root.
  [[nodiscard]] Hdf5Node operator/(const std::string& path) const;
  [[nodiscard]] Hdf5Node parent() const;
  /// The last part of the name.
  [[nodiscard]] std::string leaf() const { return name.substr(name.rfind('/') + 1); }
  /// The names of a group's links, in order.
  [[nodiscard]] std::vector<std::string> links() const;
  /// Of the link that names it, or H5L_TYPE_ERROR if there is none.
  [[nodiscard]] H5L_type_t link_type() const;
  /// What a soft link names, or else this.
  [[nodiscard]] Hdf5Node target() const;
  [[nodiscard]] bool is_broken_link() const { return !id.valid() && link_type() != H5L_TYPE_ERROR; }
  [[nodiscard]] bool is_group() const { return H5Iget_type(id.get()) == H5I_GROUP; }
  [[nodiscard]] bool is_dataset() const { return H5Iget_type(id.get()) == H5I_DATASET; }
  /// Equal for the names of one object, and for broken links to one place.
  [[nodiscard]] std::string identity() const;

  [[nodiscard]] Extents extents() const { return extents_in(space_of(id)); }
  [[nodiscard]] std::optional<SampleType> sample() const { return sample_in(Hdf5Id(H5Dget_type(id.get()))); }
  /// Whether it has numbers on 2 to 4 axes.
  [[nodiscard]] bool is_image() const;

  [[nodiscard]] Hdf5Values values() const { return Hdf5Values(is_dataset() ? id : Hdf5Id()); }
  [[nodiscard]] Hdf5Values attribute(const std::string& attribute_name) const;
  [[nodiscard]] std::vector<std::string> attribute_names() const;
};

/// The names below a group, in order. It enters each group once, those in other files too, but follows no
/// soft link. Throws if the file is damaged.
std::vector<std::string> names_below(const Path& path, const Hdf5Node& group);

/// The names of the images below a group, each image once, and of links to other files that are broken.
std::vector<std::string> images_below(const Path& path, const Hdf5Node& group);

/// Throws, with the cause, if the node or a group on the way to it is a link that cannot be followed.
void require_links_whole(const Path& path, const Hdf5Node& node);

}  // namespace kopix::io
