#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace kopix::detail {

/// A table holds one factor for each index and leg of a step's butterflies, as [index / group][leg][index %
/// group]. A kernel then reaches the legs by constant offsets, and neighbouring threads share cache lines.
inline constexpr int factor_group = 16;

struct FactorTable {
  enum class Kind : std::uint8_t {
    /// exp(-2 pi i index leg / length).
    twiddles,
    /// The same for legs 1 and 4 alone, as [index][leg]. A GPU multiplies out the others.
    two_twiddles,
    /// exp(-2 pi i power / radix) for the first `length` of powers_of_generator(radix). This table has one
    /// leg.
    roots,
    /// -i exp(-pi i index / length), which separates the transforms of a real line's even and odd samples.
    /// This table has one leg.
    untangling,
    /// Bluestein's exp(pi i j^2 / unpadded) for j = index + leg length / radix, and 0 from `unpadded` on.
    chirp,
    /// The spectrum of Bluestein's kernel, in the same order.
    kernel,
  };

  Kind kind;
  int length;
  int radix;
  int unpadded = 0;

  friend bool operator==(const FactorTable&, const FactorTable&) = default;
};

/// All that a plan's kernels look up. Tables of factors are only described until factors() computes them, so
/// asking for a workspace's size is cheap.
class FftTables {
 public:
  /// Each returns where its table starts.
  int add(const FactorTable& table);
  int add(const std::vector<std::uint32_t>& entries);

  [[nodiscard]] std::size_t factor_count() const { return m_factor_count; }
  [[nodiscard]] const std::vector<std::uint32_t>& entries() const { return m_entries; }

  /// Computes in double, and rounds once.
  template <class Real>
  [[nodiscard]] std::vector<std::complex<Real>> factors() const;

 private:
  std::vector<FactorTable> m_tables;
  std::size_t m_factor_count = 0;
  std::vector<std::uint32_t> m_entries;
};

}  // namespace kopix::detail
