#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "common/contents.hpp"
#include "common/metadata.hpp"

namespace kopix::io {

/// Native metadata in which the files of a series may differ.
struct FileStatements : NativeMetadata {
  /// By name. The values are only compared.
  [[nodiscard]] virtual std::map<std::string, std::string> values() const = 0;
  /// A copy for the pixels of files that differ in these.
  [[nodiscard]] virtual std::shared_ptr<const NativeMetadata> without(
      const std::set<std::string>& disputed) const = 0;
  /// A copy for pixels that were shifted onto another file's. Null if coordinates cannot be told from the
  /// rest.
  [[nodiscard]] virtual std::shared_ptr<const NativeMetadata> with_coordinates_of(
      const Metadata& /*reference*/) const {
    return nullptr;
  }
  /// A copy for a result whose frames and rows changed places: `before` is the stack just before that, and
  /// the changes of `after` count from there. Null if the format keeps no more through that than Metadata
  /// does.
  [[nodiscard]] virtual std::shared_ptr<const NativeMetadata> through_swap(const Contents& /*before*/,
                                                                           const Contents& /*after*/) const {
    return nullptr;
  }
};

/// The native metadata of a series: the names of the statements that not all its files share.
struct Disputes final : NativeMetadata {
  std::set<std::string> names;
};

}  // namespace kopix::io
