#include "io/formats/hdf5/conventions/hdf5_detector.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "common/failure.hpp"
#include "io/formats/hdf5/library/hdf5_filters.hpp"

namespace kopix::io {
namespace {

/// Whether a name is the stem and then digits.
bool is_numbered(std::string_view name, std::string_view stem) {
  return name.size() > stem.size() && name.starts_with(stem) &&
         name.find_first_not_of("0123456789", stem.size()) == std::string_view::npos;
}

int number_of_block(const std::string& name) {
  return std::stoi(name.substr(name.find('_') + 1));
}

/// Dectris keeps what NeXus had no name for in a group of its own.
std::vector<Hdf5Node> groups_of(const Hdf5Node& detector) {
  return {detector, detector / "detectorSpecific"};
}

std::optional<double> setting(const Hdf5Node& detector, const char* name) {
  for (const Hdf5Node& group : groups_of(detector)) {
    if (const std::optional<double> value = (group / name).values().number()) return value;
  }
  return std::nullopt;
}

std::optional<std::int64_t> stated_images(const Hdf5Node& detector) {
  const double images = setting(detector, "nimages").value_or(0) * setting(detector, "ntrigger").value_or(1);
  return images >= 1 && images < 0x1p62 ? std::optional(static_cast<std::int64_t>(images)) : std::nullopt;
}

/// The integers that stand for a gap or a bad pixel lie at the ends of their type.
ValidRange without_markers(SampleType sample, const Hdf5Storage& storage, std::optional<double> stated_bits) {
  if (sample.kind > SampleType::Kind::signed_integer) return {};
  const bool is_signed = sample.kind == SampleType::Kind::signed_integer;
  double greatest = std::exp2(8 * sample.size - (is_signed ? 1 : 0)) - 1;
  // A virtual dataset may have a wider type than its blocks.
  if (storage.greatest > 0) greatest = std::min(greatest, storage.greatest);
  if (stated_bits == 8 || stated_bits == 16) greatest = std::min(greatest, std::exp2(*stated_bits) - 1);
  // The -1 and -2 of signed frames are the two greatest values of u32.
  return {.low = 0, .high = greatest - (greatest == 0x1p32 - 1 ? 2 : 1)};
}

class MaskReader {
 public:
  MaskReader(Path path, const Hdf5Node& data, const Shape& shape)
      : m_path(std::move(path)), m_stored(text(m_path.string(), ':', data.name)), m_shape(shape) {}

  /// Adds a group's masks to some of the channels.
  void add(const Hdf5Node& group, std::int64_t first_channel, std::int64_t channels, bool is_applied) {
    for (const std::string& name : group.links()) {
      if (name != "pixel_mask" && !is_numbered(name, "pixel_mask_")) continue;
      std::vector<std::uint32_t> flags;
      try {
        flags = flags_in(group / name);
      } catch (const Failure& failure) {
        // The detector has then put markers into the frames.
        if (is_applied && name == "pixel_mask") continue;
        throw Failure(text(failure.what(), "; ", m_stored, " is read without the mask"));
      }
      if (!flags.empty()) mask.resize(flags.size() * m_shape.channels);
      for (std::size_t pixel = 0; pixel < flags.size(); ++pixel) {
        // The upper bits are remarks, such as that a pixel is interpolated.
        if ((flags[pixel] & 0xffff) != 0)
          std::fill_n(&mask[pixel * m_shape.channels + first_channel], channels, 1);
      }
    }
  }

  std::vector<std::uint8_t> mask;

 private:
  [[nodiscard]] std::vector<std::uint32_t> flags_in(const Hdf5Node& field) const {
    constexpr std::int64_t most_elements = std::int64_t{1} << 28;
    require_links_whole(m_path, field);
    const std::optional<SampleType> sample = field.sample();
    // Programs leave an empty dataset, a 0 or a word where there is no mask.
    if (!field.is_image() || !sample) return {};
    const Extents extents = checked_array(m_path, field).extents;
    const std::int64_t rows = extents[extents.size() - 2];
    if (rows != m_shape.rows || extents.back() != m_shape.cols) {
      fail(m_path, field.name, " has ", frame_size({1, rows, extents.back(), 1}), ", but the frames have ",
           frame_size(m_shape));
    }
    if (elements_in(extents) > rows * m_shape.cols)
      fail(m_path, field.name, " has a mask for each frame, which kopix cannot apply");
    if (elements_in(extents) * m_shape.channels > most_elements)
      fail(m_path, field.name, " masks more than ", most_elements, " values");
    std::vector<std::uint32_t> flags(elements_in(extents));
    // The library would turn a negative number into 0, and lose its lower bits.
    const bool is_signed = sample->kind != SampleType::Kind::unsigned_integer;
    require_hdf5(m_path, "cannot read " + field.name,
                 read_filtered(field.id, is_signed ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32, H5S_ALL, H5S_ALL,
                               flags.data()));
    return flags;
  }

  Path m_path;
  std::string m_stored;
  Shape m_shape;
};

std::vector<std::uint8_t> mask_of(const Path& path, const Hdf5Node& data, const Hdf5Node& detector,
                                  const Contents& stored) {
  const bool is_applied = setting(detector, "pixel_mask_applied").value_or(0) != 0;
  MaskReader reader(path, data, stored.shape);
  for (const Hdf5Node& group : groups_of(detector)) reader.add(group, 0, stored.shape.channels, is_applied);
  // Each threshold of a counting detector is a channel, with a mask of its own.
  const std::vector<std::string>& names = stored.metadata->channel_names;
  for (std::int64_t channel = 0; channel < std::ssize(names); ++channel)
    reader.add(detector / (names[channel] + "_channel"), channel, 1, is_applied);
  return std::move(reader.mask);
}

}  // namespace

bool is_block(std::string_view name) {
  return name.size() == std::string_view("data_000001").size() && is_numbered(name, "data_");
}

std::vector<std::string> blocks_in(const Hdf5Node& group) {
  std::vector<std::string> names = group.links();
  std::erase_if(names, [](const std::string& name) { return !is_block(name); });
  if (names.empty()) return names;
  const Hdf5Node first = group / names.front();
  if (first.link_type() != H5L_TYPE_EXTERNAL && !surroundings_of(first).detector) names.clear();
  return names;
}

bool is_master(const Hdf5Node& data) {
  if (!blocks_in(data.parent()).empty()) return true;
  const Hdf5Surroundings around = surroundings_of(data);
  if (!around.detector) return false;
  const Hdf5Id creation(H5Dget_create_plist(data.id.get()));
  const bool is_elsewhere =
      H5Pget_layout(creation.get()) == H5D_VIRTUAL || data.link_type() == H5L_TYPE_EXTERNAL;
  return (around.entry / "definition").values().text() == "NXmx" || around.detector / "detectorSpecific" ||
         (is_elsewhere && (around.detector / "pixel_mask" || around.detector / "saturation_value"));
}

std::vector<Hdf5Array> checked_blocks(const Path& path, const Hdf5Node& data, const Hdf5Node& detector) {
  const std::optional<std::int64_t> stated = stated_images(detector);
  const Hdf5Node group = data.parent();
  const std::vector<std::string> names =
      is_block(data.leaf()) ? blocks_in(group) : std::vector<std::string>();
  if (names.empty()) return {checked_array(path, data, stated)};
  std::vector<Hdf5Array> blocks;
  std::int64_t frames = 0;
  int expected = std::min(number_of_block(names.front()), 1);
  for (const std::string& name : names) {
    try {
      if (number_of_block(name) != expected++)
        fail(path, "block ", expected - 1, " is missing from ", group.name);
      const Hdf5Node block = group / name;
      require_links_whole(path, block);
      blocks.push_back(checked_array(path, block));
    } catch (const Failure&) {
      if (blocks.empty() || !stated || frames < *stated) throw;
      break;
    }
    const Hdf5Array& block = blocks.back();
    frames += block.extents.size() > 2 ? block.extents[0] : 1;
    // Later frames would not follow on from those of a block that is unfinished.
    if (block.storage.is_growing) break;
  }
  return blocks;
}

std::optional<ValidPixels> valid_pixels(const Path& path, const Hdf5Node& data, const Hdf5Node& detector,
                                        const Hdf5Storage& storage, const Contents& stored) {
  const std::optional<SampleType> sample = data.sample();
  if (!sample || is_complex(stored.type) || stored.alpha) return std::nullopt;
  ValidPixels valid{.range = {}, .mask = mask_of(path, data, detector, stored)};

  // Other detectors' negative values may be measurements.
  const bool has_markers =
      is_master(data) || (!valid.mask.empty() && sample->kind == SampleType::Kind::unsigned_integer);
  if (has_markers) valid.range = without_markers(*sample, storage, setting(detector, "bit_depth_image"));
  for (const char* const name : {"saturation_value", "countrate_correction_count_cutoff"}) {
    const double limit = setting(detector, name).value_or(0);
    if (limit <= 0) continue;
    valid.range.high = std::min(valid.range.high, limit);
    break;
  }
  valid.range.low = setting(detector, "underload_value").value_or(valid.range.low);
  const bool has_limits = std::isfinite(valid.range.low) || std::isfinite(valid.range.high);
  return has_limits || !valid.mask.empty() ? std::optional(std::move(valid)) : std::nullopt;
}

}  // namespace kopix::io
