#pragma once

#include <cstdint>
#include <cstdlib>
#include <limits>

#include <kopix/detail/window/window_places.hpp>

namespace kopix::detail {

/// Loads runs of pixels down the columns of a source, continued past its edges by the border.
template <class Source>
class ColumnLoader {
 public:
  using Value = typename Source::Value;

  struct Column {
    /// Of row 0, in elements.
    std::int64_t offset;
    bool is_constant;
    /// The stride of its rows, or 0 if that fits no int, or if the column is constant. With one step for all
    /// columns, nvcc would take three instructions for each address.
    int step;
  };

  ColumnLoader(const WindowSpec& spec, Value constant)
      : m_image(spec.source), m_places(spec), m_constant(constant) {
    const bool fits = std::abs(m_image.row) <= std::numeric_limits<int>::max();
    m_row_step = fits ? static_cast<int>(m_image.row) : 0;
  }

  [[nodiscard]] KOPIX_INLINE const DeviceImage& image() const { return m_image; }
  [[nodiscard]] KOPIX_INLINE const WindowPlaces& places() const { return m_places; }
  [[nodiscard]] KOPIX_INLINE Value constant() const { return m_constant; }

  [[nodiscard]] KOPIX_INLINE Column column(int frame, int col, std::int64_t channel) const {
    const bool is_constant = m_places.frames.is_constant(frame) || m_places.cols.is_constant(col);
    return {
        m_places.frames(frame) * m_image.frame + m_places.cols(col) * m_image.col + channel * m_image.channel,
        is_constant, computed_here(is_constant ? 0 : m_row_step)};
  }

  template <int Count>
  [[nodiscard]] KOPIX_INLINE Block<Value, 1, Count> load(const Column& column, int top) const {
    Block<Value, 1, Count> values;
    // Nearly all runs take this path, where an address takes one instruction.
    if (column.step != 0 && m_places.rows.holds(top, Count)) {
      Source::with_pointer(m_image.operand, [&](auto* data) KOPIX_INLINE_LAMBDA {
        const auto* const first = data + column.offset + top * m_image.row;
        KOPIX_UNROLL_ON_DEVICE
        for (int i = 0; i < Count; ++i) values[i][0] = widened<Value>(first[std::int64_t{column.step} * i]);
      });
      return values;
    }
    // Otherwise the compiler would fold the rows before any loop round this call, and hold them all along.
    top = computed_here(top);
    int rows[Count];
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Count; ++i) rows[i] = m_places.rows(top + i);
    Source::with_pointer(m_image.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < Count; ++i)
        values[i][0] = widened<Value>(data[column.offset + rows[i] * m_image.row]);
    });
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Count; ++i)
      values[i][0] = column.is_constant || m_places.rows.is_constant(top + i) ? m_constant : values[i][0];
    return values;
  }

  /// Loads Count rows of a pack of elements. `offset` is that of its row 0, which lies in the source. Each
  /// row becomes decode(zero of its type, its words), or `constant` past a constant border. Unless it
  /// `is_aligned`, it reads up to word_overreach bytes on either side.
  template <int Length, int Count, class Types = Source, class Decoded, class Decode>
  [[nodiscard]] KOPIX_INLINE auto load_packs(std::int64_t offset, int top, bool is_aligned,
                                             const Decoded& constant, const Decode& decode) const {
    BlockOf<Decoded, Count> values;
    // Each type decodes in its own branch. Words that a narrow type left unset would hold registers all
    // along.
    const auto load_by = [&](const auto& fetch) KOPIX_INLINE_LAMBDA {
      Types::with_pointer(m_image.operand, [&](auto* data) KOPIX_INLINE_LAMBDA {
        using T = std::remove_pointer_t<decltype(data)>;
        const auto fetched = fetch(Exactly<T>{});
        KOPIX_UNROLL_ON_DEVICE
        for (int i = 0; i < Count; ++i) values[i] = decode(T{}, fetched.words[i]);
      });
    };
    if (is_aligned && m_places.rows.holds(top, Count)) {
      load_by([&](auto type) KOPIX_INLINE_LAMBDA {
        return decltype(type)::template fetch_rows<Length, Count, Aligned::all>(
            m_image.operand, offset + top * m_image.row, m_image.row);
      });
      return values;
    }
    top = computed_here(top);
    int rows[Count];
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Count; ++i) rows[i] = m_places.rows(top + i);
    const auto offset_of = [&](int i) KOPIX_INLINE_LAMBDA { return offset + rows[i] * m_image.row; };
    if (is_aligned) {
      load_by([&](auto type) KOPIX_INLINE_LAMBDA {
        return decltype(type)::template fetch<Length, Count, Aligned::all>(m_image.operand, offset_of);
      });
    } else {
      load_by([&](auto type) KOPIX_INLINE_LAMBDA {
        return decltype(type)::template fetch<Length, Count, Aligned::unknown>(m_image.operand, offset_of);
      });
    }
    if (!m_places.rows.is_constant(top) && !m_places.rows.is_constant(top + Count - 1)) return values;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Count; ++i) {
      if (m_places.rows.is_constant(top + i)) values[i] = constant;
    }
    return values;
  }

  /// Loads Count rows of several columns. All loads share one choice of the type, which keeps the code small.
  template <int Length, int Count>
  [[nodiscard]] KOPIX_INLINE Block<Value, Length, Count> gather(const Column (&columns)[Length],
                                                                int top) const {
    top = computed_here(top);
    Block<Value, Length, Count> values;
    bool meets_constant = m_places.rows.is_constant(top) || m_places.rows.is_constant(top + Count - 1);
    KOPIX_UNROLL
    for (int j = 0; j < Length; ++j) meets_constant |= columns[j].is_constant;
    int rows[Count];
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Count; ++i) rows[i] = m_places.rows(top + i);
    Source::with_pointer(m_image.operand, [&](const auto* data) KOPIX_INLINE_LAMBDA {
      KOPIX_UNROLL_ON_DEVICE
      for (int i = 0; i < Count; ++i) {
        const auto* const row = data + rows[i] * m_image.row;
        KOPIX_UNROLL
        for (int j = 0; j < Length; ++j) values[i][j] = widened<Value>(row[columns[j].offset]);
      }
    });
    if (!meets_constant) return values;
    KOPIX_UNROLL_ON_DEVICE
    for (int i = 0; i < Count; ++i) {
      KOPIX_UNROLL
      for (int j = 0; j < Length; ++j)
        values[i][j] =
            columns[j].is_constant || m_places.rows.is_constant(top + i) ? m_constant : values[i][j];
    }
    return values;
  }

 private:
  DeviceImage m_image;
  WindowPlaces m_places;
  Value m_constant;
  int m_row_step;
};

}  // namespace kopix::detail
