#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/detail/region.hpp>

namespace kopix::detail {

/// Real or complex data as one or two real regions of one type and shape.
struct Planes {
  enum class Kind : std::uint8_t { real, interleaved, split };

  Kind kind = Kind::real;
  /// For real data the second has no data.
  std::array<Region, 2> parts;

  [[nodiscard]] const Region& real() const { return parts[0]; }
  [[nodiscard]] const Region& imag() const { return parts[1]; }
  [[nodiscard]] bool is_complex() const { return kind != Kind::real; }
  [[nodiscard]] std::span<const Region> present() const { return {parts.data(), is_complex() ? 2U : 1U}; }
  [[nodiscard]] Shape shape() const { return real().shape(); }
  /// For messages.
  [[nodiscard]] ElementType type() const {
    return kind == Kind::interleaved ? complex_type(real().type) : real().type;
  }

  template <class Change>
  [[nodiscard]] Planes with_each(const Change& change) const {
    return {kind, {change(real()), is_complex() ? change(imag()) : Region{}}};
  }
};

Planes planes_of(const Region& region);
/// Throws unless both have one type and one shape.
Planes planes_of(const Region& real, const Region& imag);

void check_destination(std::string_view operation, const Planes& destination);
void check_overlap(std::string_view operation, std::string_view source_name, const Planes& source,
                   const Planes& destination, InPlace in_place);

}  // namespace kopix::detail
