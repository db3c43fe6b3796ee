#include "io/formats/fits/scaling.hpp"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <type_traits>

#include "common/failure.hpp"
#include "common/parse.hpp"

namespace kopix::io::fits {
namespace {

using Kind = SampleType::Kind;

/// Whether floats were rounded to integers for their tiles, which then mark NaN by one integer.
bool is_quantised(const Unit& unit) {
  const auto names_scale = [](const Card& card) {
    return card.is("ZSCALE") || (card.is("TTYPE*") && card.value() == "ZSCALE");
  };
  return unit.has_tiles && std::ranges::any_of(unit.cards, names_scale);
}

SampleType sample_for(const Scaling& scaling) {
  const auto& [bitpix, scale, zero, blank, has_blanks, sample] = scaling;
  const SampleType doubles{Kind::floating, 8};
  if (bitpix < 0) return {Kind::floating, -bitpix / 8};
  if (bitpix == 64) {
    if (has_blanks || scale != 1 || (zero != 0 && zero != 0x1p63)) return doubles;
    return {zero == 0 ? Kind::signed_integer : Kind::unsigned_integer, 8};
  }
  if (scale != std::round(scale) || zero != std::round(zero)) {
    // With a large offset, neighbouring values would merge in an f32.
    return bitpix == 32 || std::abs(zero) > 0x1p20 * std::abs(scale) ? doubles
                                                                     : SampleType{Kind::floating, 4};
  }
  const double least = bitpix == 8 ? 0 : -std::exp2(bitpix - 1);
  const auto [low, high] =
      std::minmax({zero + scale * least, zero + scale * (least + std::exp2(bitpix) - 1)});
  for (const int size : {1, 2, 4}) {
    const double values = std::exp2(8 * size);
    const bool fits_signed = size > 1 && low >= -values / 2 && high < values / 2;
    if (!fits_signed && (low < 0 || high >= values)) continue;
    if (has_blanks) return {Kind::floating, size == 4 ? 8 : 4};
    return {fits_signed ? Kind::signed_integer : Kind::unsigned_integer, size};
  }
  return doubles;
}

template <class Stored>
Stored load(const std::byte* bytes) {
  const auto bits = [bytes]<class Bits>(Bits raw) {
    std::memcpy(&raw, bytes, sizeof raw);
    return raw;
  };
  if constexpr (sizeof(Stored) == 1) return bits(Stored{});
  if constexpr (sizeof(Stored) == 2) return std::bit_cast<Stored>(be16toh(bits(std::uint16_t{})));
  if constexpr (sizeof(Stored) == 4) return std::bit_cast<Stored>(be32toh(bits(std::uint32_t{})));
  if constexpr (sizeof(Stored) == 8) return std::bit_cast<Stored>(be64toh(bits(std::uint64_t{})));
}

template <class Stored, class Convert>
void convert_all(std::span<const std::byte> stored, std::byte* samples, Convert convert) {
  for (std::size_t index = 0; index < stored.size() / sizeof(Stored); ++index) {
    const auto sample = convert(load<Stored>(stored.data() + index * sizeof(Stored)));
    std::memcpy(samples + index * sizeof sample, &sample, sizeof sample);
  }
}

/// Unsigned arithmetic wraps round, so it gives the bits of a signed result too.
template <class Stored, class Bits>
void to_integers(const Scaling& scaling, std::span<const std::byte> stored, std::byte* samples) {
  using Wide = std::common_type_t<Bits, unsigned>;
  const auto bits_of = [](double whole) {
    return static_cast<Wide>(static_cast<std::int64_t>(whole == 0x1p63 ? -whole : whole));
  };
  convert_all<Stored>(stored, samples,
                      [scale = bits_of(scaling.scale), zero = bits_of(scaling.zero)](Stored value) {
                        return static_cast<Bits>(static_cast<Wide>(value) * scale + zero);
                      });
}

template <class Stored, class Float>
void to_floats(const Scaling& scaling, std::span<const std::byte> stored, std::byte* samples) {
  // A double would round a 64-bit integer before the offset brings it near 0.
  using Exact = std::conditional_t<std::is_same_v<Stored, std::int64_t>, long double, double>;
  convert_all<Stored>(stored, samples, [scaling](Stored value) {
    if constexpr (std::is_integral_v<Stored>) {
      if (scaling.blank == std::int64_t{value}) return std::numeric_limits<Float>::quiet_NaN();
    }
    return static_cast<Float>(static_cast<Exact>(value) * scaling.scale + scaling.zero);
  });
}

template <class Stored>
void from_integers(const Scaling& scaling, std::span<const std::byte> stored, std::byte* samples) {
  const std::int64_t size = scaling.sample.size;
  if (scaling.sample.kind == Kind::floating)
    return (size == 4 ? to_floats<Stored, float> : to_floats<Stored, double>)(scaling, stored, samples);
  if (size == 1) return to_integers<Stored, std::uint8_t>(scaling, stored, samples);
  if (size == 2) return to_integers<Stored, std::uint16_t>(scaling, stored, samples);
  if (size == 4) return to_integers<Stored, std::uint32_t>(scaling, stored, samples);
  to_integers<Stored, std::uint64_t>(scaling, stored, samples);
}

}  // namespace

Scaling::Scaling(const Path& path, const Unit& unit)
    : bitpix(unit.bitpix),
      scale(vital_number(path, unit.cards, "BSCALE").value_or(1)),
      zero(vital_number(path, unit.cards, "BZERO").value_or(0)) {
  if (scale == 0) fail(path, "its FITS header has BSCALE = 0, which would make all pixels equal");
  if (const std::optional<double> marker = unit.cards.number("BLANK"); marker && bitpix > 0) {
    // A double does not hold every 64-bit integer.
    blank =
        parse_integer(unit.cards.word("BLANK")).value_or(std::llround(std::clamp(*marker, -0x1p62, 0x1p62)));
  }
  has_blanks = bitpix < 0 ? is_quantised(unit) : blank || (unit.has_tiles && unit.cards.has("ZBLANK"));
  sample = sample_for(*this);
}

void Scaling::apply(std::span<const std::byte> stored, std::byte* samples) const {
  if (bitpix == 8) return from_integers<std::uint8_t>(*this, stored, samples);
  if (bitpix == 16) return from_integers<std::int16_t>(*this, stored, samples);
  if (bitpix == 32) return from_integers<std::int32_t>(*this, stored, samples);
  if (bitpix == 64) return from_integers<std::int64_t>(*this, stored, samples);
  // Floats that are not scaled keep every bit.
  if (scale == 1 && zero == 0 && bitpix == -32)
    return convert_all<std::uint32_t>(stored, samples, std::identity());
  if (scale == 1 && zero == 0) return convert_all<std::uint64_t>(stored, samples, std::identity());
  (bitpix == -32 ? to_floats<float, float> : to_floats<double, double>)(*this, stored, samples);
}

}  // namespace kopix::io::fits
