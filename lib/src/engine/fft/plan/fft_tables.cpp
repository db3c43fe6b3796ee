#include "engine/fft/plan/fft_tables.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include <kopix/detail/plan/integers.hpp>

#include "engine/fft/plan/fft_sizes.hpp"

namespace kopix::detail {
namespace {

using Complex = std::complex<double>;
using Kind = FactorTable::Kind;

/// exp(-2 pi i part / whole). Multiples of a right angle are split off exactly, which keeps the rest of the
/// angle small and accurate.
Complex root(std::int64_t part, std::int64_t whole) {
  part %= whole;
  const std::int64_t quarters = (4 * part + whole / 2) / whole;
  const double rest = static_cast<double>(4 * part - quarters * whole) / static_cast<double>(whole);
  constexpr std::array<Complex, 4> powers_of_minus_i{{{1, 0}, {0, -1}, {-1, 0}, {0, 1}}};
  return std::polar(1.0, -rest * std::numbers::pi / 2) * powers_of_minus_i.at(quarters % 4);
}

Complex chirp(std::int64_t index, std::int64_t length) {
  return std::conj(root(index * index, 2 * length));
}

/// A plain Stockham transform of a smooth length.
std::vector<Complex> transformed(std::vector<Complex> values) {
  const std::int64_t length = std::ssize(values);
  std::vector<Complex> roots(length);
  for (std::int64_t part = 0; part < length; ++part) roots[part] = root(part, length);
  std::vector<Complex> next(length);
  std::int64_t done = 1;
  for (const int radix : radices_of(static_cast<int>(length), 4)) {
    const std::int64_t left = length / done / radix;
    std::ranges::fill(next, Complex{});
    for (std::int64_t frequency = 0; frequency < done * radix; ++frequency) {
      for (std::int64_t leg = 0; leg < radix; ++leg) {
        const Complex twiddle = roots[frequency * leg % (done * radix) * left];
        const Complex* const from = &values[(frequency % done * radix + leg) * left];
        for (std::int64_t i = 0; i < left; ++i) next[frequency * left + i] += from[i] * twiddle;
      }
    }
    values.swap(next);
    done *= radix;
  }
  return values;
}

/// Since 2jk = (j + k)^2 - j^2 - k^2, a transform is a product with a chirp, then with a Hankel matrix, and
/// then with the chirp again. That matrix is F D F, where F is the forward transform of the padded length and
/// D is diagonal. This returns D.
std::vector<Complex> kernel_spectrum(int length, int unpadded) {
  std::vector<Complex> kernel(length);
  for (int index = 0; index < 2 * unpadded - 1; ++index) kernel[index] = chirp(index, unpadded);
  kernel = transformed(std::move(kernel));
  for (Complex& value : kernel) value = std::conj(value) / static_cast<double>(length);
  return kernel;
}

int index_count(const FactorTable& table) {
  return table.kind == Kind::untangling ? table.length / 2 + 1 : table.length / table.radix;
}

std::size_t size_of(const FactorTable& table) {
  if (table.kind == Kind::two_twiddles) return std::size_t{2} * index_count(table);
  if (table.kind == Kind::roots) return table.length;
  return round_up(index_count(table), factor_group) * table.radix;
}

template <class Real>
void write(const FactorTable& table, std::complex<Real>* factors) {
  if (table.kind == Kind::roots) {
    for (const int power : powers_of_generator(table.radix, table.length))
      *factors++ = std::complex<Real>(root(power, table.radix));
    return;
  }
  if (table.kind == Kind::two_twiddles) {
    for (std::int64_t index = 0; index < index_count(table); ++index) {
      for (const int leg : {1, 4}) *factors++ = std::complex<Real>(root(index * leg, table.length));
    }
    return;
  }
  const std::vector<Complex> spectrum =
      table.kind == Kind::kernel ? kernel_spectrum(table.length, table.unpadded) : std::vector<Complex>{};
  const int count = index_count(table);
  const auto factor = [&](int index, int leg) {
    const int point = index + leg * count;
    if (table.kind == Kind::twiddles) return root(std::int64_t{index} * leg, table.length);
    if (table.kind == Kind::untangling) return root(table.length + 2 * index, std::int64_t{4} * table.length);
    if (table.kind == Kind::kernel) return spectrum[point];
    return point < table.unpadded ? chirp(point, table.unpadded) : Complex{};
  };
  for (int first = 0; first < count; first += factor_group) {
    for (int leg = 0; leg < table.radix; ++leg, factors += factor_group) {
      for (int index = first; index < std::min(first + factor_group, count); ++index) {
        factors[index - first] = std::complex<Real>(factor(index, leg));
      }
    }
  }
}

}  // namespace

int FftTables::add(const FactorTable& table) {
  // Passes share only large tables. The small ones of a pass then lie together, and move to scratch as one.
  constexpr std::size_t least_shared = 1024;
  std::size_t start = 0;
  for (const FactorTable& earlier : m_tables) {
    if (earlier == table && size_of(table) >= least_shared) return static_cast<int>(start);
    start += size_of(earlier);
  }
  m_tables.push_back(table);
  m_factor_count += size_of(table);
  return static_cast<int>(start);
}

int FftTables::add(const std::vector<std::uint32_t>& entries) {
  constexpr int per_cache_line = 32;
  const auto start = static_cast<int>(round_up(std::ssize(m_entries), per_cache_line));
  m_entries.resize(start);
  m_entries.insert(m_entries.end(), entries.begin(), entries.end());
  // A team copies entries to its scratch as whole vectors.
  m_entries.resize(round_up(std::ssize(m_entries), vector_bytes / sizeof(std::uint32_t)));
  return start;
}

template <class Real>
std::vector<std::complex<Real>> FftTables::factors() const {
  std::vector<std::complex<Real>> all(m_factor_count);
  std::size_t start = 0;
  for (const FactorTable& table : m_tables) {
    write(table, &all[start]);
    start += size_of(table);
  }
  return all;
}

template std::vector<std::complex<float>> FftTables::factors() const;
template std::vector<std::complex<double>> FftTables::factors() const;

}  // namespace kopix::detail
