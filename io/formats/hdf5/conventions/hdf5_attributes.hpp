#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "io/file_statements.hpp"
#include "io/formats/hdf5/library/hdf5_node.hpp"

// What passes from an HDF5 input to an HDF5 output only, and whether it is still true there.

namespace kopix::io {

/// A copy that needs nothing of the library's to exist.
struct Hdf5Attribute {
  std::string name;
  /// As H5Tencode and H5Sencode give them.
  std::string type;
  std::string space;
  Extents extents;
  /// Strings of variable length, or else the bytes of all the values as one.
  std::vector<std::string> values;
};

/// The coordinates along an axis.
struct Hdf5Scale {
  std::string name = {};
  std::string unit = {};
  /// One for each index, or none.
  std::vector<double> values = {};
};

/// Those of the frames, the rows and the columns.
using Hdf5Scales = std::array<Hdf5Scale, 3>;

struct Hdf5Native final : FileStatements {
  [[nodiscard]] std::map<std::string, std::string> values() const override;
  [[nodiscard]] std::shared_ptr<const NativeMetadata> without(
      const std::set<std::string>& disputed) const override;
  [[nodiscard]] std::shared_ptr<const NativeMetadata> through_swap(const Contents& before,
                                                                   const Contents& after) const override;

  /// Hdf5Node::identity of the dataset.
  std::string identity;
  /// As the dataset has them.
  std::string letters;
  ElementType type = ElementType::u8;
  std::string frame_label;
  /// Whether its labels name the axes in another order than that in which they are read.
  bool has_other_order = false;
  /// Of a single slice, which has no spacing of frames.
  std::optional<Spacing> thickness;
  Hdf5Scales scales;
  /// Whether those are the result's already, since no Changes lead through a swap of frames and rows.
  bool has_scales_of_result = false;
  std::vector<Hdf5Attribute> attributes;
};

/// All but those that point into their file, such as references.
std::vector<Hdf5Attribute> attributes_of(const Hdf5Node& dataset);

/// False if the library fails.
bool write_attribute(const Hdf5Id& object, const Hdf5Attribute& attribute);

/// Judges by the words in its name, and by its length.
bool stays_true(const Hdf5Attribute& attribute, const Hdf5Native& input, const Contents& result);

/// The input's coordinates of the result's frames, rows and columns, where they have any.
Hdf5Scales scales_of_result(const Hdf5Native& input, const Contents& result);

}  // namespace kopix::io
