#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

#include <kopix/element_type.hpp>

#include "common/workers.hpp"
#include "io/file/input_file.hpp"

namespace kopix::io {

/// A sample as a file stores it.
struct SampleType {
  enum class Kind : std::uint8_t { unsigned_integer, signed_integer, floating, complex };

  Kind kind = Kind::unsigned_integer;
  std::int64_t size = 1;
  bool big_endian = false;
};

/// The little-endian sample that holds `type`.
SampleType sample_type_of(ElementType type);

bool is_widened(SampleType stored);

/// The element type that such samples are read as: i8 becomes i16, 16-bit floats f32, and 64-bit integers
/// f64.
ElementType element_type_for(const std::filesystem::path& file, SampleType stored);

/// Reverses the bytes of each number.
void swap_bytes(std::span<std::byte> numbers, std::int64_t size);

/// Turns the stored samples at the front of `elements` into elements that fill it.
/// Throws if a 64-bit integer would be rounded.
void decode_in_place(const std::filesystem::path& file, SampleType stored, std::span<std::byte> elements);
/// The same on all threads, where the samples have the elements' size.
void decode_in_place(Workers& workers, const std::filesystem::path& file, SampleType stored,
                     std::span<std::byte> elements);

/// Fills `elements` from number `first` of the samples that start at `offset`.
void read_samples(Workers& workers, const InputFile& file, std::int64_t offset, SampleType stored,
                  std::int64_t first, std::span<std::byte> elements);

}  // namespace kopix::io
