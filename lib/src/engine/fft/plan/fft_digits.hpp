#pragma once

#include <functional>
#include <numeric>
#include <utility>
#include <vector>

namespace kopix::detail {

/// Maps the points and frequencies of a line to cells. An index is a mixed-radix number with one digit for
/// each step, and each digit has a stride in cells. Digit 0 is the most significant of a point, and the least
/// significant of a frequency.
class Digits {
 public:
  /// With `odd_top`, digit 0 gets an odd stride, which puts neighbouring frequencies in different banks of
  /// shared memory.
  Digits(std::vector<int> radices, int unit, bool odd_top) : m_radices(std::move(radices)), m_cells(unit) {
    m_strides.resize(m_radices.size());
    for (int digit = count() - 1; digit >= 0; --digit) {
      if (digit == 0 && odd_top) m_cells |= 1;
      m_strides[digit] = m_cells;
      m_cells *= m_radices[digit];
    }
  }

  [[nodiscard]] int count() const { return static_cast<int>(m_radices.size()); }
  [[nodiscard]] int radix(int digit) const { return m_radices[digit]; }
  [[nodiscard]] int stride(int digit) const { return m_strides[digit]; }
  [[nodiscard]] int cells() const { return m_cells; }
  [[nodiscard]] int length() const { return above(count()); }
  /// The product of the radices before this digit.
  [[nodiscard]] int above(int digit) const {
    return std::reduce(m_radices.begin(), m_radices.begin() + digit, 1, std::multiplies{});
  }

  [[nodiscard]] int cell_of_point(int point) const {
    int cell = 0;
    for (int digit = count() - 1; digit >= 0; point /= m_radices[digit--]) {
      cell += point % m_radices[digit] * m_strides[digit];
    }
    return cell;
  }

  [[nodiscard]] int cell_of_frequency(int frequency) const {
    int cell = 0;
    for (int digit = 0; digit < count(); frequency /= m_radices[digit++]) {
      cell += frequency % m_radices[digit] * m_strides[digit];
    }
    return cell;
  }

  /// Calls visit(cell, place) for the first leg of each butterfly of a digit's step. For digit 0 the place is
  /// the point's index, which addresses memory. For the others it is the frequency so far, which chooses the
  /// twiddle factors.
  template <class Visitor>
  void for_each_butterfly(int digit, const Visitor& visit) const {
    for (int point = 0; point < length() / above(digit + 1); ++point) {
      for (int frequency = 0; frequency < above(digit); ++frequency) {
        visit(cell_of_point(point) + cell_of_frequency(frequency), digit == 0 ? point : frequency);
      }
    }
  }

 private:
  std::vector<int> m_radices;
  std::vector<int> m_strides;
  int m_cells;
};

}  // namespace kopix::detail
