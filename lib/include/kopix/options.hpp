#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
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

enum class Rounding : std::uint8_t { nearest, truncate };

struct ConvertOptions {
  double scale = 1.0;
  double offset = 0.0;
  /// Applies to integer destinations. `nearest` sends ties to even; `truncate` rounds towards zero.
  Rounding rounding = Rounding::nearest;
  /// One value per channel of the destination, used in place of `scale` or `offset`.
  Numbers channel_scales = {};
  Numbers channel_offsets = {};
};

struct CorrectOptions {
  /// The result where flat - dark <= 0.
  double fill = 0.0;
};

namespace detail {

/// Whether a correction must subtract the dark from the flat too.
enum class FlatKind : std::uint8_t { with_dark, without_dark };

}  // namespace detail

struct FlipOptions {
  /// Left becomes right.
  bool horizontal = false;
  /// Top becomes bottom.
  bool vertical = false;
};

struct RotateOptions {
  /// Anticlockwise; any multiple of 90.
  std::int64_t degrees = 90;
};

struct ReorderOptions {
  /// For each channel of the destination, the source's channel.
  std::vector<std::int64_t> order = {};
};

/// How a row `a b c d` goes on past its ends. Names and meanings are SciPy's.
enum class Border : std::uint8_t {
  reflect,   ///< b a | a b c d | d c
  mirror,    ///< c b | a b c d | c b
  nearest,   ///< a a | a b c d | d d
  wrap,      ///< c d | a b c d | a b
  constant,  ///< k k | a b c d | k k, with k = border_value
};

/// Where the destination's first pixel lies in a larger source.
struct Origin {
  std::int64_t row = 0;
  std::int64_t col = 0;
};

/// The most taps per axis that a call takes without a FilterPlan.
inline constexpr std::int64_t max_direct_taps = 65;
/// The most taps per axis that a FilterPlan takes.
inline constexpr std::int64_t max_taps = 65537;

struct FilterOptions {
  /// Taps along a row and down a column; an axis without taps is left as it is.
  Numbers horizontal = {};
  Numbers vertical = {};
  std::int64_t divisor = 1;
  Border border = Border::reflect;
  double border_value = 0.0;
  /// Without an origin, source and destination have the same rows and columns.
  std::optional<Origin> origin = {};
};

struct GaussianOptions {
  double sigma = 1.0;
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

struct BoxOptions {
  std::int64_t size = 3;
  Border border = Border::reflect;
  double border_value = 0.0;
  std::optional<Origin> origin = {};
};

struct PipelineOptions {
  /// The corrected value where flat - dark <= 0.
  double fill = 0.0;
  /// At most max_direct_taps per axis. A constant border stands for corrected values.
  FilterOptions filter = {};
  double scale = 1.0;
  double offset = 0.0;
  Rounding rounding = Rounding::nearest;
};

/// SciPy's Gaussian taps: radius int(4 * sigma + 0.5), normalised. Sigma 0 gives the single tap 1.
std::vector<double> gaussian_taps(double sigma);

/// The same filter as explicit taps, for a FilterPlan or a pipeline.
FilterOptions as_filter(const GaussianOptions& options);
FilterOptions as_filter(const BoxOptions& options);

}  // namespace kopix
