#pragma once

#include <memory>
#include <variant>

#include "guarded_image.hpp"
#include "reference_fourier.hpp"

namespace testing {

using reference::Signal;

/// The documented bound on a transform's relative L2 error.
inline double tolerance(ElementType type) {
  return working_type(type) == ElementType::f32 ? 2e-6 : 1e-14;
}

/// Numbers that `type` holds exactly.
Signal random_signal(Random& random, const Shape& shape, ElementType type);

/// A signal in guarded memory: real, complex, or with a second placement split into planes.
class GuardedSignal {
 public:
  using Operand = std::variant<kopix::ImageView<void>,
                               kopix::detail::SplitComplex<kopix::ImageView<void>, kopix::ImageView<void>>>;

  GuardedSignal(ElementType type, const Signal& signal, const Placement& placement = {});
  GuardedSignal(ElementType type, const Signal& signal, const Placement& real, const Placement& imag);
  /// Placed at random, and split one time in three if complex.
  GuardedSignal(ElementType type, const Signal& signal, Random& random);
  /// For a destination.
  static Signal stale(const Shape& shape);

  [[nodiscard]] kopix::ImageView<void> view() const { return m_first->view(); }
  [[nodiscard]] Operand operand() const;

  /// Waits, fetches the numbers and checks the guards.
  [[nodiscard]] Signal signal() const;

  friend std::ostream& operator<<(std::ostream& out, const GuardedSignal& signal);

 private:
  std::shared_ptr<GuardedImage> m_first;
  std::shared_ptr<GuardedImage> m_imag;
};

}  // namespace testing
