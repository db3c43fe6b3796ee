#include <algorithm>
#include <cmath>
#include <cstring>
#include <iomanip>
#include <utility>
#include <vector>

#include "common/failure.hpp"
#include "io/formats.hpp"
#include "io/formats/mrc/mrc_header.hpp"

namespace kopix::io {
namespace {

MrcMode mode_for(ElementType type) {
  if (type == ElementType::c64) return MrcMode::c64;
  if (type == ElementType::i16) return MrcMode::i16;
  return type == ElementType::u8 || type == ElementType::u16 ? MrcMode::u16 : MrcMode::f32;
}

/// The input's header, if it has one and each pixel is still in its place.
const MrcNative* unmoved_input(const Contents& result) {
  const Changes& changes = result.changes;
  const bool is_unmoved =
      changes.pixels == PixelMap{} && changes.frames == Stride{} && changes.original == result.shape;
  return is_unmoved ? result.metadata->native_as<MrcNative>() : nullptr;
}

/// 0 stands for an unknown size.
double in_angstroms(const std::optional<Spacing>& spacing) {
  return spacing ? spacing->size * (metres_in(spacing->unit).value_or(0) / 1e-10) : 0;
}

bool is_sheared(const MrcHeader& header) {
  return header.cell_angles != MrcHeader().cell_angles && header.cell_angles != MrcHeader::Reals{};
}

/// Whether no axis is reversed or swapped.
bool keeps_directions(const Changes& changes) {
  if (!changes.pixels || !changes.frames) return false;
  const auto& matrix = changes.pixels->matrix;
  return matrix[0][1] == 0 && matrix[1][0] == 0 && matrix[0][0] > 0 && matrix[1][1] > 0 &&
         changes.frames->step > 0;
}

/// Keeps a map where it lies among its neighbours and models. False if the header cannot say where that is.
bool follow_origin(const MrcHeader& input, const Changes& changes, MrcHeader& header) {
  // IMOD gives the origin the opposite sign.
  if (!changes.pixels || !changes.frames || !keeps_directions(changes) || input.is_from_imod()) return false;
  const auto& [matrix, offset] = *changes.pixels;
  const Stride frames = input.is_one_volume() ? *changes.frames : Stride{};
  const bool has_origin = input.origin != MrcHeader::Reals{};
  const std::array<double, 3> moved{
      offset[1], offset[0],
      static_cast<double>(frames.first) + (input.is_one_volume() ? changes.bins.centre() : 0)};
  const bool is_cropped = matrix == PixelMap().matrix && frames.step == 1 &&
                          std::ranges::all_of(moved, [](double shift) { return shift == std::round(shift); });
  // The origin is in right-angled coordinates, but the starts count along the cell's own axes.
  if (is_sheared(input) && (has_origin || !is_cropped)) return false;
  for (int axis = 0; axis < 3; ++axis) {
    const int along = input.along(axis);
    const double start = (has_origin ? 0 : input.starts[axis]) + moved[axis];
    // Crystallographers' programs read only the starts.
    if (is_sheared(input) || (is_cropped && !has_origin && input.starts != MrcHeader::Integers{})) {
      header.starts[axis] = static_cast<std::int32_t>(std::llround(start));
    } else {
      header.origin[along] = static_cast<float>(input.origin[along] + start * input.pixel_size(axis));
    }
  }
  return true;
}

MrcHeader new_header(const Contents& result) {
  const Metadata& metadata = *result.metadata;
  const auto* const input = metadata.native_as<MrcNative>();
  MrcHeader header;
  header.extents = {static_cast<std::int32_t>(result.shape.cols),
                    static_cast<std::int32_t>(result.shape.rows),
                    static_cast<std::int32_t>(result.shape.frames)};
  std::array sizes{in_angstroms(metadata.col_spacing), in_angstroms(metadata.row_spacing),
                   in_angstroms(metadata.frame_spacing)};
  const bool was_volume = input != nullptr && input->header.is_one_volume() && result.changes.frames;
  header.space_group = result.has_frame_axis && (sizes[2] > 0 || was_volume) ? 1 : 0;
  // Programs expect a stack of images to have a depth all the same.
  if (header.space_group == 0) sizes[2] = input != nullptr ? input->header.pixel_size(2) : sizes[0];
  if (input != nullptr) {
    header.axes = input->header.axes;
    // IMOD mirrors the rows of FEI's files of one version, and must treat the result as it does the input.
    if (std::string_view(input->header.extended_type.data(), 3) == "FEI") {
      header.extended_type = input->header.extended_type;
      header.version = input->header.version;
    }
    if (is_sheared(input->header) && keeps_directions(result.changes))
      header.cell_angles = input->header.cell_angles;
    if (is_sheared(input->header) && !is_sheared(header)) sizes = {};
    follow_origin(input->header, result.changes, header);
  }
  for (int axis = 0; axis < 3; ++axis) {
    const int along = header.along(axis);
    header.samples[along] = axis == 2 && header.space_group == 0 ? 1 : header.extents[axis];
    header.cell[along] = static_cast<float>(sizes[axis] * header.samples[along]);
  }
  return header;
}

/// The history in lines of ASCII.
std::vector<std::string> labels_for(const std::vector<std::string>& history) {
  std::vector<std::string> labels;
  for (const std::string& entry : history) {
    std::string plain;
    for (const unsigned char letter : entry) {
      plain += letter >= ' ' && letter <= '~'
                   ? std::string(1, static_cast<char>(letter))
                   : text("\\x", std::hex, std::setfill('0'), std::setw(2), +letter);
    }
    for (std::size_t at = 0; at < plain.size(); at += MrcHeader::label_length) {
      const std::string line = plain.substr(at, MrcHeader::label_length);
      if (line.find_first_not_of(' ') != std::string::npos) labels.push_back(line);
    }
  }
  return labels;
}

MrcHeader header_for(const Contents& result) {
  const MrcHeader blank;
  const MrcNative* const unmoved = unmoved_input(result);
  MrcHeader header =
      unmoved != nullptr && !unmoved->header.is_big_endian() ? unmoved->header : new_header(result);
  header.mode = mode_for(result.type);
  header.extended_bytes = unmoved != nullptr ? static_cast<std::int32_t>(unmoved->extended_header.size()) : 0;
  // To IMOD, the version also tells the sign of the origin.
  if (header.version / 10 != blank.version / 10 && !header.is_from_imod() && header.extended_type[0] != 'F')
    header.version = blank.version;
  header.map_stamp = blank.map_stamp;
  header.byte_order = blank.byte_order;
  std::vector<std::string> labels = labels_for(result.metadata->history);
  // The first label says where the data came from, and the last ones what was done to it.
  if (std::ssize(labels) > MrcHeader::most_labels)
    labels.erase(labels.begin() + 1, labels.end() - (MrcHeader::most_labels - 1));
  header.label_count = static_cast<std::int32_t>(labels.size());
  header.labels = blank.labels;
  for (std::size_t index = 0; index < labels.size(); ++index) {
    header.labels[index].fill(' ');
    std::ranges::copy(labels[index], header.labels[index].begin());
  }
  return header;
}

/// Viewers take their first contrast from the range, mean and deviation in the header.
class Summary {
 public:
  template <class Sample>
  void add(std::span<const Sample> samples) {
    // Sums of distances from one value keep their digits when the mean is far from 0.
    if (m_count == 0) m_centre = m_least = m_greatest = samples[0];
    for (const double value : samples) {
      m_least = std::min(m_least, value);
      m_greatest = std::max(m_greatest, value);
      m_sum += value - m_centre;
      m_squares += (value - m_centre) * (value - m_centre);
    }
    m_count += static_cast<double>(samples.size());
  }

  void fill_in(MrcHeader& header) const {
    const MrcHeader unknown;
    const double mean = m_sum / m_count;
    const bool is_known = std::isfinite(mean);
    header.least = is_known ? static_cast<float>(m_least) : unknown.least;
    header.greatest = is_known ? static_cast<float>(m_greatest) : unknown.greatest;
    header.mean = is_known ? static_cast<float>(m_centre + mean) : unknown.mean;
    header.deviation = is_known
                           ? static_cast<float>(std::sqrt(std::max(m_squares / m_count - mean * mean, 0.0)))
                           : unknown.deviation;
  }

 private:
  double m_count = 0;
  double m_centre = 0;
  double m_least = 0;
  double m_greatest = 0;
  double m_sum = 0;
  double m_squares = 0;
};

class MrcWriter final : public Writer {
 public:
  MrcWriter(const Output& output, const Contents& contents)
      : m_file(output), m_type(contents.type), m_header(header_for(contents)) {
    m_file.write(std::as_bytes(std::span(&m_header, 1)));
    if (const MrcNative* unmoved = unmoved_input(contents))
      m_file.write(std::as_bytes(std::span(unmoved->extended_header)));
  }

  void append(std::span<const std::byte> rows) override {
    if (is_complex(m_type)) return m_file.write(rows);
    with_type(m_type, [&]<class T>(T /*zero*/) {
      using Wide = std::conditional_t<(sizeof(T) > 2), float, T>;
      append_as<T, std::conditional_t<sizeof(T) == 1, std::uint16_t, Wide>>(rows);
    });
  }

  void finish() override {
    m_summary.fill_in(m_header);
    m_file.write_at(0, std::as_bytes(std::span(&m_header, 1)));
    m_file.commit();
  }

 private:
  template <class Element, class Sample>
  void append_as(std::span<const std::byte> elements) {
    constexpr std::size_t piece = 1 << 18;
    std::vector<Sample> samples;
    for (; !elements.empty(); elements = elements.subspan(samples.size() * sizeof(Element))) {
      samples.resize(std::min(piece, elements.size() / sizeof(Element)));
      for (std::size_t index = 0; index < samples.size(); ++index) {
        Element element;
        std::memcpy(&element, &elements[index * sizeof element], sizeof element);
        samples[index] = static_cast<Sample>(element);
        if (static_cast<double>(samples[index]) != element && !std::isnan(element)) fail_to_hold(element);
      }
      m_summary.add<Sample>(samples);
      m_file.write(std::as_bytes(std::span(samples)));
    }
  }

  [[noreturn]] void fail_to_hold(double value) const {
    fail(m_file.path(), "MRC holds ", m_type, " only as f32, which would round ", std::setprecision(17),
         value, "; end a kopix run with convert --type f32, or write a .tif or .npy file");
  }

  OutputFile m_file;
  ElementType m_type;
  MrcHeader m_header;
  Summary m_summary;
};

}  // namespace

// NOLINTNEXTLINE(modernize-use-string-view): the table of formats sets the type
std::string lost_from_mrc(const Path& path, const Contents& result) {
  const MrcHeader old = read_mrc_header(InputFile(path));
  if (old.extended_bytes > header_for(result).extended_bytes) return "extended header";
  MrcHeader moved;
  const bool has_place = old.origin != moved.origin || old.starts != moved.starts || is_sheared(old);
  if (unmoved_input(result) == nullptr &&
      (old.space_group > 1 || (has_place && !follow_origin(old, result.changes, moved))))
    return "origin, cell or symmetry";
  return std::ssize(labels_for(result.metadata->history)) > MrcHeader::most_labels ? "oldest labels" : "";
}

std::unique_ptr<Writer> write_mrc(const Output& output, const Contents& contents) {
  const Shape& shape = contents.shape;
  if (shape.channels > 1) {
    fail(output.file, "MRC holds one channel, not ", shape.channels,
         "; pick one with crop --channels 0, or write a .tif or .npy file");
  }
  if (contents.type == ElementType::c128)
    fail(output.file, "MRC holds c64, but not c128; write an .npy file");
  if (std::max({shape.frames, shape.rows, shape.cols}) > INT32_MAX)
    fail(output.file, "MRC cannot hold ", shape.frames, " frames of ", frame_size(shape));
  return std::make_unique<MrcWriter>(output, contents);
}

}  // namespace kopix::io
