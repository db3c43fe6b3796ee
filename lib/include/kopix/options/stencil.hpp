#pragma once

#include <optional>

#include <kopix/options/border.hpp>

namespace kopix {

struct StencilOptions {
  Border border = Border::reflect;
  /// Each source's type must be able to hold it.
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

struct DerivativeOptions {
  /// Whether the frames are a third axis.
  bool volume = false;
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

}  // namespace kopix
