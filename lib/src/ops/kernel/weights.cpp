#include <kopix/options/weights.hpp>

#include <kopix/detail/plan/checks.hpp>

#include "engine/weights/weighted_spec.hpp"

namespace kopix {

Weights::Weights(std::initializer_list<std::initializer_list<double>> rows)
    : m_shape{1, std::ssize(rows), rows.size() == 0 ? 0 : std::ssize(*rows.begin())} {
  for (const auto& row : rows) {
    if (std::ssize(row) != m_shape.cols)
      detail::fail("Weights", "the first row has ", m_shape.cols, " values, but another has ", row.size());
    m_values.insert(m_values.end(), row);
  }
}

Weights::Weights(const Shape& shape, const Numbers& values) : m_shape(shape), m_values(values.values()) {
  detail::check_shape("Weights", shape);
  if (shape.channels != 1) detail::fail("Weights", "the shape is ", shape, ", but must have one channel");
  if (shape.elements() != std::ssize(m_values))
    detail::fail("Weights", "a shape of ", shape, " needs ", shape.elements(), " values, but there are ",
                 m_values.size());
}

void validate(const KernelOptions& options) {
  detail::check_direct_weights("correlate", options.weights, "a kopix::CorrelationPlan");
  detail::check_border("correlate", options.border);
}

}  // namespace kopix
