#include "io/formats/hdf5/conventions/hdf5_metadata.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numbers>
#include <optional>
#include <utility>

#include "io/formats/hdf5/conventions/hdf5_attributes.hpp"

namespace kopix::io {
namespace {

using Numbers = std::vector<double>;

/// From an attribute such as `units`, or `x_pixel_size_units` with that prefix.
std::string unit_of(const Hdf5Node& node, const std::string& prefix = "") {
  for (const char* const name : {"units", "unit", "Units"}) {
    if (std::string unit = node.attribute(prefix + name).text(); !unit.empty()) return unit;
  }
  return {};
}

std::optional<Spacing> spacing_of(std::optional<double> size, const std::string& unit) {
  const bool counts_pixels = unit.starts_with("pix") || unit == "px" || unit == "1";
  if (!size || !std::isfinite(*size) || *size <= 0 || unit.empty() || counts_pixels) return std::nullopt;
  return Spacing{*size, unit};
}

/// Nothing unless the coordinates are evenly spaced, as far as f32 and a motor's readings can show.
std::optional<Spacing> spacing_of(const Hdf5Scale& scale) {
  const Numbers& values = scale.values;
  if (values.size() < 2) return std::nullopt;
  const double step = (values.back() - values.front()) / (std::ssize(values) - 1);
  for (std::int64_t index = 0; index < std::ssize(values); ++index) {
    if (std::abs(values[index] - values[0] - index * step) > 0.01 * std::abs(step)) return std::nullopt;
  }
  return spacing_of(std::abs(step), scale.unit);
}

std::optional<double> degrees_in(const std::string& unit) {
  const std::vector<std::string> words = words_in(unit);
  const std::string word = words.size() == 1 ? words[0] : "";
  if (unit == "\u00b0" || word == "deg" || word == "degree" || word == "degrees") return 1;
  if (word == "rad" || word == "radian" || word == "radians") return 180 / std::numbers::pi;
  if (word == "mrad") return 0.18 / std::numbers::pi;
  return std::nullopt;
}

/// Nothing if its unit is no angle.
Numbers in_degrees(Hdf5Scale scale) {
  const std::optional<double> degrees = scale.unit.empty() ? 1 : degrees_in(scale.unit);
  if (!degrees) return {};
  for (double& angle : scale.values) angle *= *degrees;
  return scale.values;
}

bool names_a_rotation(const std::string& name) {
  return std::ranges::any_of(words_in(name), [](const std::string& word) {
    return word == "theta" || word == "rotation" || word == "rot" || word == "omega" || word == "angle" ||
           word == "angles";
  });
}

bool names_a_scattering_angle(const std::string& name) {
  const std::vector<std::string> words = words_in(name);
  return name.starts_with('2') || std::ranges::count(words, "scattering") > 0 ||
         (!words.empty() && (words[0].starts_with("two") || words[0] == "tth"));
}

class MetadataReader {
 public:
  MetadataReader(const Hdf5Subject& subject, const Contents& stored, const std::vector<std::int64_t>& frames)
      : m_subject(subject), m_dataset(subject.dataset), m_stored(stored), m_frames(frames) {}

  [[nodiscard]] Metadata read() const {
    Metadata metadata;
    const auto native = std::make_shared<Hdf5Native>();
    native->identity = m_dataset.identity();
    native->letters = m_subject.letters;
    native->type = m_stored.type;
    native->attributes = attributes_of(m_dataset);
    // It then names datasets, and is no mere list of labels.
    if (std::ranges::any_of(m_subject.axes, [](const Hdf5Axis& each) { return each.scale.is_dataset(); }))
      std::erase_if(native->attributes, [](const Hdf5Attribute& each) { return each.name == "axes"; });
    metadata.native = native;
    metadata.history = m_dataset.attribute("history").texts();
    // The unit of packed values is that of the numbers which they stand for.
    if (!is_packed()) metadata.unit = unit_of(m_dataset);
    if (m_stored.doubt == Doubt::all_axes) return metadata;
    read_display(metadata);
    metadata.angles[0] = angles();
    native->frame_label = axis('n').label;
    native->has_other_order = has_other_order();
    if (metadata.angles[0].empty()) native->scales[0] = scale_of(axis('n').scale, per_frame(axis('n').scale));
    native->scales[1] = scale_along('h', m_stored.shape.rows);
    native->scales[2] = scale_along('w', m_stored.shape.cols);
    for (const int index : {1, 2}) {
      const Hdf5Scale& scale = native->scales[index];
      if (names_a_rotation(scale.name) && !names_a_scattering_angle(scale.name))
        metadata.angles[index] = in_degrees(scale);
    }
    metadata.frame_spacing = spacing(0, "z", native->scales[0]);
    if (!m_stored.has_frame_axis) native->thickness = element_size(0);
    metadata.row_spacing = spacing(1, "y", native->scales[1]);
    metadata.col_spacing = spacing(2, "x", native->scales[2]);
    return metadata;
  }

 private:
  [[nodiscard]] bool is_packed() const {
    const auto changes_values = [&](const std::string& name, double neutral) {
      const Hdf5Node field = m_subject.around.plot / (m_dataset.leaf() + '_' + name);
      return m_dataset.attribute(name).number().value_or(field.values().number().value_or(neutral)) !=
             neutral;
    };
    return changes_values("scale_factor", 1) || changes_values("scaling_factor", 1) ||
           changes_values("add_offset", 0) || changes_values("offset", 0);
  }

  /// Whether the file calls the rows or the columns by another axis's name, as in the order x, y.
  [[nodiscard]] bool has_other_order() const {
    const std::string letters{letter_of(axis('h').label), letter_of(axis('w').label)};
    return letters.starts_with('w') || letters.ends_with('h') || letters.ends_with('n') ||
           letter_of(axis('n').label) == 'h';
  }

  /// Nothing is known of two frame axes that are read as one.
  [[nodiscard]] Hdf5Axis axis(char letter) const {
    if (std::ranges::count(m_subject.letters, letter) != 1) return {};
    return m_subject.axes[m_subject.letters.find(letter)];
  }

  static Hdf5Scale scale_of(const Hdf5Node& field, Numbers values) {
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return {};
    return {field.leaf(), unit_of(field), std::move(values)};
  }

  [[nodiscard]] Hdf5Scale scale_along(char letter, std::int64_t length) const {
    const Hdf5Node field = axis(letter).scale;
    Numbers values = field.values().numbers();
    // NeXus allows the edges of the pixels in place of their centres.
    if (std::ssize(values) == length + 1) {
      for (std::int64_t index = 0; index < length; ++index)
        values[index] = (values[index] + values[index + 1]) / 2;
      values.pop_back();
    }
    return std::ssize(values) == length ? scale_of(field, std::move(values)) : Hdf5Scale();
  }

  /// A field's value for each frame that is presented, or none.
  [[nodiscard]] Numbers per_frame(const Hdf5Node& field) const {
    Numbers values = field.values().numbers();
    // Some scans state the angles of their projections alone.
    if (!m_frames.empty() && !m_stored.is_growing && values.size() == m_frames.size()) return values;
    const std::int64_t needed = m_frames.empty() ? m_stored.shape.frames : m_frames.back() + 1;
    if (std::ssize(values) != m_stored.shape.frames && !(m_stored.is_growing && std::ssize(values) >= needed))
      return {};
    if (m_frames.empty()) return {values.begin(), values.begin() + needed};
    Numbers chosen(m_frames.size());
    std::ranges::transform(m_frames, chosen.begin(), [&](std::int64_t frame) { return values[frame]; });
    return chosen;
  }

  /// The fields that may hold the angles, the likeliest first.
  [[nodiscard]] std::vector<Hdf5Node> angle_fields() const {
    std::vector<Hdf5Node> fields;
    const Hdf5Node scale = axis('n').scale;
    if (!names_a_scattering_angle(scale.leaf()) &&
        (names_a_rotation(scale.leaf()) || degrees_in(unit_of(scale))))
      fields.push_back(scale);
    const Hdf5Node group = m_dataset.parent();
    const std::string leaf = m_dataset.leaf();
    // Data Exchange has theta for data, and theta_dark for data_dark.
    if (leaf.starts_with("data") &&
        (group.leaf().starts_with("exchange") || group / "data_white" || group / "data_dark"))
      fields.push_back(group / ("theta" + leaf.substr(4)));
    const auto& [entry, plot, detector] = m_subject.around;
    if (!plot && !detector) return fields;
    fields.push_back(plot / "rotation_angle");
    for (const char* const name : {"sample/rotation_angle", "data/rotation_angle",
                                   "sample/transformations/omega", "sample/goniometer/omega"})
      fields.push_back(entry / name);
    // A scan's motor, under the beamline's own name.
    if (detector / "image_key") {
      for (const std::string& name : plot.links()) {
        if (names_a_rotation(name)) fields.push_back(plot / name);
      }
    }
    return fields;
  }

  [[nodiscard]] Numbers angles() const {
    if (!m_stored.has_frame_axis) return {};
    for (const Hdf5Node& field : angle_fields()) {
      // Those of sinograms belong to the rows or the columns, of which there may be as many as frames.
      if (field.name == axis('h').scale.name || field.name == axis('w').scale.name) continue;
      if (Numbers found = in_degrees(scale_of(field, per_frame(field))); !found.empty()) return found;
    }
    return {};
  }

  /// Fiji's attribute has z, y and x, or y and x, or one number for each axis.
  [[nodiscard]] std::optional<Spacing> element_size(int index) const {
    const Numbers sizes = m_dataset.attribute("element_size_um").numbers();
    if (sizes.size() < 2 || sizes.size() > 4) return std::nullopt;
    const std::size_t place = sizes.size() == 4 && m_subject.letters.size() == 4
                                  ? m_subject.letters.find("nhw"[index])
                                  : sizes.size() + index - 3;
    return place < sizes.size() ? spacing_of(sizes[place], "um") : std::nullopt;
  }

  /// `index` is 0 for the frames, 1 for the rows and 2 for the columns.
  [[nodiscard]] std::optional<Spacing> spacing(int index, const std::string& letter,
                                               const Hdf5Scale& scale) const {
    if (index == 0 && (m_subject.letters.starts_with("nn") || !m_frames.empty())) return std::nullopt;
    std::vector<std::string> names{"frame_spacing"};
    if (index > 0)
      names = {"actual_pixel_size_" + letter, letter + "_pixel_size", "pixel_size_" + letter, "pixel_size"};
    // The names with a letter would be those of another axis.
    if (index > 0 && has_other_order()) names = {"pixel_size"};
    std::optional<Spacing> in_microns = element_size(index);
    for (const std::string& name : names) {
      std::optional<Spacing> own =
          spacing_of(m_dataset.attribute(name).number(), unit_of(m_dataset, name + '_'));
      if (!own) continue;
      // kopix writes both, and a user who corrects the size is likely to know only Fiji's.
      const double microns = own->size * metres_in(own->unit).value_or(0) * 1e6;
      return !in_microns || std::abs(microns / in_microns->size - 1) < 1e-6 ? own : in_microns;
    }
    if (in_microns) return in_microns;
    if (std::optional<Spacing> even = spacing_of(scale)) return even;
    const bool is_exchange = m_dataset.parent().leaf().starts_with("exchange");
    const Hdf5Node detector =
        is_exchange ? m_dataset / "../../measurement/instrument/detector" : m_subject.around.detector;
    for (const Hdf5Node& group : {m_subject.around.plot, detector}) {
      for (const std::string& name : names) {
        const Hdf5Node field = group / name;
        if (std::optional<Spacing> found = spacing_of(field.values().number(), unit_of(field))) return found;
      }
    }
    return std::nullopt;
  }

  void read_display(Metadata& metadata) const {
    const std::int64_t channels = m_stored.shape.channels;
    for (const Hdf5Values& values : {m_dataset.attribute("channel_names"), axis('c').scale.values()}) {
      if (std::vector<std::string> names = values.texts(); std::ssize(names) == channels)
        metadata.channel_names = std::move(names);
    }
    const std::string interpretation = m_dataset.attribute("interpretation").text();
    const std::string photometric = m_dataset.attribute("photometric").text();
    const bool is_rgb = interpretation.starts_with("rgb") ||
                        m_dataset.attribute("IMAGE_SUBCLASS").text() == "IMAGE_TRUECOLOR";
    if (is_rgb && channels >= 3) {
      metadata.colours = Colours::rgb;
    } else if (interpretation == "cmyk-image" && channels == 4) {
      metadata.colours = Colours::cmyk;
    } else if (photometric == "miniswhite" || m_dataset.attribute("IMAGE_WHITE_IS_ZERO").number() == 1) {
      metadata.colours = Colours::white_is_zero;
    } else if (channels > 1 && (photometric == "minisblack" || !metadata.channel_names.empty())) {
      metadata.colours = Colours::separate;
    }
    const double orientation = m_dataset.attribute("exif_orientation").number().value_or(1);
    if (orientation >= 1 && orientation <= 8) metadata.orientation = static_cast<int>(orientation);
  }

  const Hdf5Subject& m_subject;
  const Hdf5Node& m_dataset;
  const Contents& m_stored;
  const std::vector<std::int64_t>& m_frames;
};

}  // namespace

void add_metadata(Contents& stored, const Hdf5Subject& subject, const std::vector<std::int64_t>& frames) {
  stored.metadata = std::make_shared<const Metadata>(MetadataReader(subject, stored, frames).read());
  if (stored.shape.channels == 4 && subject.dataset.attribute("interpretation").text() == "rgba-image")
    stored.alpha = Alpha{.channel = 3, .opaque = opaque_in(stored.type)};
}

}  // namespace kopix::io
