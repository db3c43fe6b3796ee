#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <kopix/detail/region.hpp>
#include <kopix/options/chain.hpp>
#include <kopix/options/convert.hpp>

namespace kopix::detail {

/// One step of a chain, or half of a conversion. The comments say what becomes of a value v. Kernels rely on
/// the order of the kinds.
struct Link {
  enum class Kind : std::uint8_t {
    /// v * a + b
    affine,
    /// The same, rounded towards 0.
    truncated_affine,
    /// v / a
    quotient,
    /// a / v
    reciprocal,
    /// v, but no less than a and no more than b.
    clip,
    /// 1 if v > a, and else 0.
    threshold,
    /// b * ln(max(v, a))
    logarithm,
    /// v as an element of `type` would hold it.
    rounding,
    /// v + a * image
    sum_with_image,
    product_with_image,
    quotient_by_image,
    /// (v - the first image) / the second, or a where the second is 0 or less.
    correction,
  };

  Kind kind = Kind::affine;
  double a = 0;
  double b = 0;
  ElementType type = ElementType::f32;
  /// Which of the chain's images it takes.
  int image = 0;

  static Link sum(double number) { return {Kind::affine, 1, number}; }
  /// Adding -0 changes no bit.
  static Link product(double factor) { return {Kind::affine, factor, -0.0}; }
};

/// A Chain without its C++ types. The methods that add a step throw if they cannot.
class ChainSpec {
 public:
  [[nodiscard]] const std::vector<Link>& links() const { return m_links; }
  [[nodiscard]] const std::vector<Region>& images() const { return m_images; }
  /// The working type of its images and of the types that it converts to.
  [[nodiscard]] ElementType working() const { return m_working; }

  /// `operation` is for messages.
  void add(std::string_view operation, const Link& link);
  void add(std::string_view operation, Link link, const Region& image);
  void add_correction(const Region& offset, const Region& gain, const CorrectOptions& options);
  void add_conversion(ElementType type, const ConvertOptions& options);

  /// The options of the one call of `convert` that does the same on the way to a destination, if there is
  /// one.
  [[nodiscard]] std::optional<ConvertOptions> as_conversion(ElementType destination) const;

 private:
  void count_step(std::string_view operation, int images);

  std::vector<Link> m_links;
  std::vector<Region> m_images;
  ElementType m_working = ElementType::f32;
  int m_steps = 0;
};

}  // namespace kopix::detail
