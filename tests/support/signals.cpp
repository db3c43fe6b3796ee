#include "signals.hpp"

namespace testing {
namespace {

Values parts_of(const Signal& signal, bool real, bool imag) {
  Values values;
  for (const reference::Complex& value : signal.values) {
    if (real) values.push_back(static_cast<double>(value.real()));
    if (imag) values.push_back(static_cast<double>(value.imag()));
  }
  return values;
}

GuardedSignal placed_at_random(ElementType type, const Signal& signal, Random& random) {
  const Placement first = random.placement();
  if (!is_complex(type) || random.integer(0, 2) > 0) return {type, signal, first};
  return {type, signal, first, random.integer(0, 1) == 0 ? first : random.placement()};
}

}  // namespace

Signal random_signal(Random& random, const Shape& shape, ElementType type) {
  const auto number = [&] {
    return is_integer(type) ? random.element(type) : reference::stored(random.real(-1, 1), real_type(type));
  };
  return Signal::of(shape, [&](const Position& /*at*/) {
    const double re = number();
    return reference::Complex(re, is_complex(type) ? number() : 0);
  });
}

GuardedSignal::GuardedSignal(ElementType type, const Signal& signal, const Placement& placement)
    : m_first(std::make_shared<GuardedImage>(type, signal.shape, parts_of(signal, true, is_complex(type)),
                                             placement)) {}

GuardedSignal::GuardedSignal(ElementType type, const Signal& signal, const Placement& real,
                             const Placement& imag)
    : m_first(
          std::make_shared<GuardedImage>(real_type(type), signal.shape, parts_of(signal, true, false), real)),
      m_imag(std::make_shared<GuardedImage>(real_type(type), signal.shape, parts_of(signal, false, true),
                                            imag)) {}

GuardedSignal::GuardedSignal(ElementType type, const Signal& signal, Random& random)
    : GuardedSignal(placed_at_random(type, signal, random)) {}

Signal GuardedSignal::stale(const Shape& shape) {
  return Signal::of(shape, [](const Position& /*at*/) { return reference::Complex(111, -111); });
}

GuardedSignal::Operand GuardedSignal::operand() const {
  if (m_imag) return kopix::split_complex(view(), m_imag->view());
  return view();
}

Signal GuardedSignal::signal() const {
  Signal signal(view().shape());
  const Values first = m_first->values();
  const Values imag = m_imag ? m_imag->values() : Values(first.size());
  for (std::size_t i = 0; i < signal.values.size(); ++i) {
    signal.values[i] = is_complex(view().type()) ? reference::Complex(first[2 * i], first[2 * i + 1])
                                                 : reference::Complex(first[i], imag[i]);
  }
  return signal;
}

std::ostream& operator<<(std::ostream& out, const GuardedSignal& signal) {
  out << *signal.m_first;
  return signal.m_imag ? out << " and " << *signal.m_imag : out;
}

}  // namespace testing
