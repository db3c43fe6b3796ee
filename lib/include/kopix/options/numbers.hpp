#pragma once

#include <concepts>
#include <initializer_list>
#include <iterator>
#include <vector>

namespace kopix {

/// A list of numbers, from braces or from any container. It keeps its own copy.
class Numbers {
 public:
  Numbers() = default;
  Numbers(std::initializer_list<double> values) : m_values(values) {}
  template <class Container>
    requires requires(const Container& values) {
      { *std::begin(values) } -> std::convertible_to<double>;
    }
  Numbers(const Container& values) : m_values(std::begin(values), std::end(values)) {}

  [[nodiscard]] const std::vector<double>& values() const { return m_values; }

 private:
  std::vector<double> m_values;
};

}  // namespace kopix
