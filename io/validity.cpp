#include "io/validity.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "common/failure.hpp"

namespace kopix::io {
namespace {

ElementType type_with_nan(ElementType stored, const ValidRange& range) {
  if (!is_integer(stored)) return stored;
  const double greatest = with_type(stored, [&]<class T>(T /*zero*/) {
    using Limits = std::numeric_limits<T>;
    return std::max(std::min<double>(range.high, Limits::max()),
                    -std::max<double>(range.low, Limits::lowest()));
  });
  return greatest <= 0x1p24 ? ElementType::f32 : ElementType::f64;
}

/// The stored values lie at the front of `elements`, so it goes backwards, in pieces that a compiler can
/// turn into vector code.
template <class Stored, class Real>
void widen_valid(std::span<std::byte> elements, const ValidRange& range) {
  constexpr std::size_t piece = 1024;
  // The ends are rounded like the values, so that a limit of 0.1 keeps an f32 of 0.1.
  using Compared = std::conditional_t<std::is_same_v<Stored, float>, float, double>;
  const auto low = static_cast<Compared>(range.low);
  const auto high = static_cast<Compared>(range.high);
  std::array<Stored, piece> stored{};
  std::array<Real, piece> reals{};
  for (std::size_t end = elements.size() / sizeof(Real); end > 0;) {
    const std::size_t count = std::min(piece, end);
    end -= count;
    std::memcpy(stored.data(), &elements[end * sizeof(Stored)], count * sizeof(Stored));
    for (std::size_t index = 0; index < count; ++index) {
      const auto value = static_cast<Compared>(stored[index]);
      reals[index] = value >= low && value <= high ? static_cast<Real>(value) : NAN;
    }
    std::memcpy(&elements[end * sizeof(Real)], reals.data(), count * sizeof(Real));
  }
}

class ValidReader final : public Reader {
 public:
  ValidReader(std::shared_ptr<Reader> stored, const ValidRange& range, const std::vector<std::uint8_t>& mask)
      : m_stored(std::move(stored)),
        m_range(range),
        m_contents(m_stored->contents()),
        m_stored_type(std::exchange(m_contents.type, type_with_nan(m_contents.type, range))) {
    for (std::size_t index = 0; index < mask.size(); ++index) {
      if (mask[index] != 0) m_masked.push_back(static_cast<std::int64_t>(index));
    }
    m_contents.reader_bytes += std::ssize(m_masked) * static_cast<std::int64_t>(sizeof(std::int64_t));
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    m_stored->read(first, stored_part(frames));
    widen(frames);
    for (; !frames.empty(); frames = frames.subspan(m_contents.frame_bytes()))
      apply_mask(0, frames.first(m_contents.frame_bytes()));
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    m_stored->read_rows(frame, first_row, stored_part(rows));
    widen(rows);
    apply_mask(m_contents.element_at(0, first_row), rows);
  }

 private:
  [[nodiscard]] std::span<std::byte> stored_part(std::span<std::byte> elements) const {
    return elements.first(elements.size() / size_of(m_contents.type) * size_of(m_stored_type));
  }

  void widen(std::span<std::byte> elements) const {
    with_type(m_stored_type, [&]<class Stored>(Stored /*zero*/) {
      if (m_contents.type == ElementType::f64) return widen_valid<Stored, double>(elements, m_range);
      if constexpr (sizeof(Stored) <= sizeof(float)) widen_valid<Stored, float>(elements, m_range);
    });
  }

  /// `elements` start at number `first` of a frame.
  void apply_mask(std::int64_t first, std::span<std::byte> elements) const {
    const std::int64_t size = size_of(m_contents.type);
    const float single = NAN;
    const double wide = NAN;
    const void* const nan = size == sizeof single ? static_cast<const void*>(&single) : &wide;
    const auto end = std::ranges::lower_bound(m_masked, first + std::ssize(elements) / size);
    for (auto masked = std::ranges::lower_bound(m_masked, first); masked != end; ++masked)
      std::memcpy(&elements[(*masked - first) * size], nan, size);
  }

  std::shared_ptr<Reader> m_stored;
  ValidRange m_range;
  Contents m_contents;
  ElementType m_stored_type;
  /// The masked elements of a frame, in order.
  std::vector<std::int64_t> m_masked;
};

}  // namespace

std::unique_ptr<Reader> read_valid(const Path& path, std::shared_ptr<Reader> stored, const ValidRange& range,
                                   const std::vector<std::uint8_t>& mask) {
  if (is_complex(stored->contents().type))
    fail<UsageError>(path, "its pixels are complex, so no range of them is valid");
  return std::make_unique<ValidReader>(std::move(stored), range, mask);
}

}  // namespace kopix::io
