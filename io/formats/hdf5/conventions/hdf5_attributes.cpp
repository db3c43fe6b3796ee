#include "io/formats/hdf5/conventions/hdf5_attributes.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string_view>

#include "common/failure.hpp"

namespace kopix::io {
namespace {

std::string encoded(const Hdf5Id& id, herr_t (*encode)(hid_t, void*, std::size_t*)) {
  std::size_t size = 0;
  encode(id.get(), nullptr, &size);
  std::string bytes(size, '\0');
  encode(id.get(), bytes.data(), &size);
  return bytes;
}

/// What a job has left as it was.
struct Kept {
  bool frames;
  /// The time from one frame to the next.
  bool pace;
  bool places;
  bool spacings;
  bool channels;
  bool layout;
  bool unit;
  bool values;
  bool exposure;
};

Kept kept_by(const Hdf5Native& input, const Contents& result) {
  const Changes& changes = result.changes;
  const Shape& shape = result.shape;
  const bool is_joined = changes.joining != Joining::none;
  const auto is_one = [&](int axis) {
    return changes.pixels && std::abs(changes.pixels->matrix[axis][axis]) == 1 &&
           changes.pixels->matrix[1 - axis][axis] == 0;
  };
  const bool channels = changes.channels == Stride{} && shape.channels == changes.original.channels;
  return {.frames = changes.frames == Stride{} && shape.frames == changes.original.frames && !is_joined,
          .pace = changes.frames && changes.frames->step == 1 && !is_joined,
          .places = changes.pixels == PixelMap{} && shape.rows == changes.original.rows &&
                    shape.cols == changes.original.cols,
          .spacings = is_one(0) && is_one(1) &&
                      (is_joined || (changes.frames && std::abs(changes.frames->step) == 1)),
          .channels = channels,
          .layout = channels && input.letters == axes_of(result) && result.doubt == Doubt::none,
          .unit = changes.values <= Values::same_unit,
          .values = changes.values == Values::same && result.type == input.type,
          .exposure = changes.joining != Joining::sum && !changes.bins.are_sums};
}

Hdf5Scale sampled(const Hdf5Scale& scale, std::int64_t count,
                  const std::function<double(std::int64_t)>& place_of) {
  Hdf5Scale result{scale.name, scale.unit};
  const std::int64_t last = std::ssize(scale.values) - 1;
  for (std::int64_t index = 0; index < count && last >= 0; ++index) {
    const double place = place_of(index);
    if (place <= -1 || place >= last + 1) return {};
    const std::int64_t before =
        std::clamp<std::int64_t>(std::floor(place), 0, std::max<std::int64_t>(last - 1, 0));
    result.values.push_back(
        std::lerp(scale.values[before], scale.values[std::min(before + 1, last)], place - before));
  }
  return result;
}

/// What stands for the coordinates along an axis among the names of attributes, none of which has a null.
std::string scale_key(int axis) {
  return text('\0', axis);
}

}  // namespace

std::map<std::string, std::string> Hdf5Native::values() const {
  std::map<std::string, std::string> all;
  for (const Hdf5Attribute& attribute : attributes) {
    for (const std::string& value : attribute.values) all[attribute.name] += value + '\0';
  }
  for (const int axis : {1, 2}) {
    const std::vector<double>& places = scales[axis].values;
    (all[scale_key(axis)] = scales[axis].unit)
        .append(reinterpret_cast<const char*>(places.data()), places.size() * sizeof(double));
  }
  return all;
}

std::shared_ptr<const NativeMetadata> Hdf5Native::without(const std::set<std::string>& disputed) const {
  const auto copy = std::make_shared<Hdf5Native>(*this);
  // The unit of packed values holds only with their scaling.
  const bool loses_unit = disputed.contains("scale_factor") || disputed.contains("scaling_factor");
  std::erase_if(copy->attributes, [&](const Hdf5Attribute& each) {
    return disputed.contains(each.name) || (loses_unit && each.name == "units");
  });
  if (disputed.contains("element_size_um")) copy->thickness.reset();
  for (const int axis : {1, 2}) {
    if (disputed.contains(scale_key(axis))) copy->scales[axis] = {};
  }
  return copy;
}

std::shared_ptr<const NativeMetadata> Hdf5Native::through_swap(const Contents& before,
                                                               const Contents& after) const {
  const auto copy = std::make_shared<Hdf5Native>(*this);
  copy->scales = scales_of_result(*this, before);
  std::swap(copy->scales[0], copy->scales[1]);
  copy->has_scales_of_result = false;
  copy->scales = scales_of_result(*copy, after);
  copy->has_scales_of_result = true;
  return copy;
}

std::vector<Hdf5Attribute> attributes_of(const Hdf5Node& dataset) {
  std::vector<Hdf5Attribute> attributes;
  for (const std::string& name : dataset.attribute_names()) {
    const Hdf5Values found = dataset.attribute(name);
    const std::optional<std::string> bytes = found.bytes();
    std::vector<std::string> values = bytes ? std::vector{*bytes} : found.strings();
    if (values.empty()) continue;
    // The copy of a named type no longer belongs to its file.
    const Hdf5Id type(H5Tcopy(found.type().get()));
    attributes.push_back({name, encoded(type, H5Tencode), encoded(found.space(), H5Sencode), found.extents(),
                          std::move(values)});
  }
  return attributes;
}

bool write_attribute(const Hdf5Id& object, const Hdf5Attribute& attribute) {
  const Hdf5Id type(H5Tdecode(attribute.type.data()));
  const Hdf5Id space(H5Sdecode(attribute.space.data()));
  const Hdf5Id made(
      H5Acreate2(object.get(), attribute.name.c_str(), type.get(), space.get(), H5P_DEFAULT, H5P_DEFAULT));
  std::vector<const char*> strings(attribute.values.size());
  std::ranges::transform(attribute.values, strings.begin(), &std::string::c_str);
  const bool is_variable = H5Tis_variable_str(type.get()) > 0;
  return H5Awrite(made.get(), type.get(),
                  is_variable ? static_cast<const void*>(strings.data()) : strings[0]) >= 0;
}

bool stays_true(const Hdf5Attribute& attribute, const Hdf5Native& input, const Contents& result) {
  using Words = std::initializer_list<std::string_view>;
  const auto is = [&](Words names) { return std::ranges::count(names, attribute.name) > 0; };
  const auto has = [own = words_in(attribute.name)](Words words) {
    return std::ranges::find_first_of(own, words) != own.end();
  };
  // These name other objects of the input's file, or the dataset's place among them.
  if (is({"target", "axis", "signal", "primary", "depends_on", "uncertainties", "coordinates", "grid_mapping",
          "ancillary_variables", "image_nr_low", "image_nr_high", "DIMENSION_LABELS", "_Netcdf4Coordinates",
          "_Netcdf4Dimid"})) {
    return false;
  }
  const Kept kept = kept_by(input, result);
  const Shape& original = result.changes.original;
  const auto has_one_per = [&](std::int64_t count) {
    return count > 1 && std::ranges::count(attribute.extents, count) > 0;
  };
  const bool all_places = kept.places && kept.frames;
  const std::initializer_list<std::pair<bool, bool>> needs{
      {is({"CLASS", "IMAGE_VERSION", "IMAGE_SUBCLASS", "INTERLACE_MODE", "IMAGE_WHITE_IS_ZERO", "axes",
           "axistags", "layout"}),
       kept.layout},
      // The value of an opaque pixel goes with the type.
      {is({"interpretation"}), kept.layout && result.type == input.type},
      {is({"photometric", "exif_orientation"}), false},
      {has({"pixel", "pixelsize", "voxel", "voxelsize", "spacing", "resolution", "binning", "scale", "dx",
            "dy", "dz"}) &&
           !is({"scale_factor"}),
       kept.spacings},
      {has({"size"}) && has({"element"}), kept.spacings},
      {has({"center", "centre", "cor", "origin", "offset", "roi", "transform", "affine", "extent", "width",
            "height", "rows", "cols", "columns"}),
       kept.places},
      {has({"fps", "framerate", "dt"}) || (has({"frame"}) && has({"rate", "time", "period", "interval"})),
       kept.pace},
      {has({"nx", "ny"}) || (has({"beam"}) && has({"x", "y"})), kept.places},
      {has({"nz", "nt"}), kept.frames},
      {has({"shape", "dims", "dimensions"}), all_places && kept.layout},
      {has({"frames", "nframes", "nimages"}) ||
           (has_one_per(original.frames) && !has({"size", "spacing", "resolution"})),
       kept.frames},
      {has({"channel", "channels"}) || has_one_per(original.channels), kept.channels},
      {is({"units", "unit", "scale", "scale_factor", "scaling_factor"}) || has({"gain", "slope"}), kept.unit},
      {is({"add_offset", "offset", "MATLAB_class"}) ||
           has({"fill", "missing", "nodata", "valid", "saturation", "intercept", "dtype", "bit", "bits"}),
       kept.values},
      {has({"min", "max", "minimum", "maximum", "mean", "std", "sum", "minmaxrange", "checksum", "md", "sha",
            "crc"}) ||
           is({"actual_range"}),
       all_places && kept.channels && kept.values && !result.changes.mixes_neighbours},
      {has({"exposure", "exptime"}) || is({"count_time"}), kept.exposure}};
  return std::ranges::all_of(needs, [](const auto& need) { return !need.first || need.second; });
}

Hdf5Scales scales_of_result(const Hdf5Native& input, const Contents& result) {
  if (input.has_scales_of_result) return input.scales;
  const Changes& changes = result.changes;
  Hdf5Scales scales;
  // Each file of a series has its own coordinates, which the changes then do not lead to.
  if (changes.joining == Joining::none && (changes.frames || changes.listed_frames) && result.has_frame_axis)
    scales[0] = sampled(input.scales[0], result.shape.frames, [&](std::int64_t frame) {
      return static_cast<double>(changes.input_frame(frame)) + changes.bins.centre();
    });
  if (!changes.pixels) return scales;
  const PixelMap& map = *changes.pixels;
  for (const int axis : {0, 1}) {
    for (const int source : {0, 1}) {
      if (map.matrix[source][1 - axis] != 0 || map.matrix[source][axis] == 0) continue;
      scales[1 + axis] =
          sampled(input.scales[1 + source], axis == 0 ? result.shape.rows : result.shape.cols,
                  [&](std::int64_t index) { return map.offset[source] + map.matrix[source][axis] * index; });
    }
  }
  return scales;
}

}  // namespace kopix::io
