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

/// Widens a range of the values, which lie at the front of `elements`. It goes backwards, in pieces that a
/// compiler can turn into vector code.
template <class Stored, class Real>
void widen_valid(std::span<std::byte> elements, const IndexRange& values, const ValidRange& range) {
  constexpr std::int64_t piece = 1024;
  // The ends are rounded like the values, so that a limit of 0.1 keeps an f32 of 0.1.
  using Compared = std::conditional_t<std::is_same_v<Stored, float>, float, double>;
  const auto low = static_cast<Compared>(range.low);
  const auto high = static_cast<Compared>(range.high);
  std::array<Stored, piece> stored{};
  std::array<Real, piece> reals{};
  for (std::int64_t end = values.end(); end > values.first;) {
    const std::int64_t count = std::min(piece, end - values.first);
    end -= count;
    std::memcpy(stored.data(), &elements[end * sizeof(Stored)], count * sizeof(Stored));
    for (std::int64_t index = 0; index < count; ++index) {
      const auto value = static_cast<Compared>(stored[index]);
      const auto real = static_cast<Real>(value);
      reals[index] = ((value >= low) & (value <= high)) != 0 ? real : NAN;
    }
    std::memcpy(&elements[end * sizeof(Real)], reals.data(), count * sizeof(Real));
  }
}

class ValidReader final : public Reader {
 public:
  ValidReader(std::shared_ptr<Workers> workers, std::shared_ptr<Reader> stored, const ValidRange& range,
              const std::vector<std::uint8_t>& mask)
      : m_workers(std::move(workers)),
        m_stored(std::move(stored)),
        m_range(range),
        m_contents(m_stored->contents()),
        m_stored_type(std::exchange(m_contents.type, type_with_nan(m_contents.type, range))) {
    for (std::size_t index = 0; index < mask.size(); ++index) {
      if (mask[index] != 0) m_masked.push_back(static_cast<std::int64_t>(index));
    }
    m_contents.task_bytes = m_contents.task_bytes / size_of(m_stored_type) * size_of(m_contents.type);
    m_contents.reader_bytes += std::ssize(m_masked) * static_cast<std::int64_t>(sizeof(std::int64_t));
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    m_stored->read(first, stored_part(frames));
    widen(frames);
    if (m_masked.empty()) return;
    const std::int64_t frame_bytes = m_contents.frame_bytes();
    m_workers->for_each_piece(std::ssize(frames) / frame_bytes, frame_bytes, [&](const IndexRange& some) {
      for (std::int64_t frame = some.first; frame < some.end(); ++frame)
        apply_mask(0, frames.subspan(frame * frame_bytes, frame_bytes));
    });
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
    const std::int64_t size = size_of(m_contents.type);
    // The upper half of the values lands behind all that are left, so threads may take it in any order.
    for (std::int64_t left = std::ssize(elements) / size; left > 0;) {
      const std::int64_t first = size > size_of(m_stored_type) && left > 1 ? (left + 1) / 2 : 0;
      m_workers->for_each_piece(left - first, size, [&](const IndexRange& some) {
        with_type(m_stored_type, [&]<class Stored>(Stored /*zero*/) {
          const IndexRange values{first + some.first, some.count};
          if (size == sizeof(double)) return widen_valid<Stored, double>(elements, values, m_range);
          if constexpr (sizeof(Stored) <= sizeof(float))
            widen_valid<Stored, float>(elements, values, m_range);
        });
      });
      left = first;
    }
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

  std::shared_ptr<Workers> m_workers;
  std::shared_ptr<Reader> m_stored;
  ValidRange m_range;
  Contents m_contents;
  ElementType m_stored_type;
  /// The masked elements of a frame, in order.
  std::vector<std::int64_t> m_masked;
};

}  // namespace

std::unique_ptr<Reader> read_valid(const Path& path, std::shared_ptr<Workers> workers,
                                   std::shared_ptr<Reader> stored, const ValidRange& range,
                                   const std::vector<std::uint8_t>& mask) {
  if (is_complex(stored->contents().type))
    fail<UsageError>(path, "its pixels are complex, so no range of them is valid");
  return std::make_unique<ValidReader>(std::move(workers), std::move(stored), range, mask);
}

}  // namespace kopix::io
