#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include <kopix/options/border.hpp>
#include <kopix/options/numbers.hpp>
#include <kopix/shape.hpp>

namespace kopix {

/// The most weights of a kernel without a plan, and the most places in a footprint: 20 x 20.
inline constexpr std::int64_t max_direct_weights = 400;

/// A small array of numbers on the host. It keeps its own copy.
class Weights {
 public:
  Weights() = default;
  /// Rows of equal length, as in {{0, 1, 0}, {1, -4, 1}, {0, 1, 0}}.
  Weights(std::initializer_list<std::initializer_list<double>> rows);
  /// The values go by frames, rows and columns. The shape has one channel.
  Weights(const Shape& shape, const Numbers& values);

  [[nodiscard]] const Shape& shape() const { return m_shape; }
  [[nodiscard]] const std::vector<double>& values() const { return m_values; }

 private:
  Shape m_shape;
  std::vector<double> m_values;
};

struct KernelOptions {
  /// With several frames, it takes the source for a volume.
  Weights weights = {};
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

/// Throws what `correlate` would for these options, with no need of an image.
void validate(const KernelOptions& options);

}  // namespace kopix
