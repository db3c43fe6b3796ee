#include "io/formats/mrc/mrc_header.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string_view>

#include "common/failure.hpp"

namespace kopix::io {
namespace {

/// IMOD's flag for two pixels in each byte of mode 0.
constexpr int packed_flag = 16;

MrcHeader swapped(MrcHeader header) {
  constexpr std::size_t word = 4;
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(&header, 1));
  for (std::size_t at = 0; at < offsetof(MrcHeader, labels); at += word) {
    const bool is_text = at == offsetof(MrcHeader, extended_type) || at == offsetof(MrcHeader, map_stamp) ||
                         at == offsetof(MrcHeader, byte_order);
    if (!is_text) std::ranges::reverse(bytes.subspan(at, word));
  }
  return header;
}

bool has_valid_axes(const MrcHeader& header) {
  return std::ranges::is_permutation(header.axes, MrcHeader().axes) ||
         header.axes == MrcHeader::Integers{1, -2, 3};
}

/// Small numbers are huge in the other byte order, or negative.
bool is_plausible(const MrcHeader& header) {
  return header.mode >= MrcMode::bytes && header.mode <= MrcMode::nibbles &&
         std::ranges::min(header.extents) > 0 && header.extended_bytes >= 0;
}

std::string_view first_label(const MrcHeader& header) {
  return {header.labels[0].data(), MrcHeader::label_length};
}

/// Whether that is the size of a K2's or K3's frame in super-resolution, either way round.
bool is_camera_size(std::int64_t cols, std::int64_t rows) {
  constexpr std::array<std::array<std::int64_t, 2>, 2> cameras{{{7678, 7422}, {11520, 8184}}};
  constexpr std::int64_t most_trimmed = 8;
  return std::ranges::any_of(cameras, [&](const auto& sides) {
    return std::abs(std::max(cols, rows) - sides[0]) <= most_trimmed &&
           std::abs(std::min(cols, rows) - sides[1]) <= most_trimmed;
  });
}

/// SerialEM may save two pixels in each byte of mode 0, and then states half the width. Its older versions
/// say so only in the label.
bool has_two_pixels_per_byte(const std::filesystem::path& path, const MrcHeader& header) {
  if (header.mode != MrcMode::bytes) return false;
  if (header.is_from_imod() && (header.imod_flags & packed_flag) != 0) return true;
  if (header.label_count == 0 || first_label(header).find("4 bits packed") == std::string_view::npos)
    return false;
  // A program that unpacks the pixels keeps the label, and usually adds its own.
  const std::int64_t cols = header.extents[0];
  const std::int64_t rows = header.extents[1];
  if (is_camera_size(2 * cols, rows)) return true;
  if (header.label_count > 1 || is_camera_size(cols, rows)) return false;
  fail(path,
       "its only label says \"4 bits packed\", but its size does not tell whether each byte still holds two "
       "pixels; if so, run IMOD's clip unpack on it, and if not, add a label");
}

void unfold_nibbles(const std::filesystem::path& path, MrcHeader& header) {
  if (header.extents[0] > INT32_MAX / 2) fail(path, "damaged: its header gives 2^31 columns or more");
  header.mode = MrcMode::nibbles;
  header.imod_flags &= ~packed_flag;
  if (header.samples[0] == header.extents[0]) {
    header.samples[0] *= 2;
    header.cell[0] *= 2;
  }
  header.extents[0] *= 2;
}

/// RELION gives its maps the space group of a stack, and tells its stacks by their extension.
bool is_relion_map(const std::filesystem::path& path, const MrcHeader& header) {
  return header.space_group == 0 && header.extents[2] > 1 && header.samples[2] == header.extents[2] &&
         first_label(header).starts_with("Relion") && path.extension() != ".mrcs";
}

}  // namespace

double MrcHeader::pixel_size(int axis) const {
  const int index = along(axis);
  const double size = samples[index] > 0 ? static_cast<double>(cell[index]) / samples[index] : 0;
  return std::isfinite(size) && size > 0 ? size : 0;
}

MrcHeader read_mrc_header(const InputFile& file) {
  MrcHeader little;
  file.read(0, std::as_writable_bytes(std::span(&little, 1)));
  const MrcHeader big = swapped(little);
  // Many programs have left the stamp of the byte order out, or written a wrong one.
  const bool is_big = is_plausible(big) && (!is_plausible(little) || has_valid_axes(big) ||
                                            (little.is_big_endian() && !has_valid_axes(little)));
  MrcHeader header = is_big ? big : little;
  if (!is_plausible(header)) {
    fail(file.path(), "damaged or misnamed: as an MRC header it gives mode ", static_cast<int>(header.mode),
         " and ", header.extents[2], " frames of ", header.extents[1], " rows x ", header.extents[0],
         " columns");
  }
  header.byte_order[0] = header.byte_order[1] = is_big ? 0x11 : 0x44;
  if (!has_valid_axes(header)) header.axes = MrcHeader().axes;
  // Before the stamp came in, the origin lay where it and the byte order lie now.
  if (header.map_stamp[0] != 'M') header.origin = {};
  header.label_count = std::clamp(header.label_count, 0, MrcHeader::most_labels);
  if (has_two_pixels_per_byte(file.path(), header)) unfold_nibbles(file.path(), header);
  if (is_relion_map(file.path(), header)) header.space_group = 1;
  return header;
}

}  // namespace kopix::io
