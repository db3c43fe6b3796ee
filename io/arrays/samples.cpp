#include "io/arrays/samples.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <type_traits>

#include "common/failure.hpp"

namespace kopix::io {
namespace {

static_assert(std::endian::native == std::endian::little,
              "the tool's file formats assume a little-endian host");

using Kind = SampleType::Kind;

template <class Word, class Swap>
void swap_words(std::span<std::byte> words, const Swap& swapped) {
  for (std::size_t at = 0; at < words.size(); at += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, &words[at], sizeof word);
    word = swapped(word);
    std::memcpy(&words[at], &word, sizeof word);
  }
}

template <class Integer>
bool fits_in_f64(Integer value) {
  const auto bits = static_cast<std::uint64_t>(value);
  const std::uint64_t magnitude = value > 0 ? bits : 0 - bits;
  const int significant_bits = 64 - std::countl_zero(magnitude) - std::countr_zero(magnitude);
  return significant_bits <= std::numeric_limits<double>::digits;
}

template <class Stored, class Wide>
void widen(const std::filesystem::path& file, std::span<std::byte> elements) {
  // Backwards, because the elements overwrite the samples.
  for (std::size_t index = elements.size() / sizeof(Wide); index-- > 0;) {
    Stored sample;
    std::memcpy(&sample, &elements[index * sizeof sample], sizeof sample);
    if (!fits_in_f64(+sample)) fail(file, "holds the 64-bit integer ", sample, ", which f64 would round");
    const auto element = static_cast<Wide>(+sample);
    std::memcpy(&elements[index * sizeof element], &element, sizeof element);
  }
}

/// IEEE 754's binary16: a sign, 5 bits of exponent with a bias of 15, and 10 of fraction.
float from_half(std::uint16_t half) {
  const std::uint32_t sign = (half & 0x8000U) << 16U;
  const std::uint32_t rest = (half & 0x7FFFU) << 13U;
  if ((half & 0x7C00U) == 0x7C00U) return std::bit_cast<float>(sign | rest | 0x7F800000U);
  // The product moves the bias to 127, and is right for subnormal numbers too.
  return std::bit_cast<float>(sign | rest) * 0x1p112F;
}

void widen_halves(std::span<std::byte> elements) {
  for (std::size_t index = elements.size() / sizeof(float); index-- > 0;) {
    std::uint16_t half = 0;
    std::memcpy(&half, &elements[index * sizeof half], sizeof half);
    const float element = from_half(half);
    std::memcpy(&elements[index * sizeof element], &element, sizeof element);
  }
}

bool is_half(SampleType stored) {
  return stored.kind == Kind::floating && stored.size == 2;
}

}  // namespace

SampleType sample_type_of(ElementType type) {
  if (is_complex(type)) return {.kind = Kind::complex, .size = size_of(type)};
  const bool is_signed = with_type(type, [](auto zero) { return std::is_signed_v<decltype(zero)>; });
  const Kind integer_kind = is_signed ? Kind::signed_integer : Kind::unsigned_integer;
  return {.kind = is_integer(type) ? integer_kind : Kind::floating, .size = size_of(type)};
}

bool is_widened(SampleType stored) {
  return is_half(stored) || (stored.kind == Kind::signed_integer && stored.size == 1) ||
         (stored.kind <= Kind::signed_integer && stored.size == 8);
}

ElementType element_type_for(const std::filesystem::path& file, SampleType stored) {
  if (stored.kind == Kind::complex) {
    if (stored.size != 8 && stored.size != 16)
      fail(file, stored.size * 8, "-bit complex samples are not supported");
    return stored.size == 8 ? ElementType::c64 : ElementType::c128;
  }
  for (const ElementType type : element_types) {
    if (sample_type_of(type).kind == stored.kind && size_of(type) == stored.size) return type;
  }
  if (is_half(stored)) return ElementType::f32;
  if (is_widened(stored)) return stored.size == 1 ? ElementType::i16 : ElementType::f64;
  fail(file, stored.size * 8, "-bit ", stored.kind == Kind::floating ? "floating-point" : "integer",
       " samples are not supported");
}

void swap_bytes(std::span<std::byte> numbers, std::int64_t size) {
  if (size == 2)
    swap_words<std::uint16_t>(numbers, [](std::uint16_t word) { return __builtin_bswap16(word); });
  if (size == 4)
    swap_words<std::uint32_t>(numbers, [](std::uint32_t word) { return __builtin_bswap32(word); });
  if (size == 8)
    swap_words<std::uint64_t>(numbers, [](std::uint64_t word) { return __builtin_bswap64(word); });
}

void decode_in_place(const std::filesystem::path& file, SampleType stored, std::span<std::byte> elements) {
  const std::int64_t number_size = stored.kind == Kind::complex ? stored.size / 2 : stored.size;
  if (stored.big_endian) swap_bytes(elements, number_size);
  if (is_half(stored)) widen_halves(elements);
  if (stored.kind == Kind::signed_integer && stored.size == 1)
    widen<std::int8_t, std::int16_t>(file, elements);
  if (stored.kind == Kind::signed_integer && stored.size == 8) widen<std::int64_t, double>(file, elements);
  if (stored.kind == Kind::unsigned_integer && stored.size == 8) widen<std::uint64_t, double>(file, elements);
}

void decode_in_place(Workers& workers, const std::filesystem::path& file, SampleType stored,
                     std::span<std::byte> elements) {
  if (!stored.big_endian && !is_widened(stored)) return;
  if (size_of(element_type_for(file, stored)) != stored.size) return decode_in_place(file, stored, elements);
  workers.for_each_piece(std::ssize(elements) / stored.size, stored.size, [&](const IndexRange& some) {
    decode_in_place(file, stored, elements.subspan(some.first * stored.size, some.count * stored.size));
  });
}

void read_samples(Workers& workers, const InputFile& file, std::int64_t offset, SampleType stored,
                  std::int64_t first, std::span<std::byte> elements) {
  const std::int64_t size = size_of(element_type_for(file.path(), stored));
  workers.for_each_piece(std::ssize(elements) / size, size, [&](const IndexRange& some) {
    const std::span<std::byte> piece = elements.subspan(some.first * size, some.count * size);
    file.read(offset + (first + some.first) * stored.size, piece.first(some.count * stored.size));
    decode_in_place(file.path(), stored, piece);
  });
}

}  // namespace kopix::io
