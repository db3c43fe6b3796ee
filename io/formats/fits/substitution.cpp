#include "io/formats/fits/substitution.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numbers>
#include <string>
#include <utility>

#include "common/failure.hpp"

namespace kopix::io::fits {
namespace {

using AxisSet = std::set<int>;
using Matrix = std::function<double(int, int)>;

/// Real solutions stop at 9.
constexpr int highest_sip_order = 20;

double identity(int row, int col) {
  return row == col ? 1 : 0;
}

/// Reads the old numbers and collects the new, so that no new one is taken for an old.
class Rewriting {
 public:
  explicit Rewriting(Cards& cards) : m_old(cards), m_cards(cards) {}

  /// NaN if the card holds no number, which then spoils all that depends on it.
  [[nodiscard]] double old(const std::string& keyword, double if_absent) const {
    const Card* const card = m_old.find(keyword);
    return card == nullptr ? if_absent : card->number().value_or(std::numeric_limits<double>::quiet_NaN());
  }

  /// Adds no card for the value that its absence means.
  void set(const std::string& keyword, double number, std::optional<double> if_absent = {}) {
    m_is_sound &= std::isfinite(number);
    if (number != if_absent || m_cards.find(keyword) != nullptr) m_cards.set_number(keyword, number);
  }

  /// If there are axes besides the first two, their elements are written only where needed.
  void set_matrix(std::string_view stem, const AxisSet& axes, const Matrix& element) {
    for (const int row : axes) {
      for (const int col : axes) {
        set(text(stem, row, '_', col), element(row, col),
            row == col || std::max(row, col) <= 2 ? std::nullopt : std::optional(0.0));
      }
    }
  }

  [[nodiscard]] bool is_sound() const { return m_is_sound; }

 private:
  Cards m_old;
  Cards& m_cards;
  bool m_is_sound = true;
};

Matrix product(const AxisSet& axes, Matrix left, Matrix right) {
  return [&axes, left = std::move(left), right = std::move(right)](int row, int col) {
    double sum = 0;
    for (const int inner : axes) sum += left(row, inner) * right(inner, col);
    return sum;
  };
}

/// Moves a point, such as CRPIX, from the input's pixels to the result's.
void move_point(Rewriting& numbers, std::string_view stem, const AxisSet& axes, const Substitution& change) {
  for (const int axis : axes) {
    double place = 0;
    for (const int other : axes)
      place += change.inverse(axis, other) * (numbers.old(text(stem, other), 0) - change.offset(other));
    numbers.set(text(stem, axis), place, 0);
  }
}

int first_axis(const Cards& cards, const AxisSet& axes, bool (*is_wanted)(std::string_view)) {
  const auto found =
      std::ranges::find_if(axes, [&](int axis) { return is_wanted(cards.word(text("CTYPE", axis))); });
  return found == axes.end() ? 0 : *found;
}

/// Whether a type is named in four letters with one of these endings, as GLON-TAN is, and FILTER is not.
bool has_ending(std::string_view type, std::string_view long_form, std::string_view short_form) {
  const std::string_view name = type.substr(0, type.find('-'));
  return name.size() == 4 && (name.ends_with(long_form) || name.ends_with(short_form));
}

/// The PC matrix that CROTA stands for.
Matrix rotation(const Rewriting& numbers, int longitude, int latitude) {
  const double angle = numbers.old(text("CROTA", latitude), 0) * std::numbers::pi / 180;
  const double ratio = numbers.old(text("CDELT", latitude), 1) / numbers.old(text("CDELT", longitude), 1);
  return [=](int row, int col) {
    if (row == longitude && col == latitude) return -ratio * std::sin(angle);
    if (row == latitude && col == longitude) return std::sin(angle) / ratio;
    return row == col && (row == longitude || row == latitude) ? std::cos(angle) : identity(row, col);
  };
}

/// Whether a polynomial works on the coordinates behind the matrix. Programs differ on whether it comes
/// before CDELT or after, so that card must stay as it is.
bool has_later_distortion(const Cards& cards, int latitude) {
  const std::string type = cards.word(text("CTYPE", latitude));
  return type.ends_with("TPV") || type.ends_with("TNX") || type.ends_with("ZPX") ||
         (type.ends_with("TAN") && cards.has("PV*"));
}

void substitute_cd(Cards& cards, Rewriting& numbers, const AxisSet& axes, const Substitution& change,
                   bool has_pc) {
  AxisSet in_matrix;
  for (const int axis : axes) {
    // A cube may have CD for the sky, and CDELT for its third axis.
    if (axis <= 2 || cards.has(text("CD", axis, "_*|CD*_", axis)) || !cards.has(text("CDELT", axis))) {
      in_matrix.insert(axis);
      if (!has_pc) cards.take(text("CDELT", axis));
    } else if (!has_pc) {
      numbers.set(text("CDELT", axis), numbers.old(text("CDELT", axis), 1) * change.matrix(axis, axis));
    }
  }
  std::map<int, bool> is_empty;
  for (const int axis : in_matrix) {
    is_empty[axis] = std::ranges::all_of(in_matrix, [&](int other) {
      return numbers.old(text("CD", axis, '_', other), 0) == 0 &&
             numbers.old(text("CD", other, '_', axis), 0) == 0;
    });
  }
  // WCSLIB's repair gives an axis with no element a step of 1.
  const Matrix before = [&](int row, int col) {
    return row == col && is_empty[row] ? 1 : numbers.old(text("CD", row, '_', col), 0);
  };
  numbers.set_matrix("CD", in_matrix,
                     product(in_matrix, before, std::bind_front(&Substitution::matrix, &change)));
}

/// False if the angle has no clear meaning.
bool substitute_pc(Cards& cards, Rewriting& numbers, const AxisSet& axes, const Substitution& change,
                   bool has_pc) {
  const int longitude = first_axis(cards, axes, is_longitude);
  const int latitude = first_axis(cards, axes, is_latitude);
  const bool is_distorted = has_later_distortion(cards, latitude);
  const bool is_mixed = change.matrix(1, 2) != 0 || change.matrix(2, 1) != 0;
  // As much as can goes into CDELT, which is all that simple programs read.
  const auto scale = [&](int axis) {
    if (is_distorted && (axis == longitude || axis == latitude)) return 1.0;
    return axis <= 2 && is_mixed ? std::hypot(change.matrix(axis, 1), change.matrix(axis, 2))
                                 : change.matrix(axis, axis);
  };
  for (const int axis : axes)
    numbers.set(text("CDELT", axis), numbers.old(text("CDELT", axis), 1) * scale(axis), 1);

  const bool is_turned = !has_pc && numbers.old(text("CROTA", latitude > 0 ? latitude : 2), 0) != 0;
  const bool is_even = std::max(longitude, latitude) <= 2 && change.matrix(1, 1) == change.matrix(2, 2);
  if (!has_pc && !is_mixed && !is_distorted && (is_even || !is_turned)) return true;
  if (is_turned && (longitude == 0 || latitude == 0)) return false;
  const Matrix stated = [&](int row, int col) {
    return numbers.old(text("PC", row, '_', col), identity(row, col));
  };
  const Matrix both = product(axes, is_turned ? rotation(numbers, longitude, latitude) : stated,
                              std::bind_front(&Substitution::matrix, &change));
  numbers.set_matrix("PC", axes, [&](int row, int col) { return both(row, col) / scale(row); });
  cards.take("CROTA*");
  return true;
}

/// The coefficient of u^p v^q, at (p, q).
using Polynomial = std::map<std::pair<int, int>, double>;

/// The polynomial times the input's offset along `axis`, in terms of the result's offsets.
Polynomial times_offset(const Polynomial& polynomial, int axis, const Substitution& change) {
  Polynomial result;
  for (const auto& [powers, factor] : polynomial) {
    result[{powers.first + 1, powers.second}] += factor * change.matrix(axis, 1);
    result[{powers.first, powers.second + 1}] += factor * change.matrix(axis, 2);
  }
  return result;
}

/// SIP adds f(u) to the offset u from CRPIX. With u = M u', the result's is inverse(M) f(M u'), and likewise
/// for the polynomials of the way back.
bool substitute_polynomials(Cards& cards, const std::array<std::string, 2>& names,
                            const Substitution& change) {
  Cards own = cards.take(text("@(", names[0], '|', names[1], ")_@(ORDER|DMAX|+([0-9])_+([0-9]))"));
  const Rewriting numbers(own);
  std::array<Polynomial, 2> after;
  int highest = 0;
  for (const int axis : {1, 2}) {
    const double order = numbers.old(names[axis - 1] + "_ORDER", -1);
    if (!(order >= -1 && order <= highest_sip_order)) return false;
    highest = std::max(highest, static_cast<int>(order));
    Polynomial powers_of_u{{{0, 0}, 1.0}};
    for (int p = 0; p <= order; ++p, powers_of_u = times_offset(powers_of_u, 1, change)) {
      Polynomial term = powers_of_u;
      for (int q = 0; p + q <= order; ++q, term = times_offset(term, 2, change)) {
        const double coefficient = numbers.old(text(names[axis - 1], '_', p, '_', q), 0);
        for (const auto& [powers, factor] : term) {
          for (const int to : {1, 2})
            after[to - 1][powers] += change.inverse(to, axis) * coefficient * factor;
        }
      }
    }
  }
  if (!own.has("*_ORDER")) return true;
  for (const int axis : {0, 1}) {
    cards.add(Card::of_number(names[axis] + "_ORDER", highest, "order of the SIP polynomial", false));
    for (const auto& [powers, factor] : after[axis]) {
      if (!std::isfinite(factor)) return false;
      if (factor != 0)
        cards.add(Card::of_number(text(names[axis], '_', powers.first, '_', powers.second), factor));
    }
  }
  return true;
}

}  // namespace

Substitution::Substitution(const OutputLayout& layout, const PixelMap& pixels)
    : m_pixels(pixels), m_axes(layout.axes) {}

double Substitution::matrix(int row, int col) const {
  // A PixelMap has the rows first, and FITS the columns.
  if (row <= 2 && col <= 2) return m_pixels.matrix[2 - row][2 - col];
  return row == col ? static_cast<double>(m_axes[row - 1].stride.step) : 0;
}

double Substitution::inverse(int row, int col) const {
  if (row > 2 || col > 2) return row == col ? 1 / matrix(row, col) : 0;
  const double determinant = matrix(1, 1) * matrix(2, 2) - matrix(1, 2) * matrix(2, 1);
  return (row == col ? matrix(3 - row, 3 - col) : -matrix(row, col)) / determinant;
}

double Substitution::offset(int axis) const {
  // Pixel 0 of FITS is -1 elsewhere.
  return 1 + (axis <= 2 ? m_pixels.at({-1, -1})[2 - axis]
                        : static_cast<double>(m_axes[axis - 1].stride.at(-1)) + m_axes[axis - 1].centre);
}

bool Substitution::keeps(int axis) const {
  return axis <= 2 ? m_pixels == PixelMap{} : m_axes[axis - 1].stride == Stride{};
}

bool substitute_linear(Cards& cards, const AxisSet& axes, const Substitution& change) {
  Rewriting numbers(cards);
  move_point(numbers, "CRPIX", axes, change);
  const bool is_shift = std::ranges::all_of(
      axes, [&](int axis) { return axis <= 2 ? change.is_shift() : change.matrix(axis, axis) == 1; });
  if (is_shift) return numbers.is_sound();
  // Programs differ on which form comes first if there are two, so both are kept right.
  const bool has_pc = cards.has("PC*");
  const bool has_cd = cards.has("CD[0-9]*");
  if (has_cd) {
    substitute_cd(cards, numbers, axes, change, has_pc);
    cards.take("CROTA*");
  }
  if ((has_pc || !has_cd) && !substitute_pc(cards, numbers, axes, change, has_pc)) return false;
  return numbers.is_sound();
}

bool substitute_physical(Cards& cards, const AxisSet& axes, const Substitution& change) {
  // An image's pixel is LTM * the physical one + LTV.
  Rewriting numbers(cards);
  move_point(numbers, "LTV", axes, change);
  const Matrix before = [&](int row, int col) {
    // IRAF leaves out the elements that are 0, which in a transposed image are on the diagonal.
    const bool is_crossed = row <= 2 && numbers.old(text("LTM", row, '_', 3 - row), 0) != 0;
    return numbers.old(text("LTM", row, '_', col), is_crossed ? 0 : identity(row, col));
  };
  numbers.set_matrix("LTM", axes, product(axes, std::bind_front(&Substitution::inverse, &change), before));
  return numbers.is_sound();
}

bool substitute_sip(Cards& cards, const Substitution& change) {
  return change.is_shift() || (substitute_polynomials(cards, {"A", "B"}, change) &&
                               substitute_polynomials(cards, {"AP", "BP"}, change));
}

bool is_longitude(std::string_view type) {
  return type == "RA" || type.starts_with("RA--") || has_ending(type, "LON", "LN");
}

bool is_latitude(std::string_view type) {
  return type == "DEC" || type.starts_with("DEC-") || has_ending(type, "LAT", "LT");
}

}  // namespace kopix::io::fits
