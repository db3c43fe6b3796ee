#include "job/calibration/loading.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <string>

#include <kopix/convert.hpp>
#include <kopix/histogram.hpp>
#include <kopix/statistics.hpp>

#include "job/row_reading.hpp"
#include "job/running_totals.hpp"

namespace kopix::job {
namespace {

/// The rows of a step's bands, or nothing if it gets whole frames.
using BandRows = std::optional<std::int64_t>;

/// The fewest rows that are worked on together.
std::int64_t strip_rows(const Shape& shape) {
  return pieces_for(std::int64_t{1} << 18, shape.cols * shape.channels);
}

/// How many frames are read and summed together. Only small ones are more than 1.
std::int64_t group_of(const Contents& stack) {
  const auto frame_bytes = static_cast<std::int64_t>(image_bytes(stack.type, with_frames(stack.shape, 1)));
  return items_per_piece(frame_bytes, stack.shape.frames);
}

/// The fewest rows of which to take the mean. The order in which a group of floats is summed depends on its
/// shape.
std::int64_t least_rows_of(const Source& file) {
  const Contents& stack = file.contents;
  if (group_of(stack) > 1 && !is_integer(stack.type)) return stack.shape.rows;
  return least_rows_to_read(readable_by_rows(file).contents);
}

/// Calls use(allocator, band) for bands of `length` rows. Each one's memory is free again afterwards, so only
/// the first is counted.
template <class Use>
void for_each_band(Allocator& memory, std::int64_t rows, std::int64_t length, const Use& use) {
  const IndexRange first{0, std::min(length, rows)};
  memory.briefly([&](Allocator& brief) { use(brief, first); });
  memory.on_device([&](const Device& device) {
    IndexRange{first.count, rows - first.count}.for_each_piece(length, [&](const IndexRange& band) {
      Allocator brief(&device);
      use(brief, band);
    });
  });
}

/// Reads a dark, flat or mask. Its rows count in the input's order, from the file's own edge.
class CalibrationReader {
 public:
  CalibrationReader(Allocator& memory, const Calibration& file, BandRows band)
      : m_file(file), m_source(band ? readable_by_rows(file.source) : file.source), m_band(band) {
    memory.count(m_source.contents.reader_bytes - file.source.contents.reader_bytes);
  }

  [[nodiscard]] const Calibration& file() const { return m_file; }
  [[nodiscard]] const Contents& stack() const { return m_file.source.contents; }

  [[nodiscard]] std::int64_t group() const { return group_of(stack()); }

  /// How many rows to ask for at a time.
  [[nodiscard]] std::int64_t rows_at_once() const {
    if (!m_band || group() > 1) return stack().shape.rows;
    return std::max({*m_band, strip_rows(stack().shape), least_rows_to_read(m_source.contents)});
  }

  /// Those that are read to get the wanted ones.
  [[nodiscard]] IndexRange rows_read_for(const IndexRange& wanted) const {
    return group() == 1 && (m_band || stack().has_plain_rows) ? wanted : IndexRange{0, stack().shape.rows};
  }

  void read(std::int64_t frame, const IndexRange& rows, std::span<std::byte> bytes) const {
    if (rows.count == stack().shape.rows) return m_source.read(frame, bytes);
    m_source.read_rows(frame, m_file.is_upside_down ? stack().shape.rows - rows.end() : rows.first, bytes);
  }

  /// What was read, with its rows in the input's order, and without alpha.
  template <class View>
  [[nodiscard]] View upright(const View& frames) const {
    return (m_file.is_upside_down ? frames.flipped_vertically() : frames).channel_range(0, m_file.channels);
  }

 private:
  const Calibration& m_file;
  Source m_source;
  BandRows m_band;
};

/// The mean of the part of a stack that lies under an image of that shape at `origin`.
OwnedFrames mean_frame(Allocator& memory, const CalibrationReader& reader, ElementType type,
                       const Shape& image, const Origin& origin) {
  const Contents& stack = reader.stack();
  const Shape shape{1, image.rows, image.cols, reader.file().channels};
  OwnedFrames mean = memory.image("mean of " + reader.file().source.path.string(), type, shape);
  if (const std::optional<ResidentStack>& resident = reader.file().source.resident) {
    memory.on_device([&](const Device& device) {
      combine(device.exec, frames_of(*resident).roi(origin.row, origin.col, shape.rows, shape.cols), mean);
    });
    return mean;
  }
  for_each_band(memory, shape.rows, reader.rows_at_once(), [&](Allocator& brief, const IndexRange& band) {
    const IndexRange rows = reader.rows_read_for({origin.row + band.first, band.count});
    const Shape block = with_rows(with_frames(stack.shape, reader.group()), rows.count);
    std::optional<RunningTotals> totals;
    if (stack.shape.frames > 1)
      totals.emplace(brief, Combination::mean, stack.type,
                     with_rows(with_frames(shape, block.frames), band.count));
    const auto plan =
        brief.plan<StreamPlan<Exec>>(StreamOptions{.input = {stack.type, block}, .overlap = false});
    brief.on_device([&](const Device& device) {
      const Exec& exec = device.exec;
      if (totals) totals->reset(exec);
      stream(
          exec, stack.shape.frames,
          [&](const HostFrames& frames, std::int64_t first) { reader.read(first, rows, bytes_of(frames)); },
          [&](const Frames& frames, const Frames& /*result*/, std::int64_t /*first*/) {
            const Frames part = reader.upright(frames).roi(origin.row + band.first - rows.first, origin.col,
                                                           band.count, shape.cols);
            if (totals) return totals->add_group(exec, part);
            convert(exec, part, rows_of(mean, band));
          },
          nullptr, *plan);
      if (totals) totals->finish(exec, stack, rows_of(mean, band));
      exec.fence("kopix::job::mean_frame");
    });
  });
  return mean;
}

/// It is of the whole flat, so that a crop does not change it, and summed in strips, so that bands do not.
double finite_mean(Allocator& memory, const CalibrationReader& flat, ElementType type) {
  const Shape whole{1, flat.stack().shape.rows, flat.stack().shape.cols, flat.file().channels};
  const std::int64_t strip = std::min(strip_rows(whole), whole.rows);
  Statistics so_far;
  for_each_band(memory, whole.rows, pieces_for(flat.rows_at_once(), strip) * strip,
                [&](Allocator& brief, const IndexRange& band) {
                  const OwnedFrames mean =
                      mean_frame(brief, flat, type, with_rows(whole, band.count), {.row = band.first});
                  const OwnedFrames room = brief.image("finite values", type, with_rows(whole, strip));
                  brief.on_device([&](const Device& device) {
                    IndexRange{0, band.count}.for_each_piece(strip, [&](const IndexRange& rows) {
                      // 0 times an infinity is NaN, which statistics skip.
                      const Frames finite = rows_of(room, {0, rows.count});
                      convert(device.exec, rows_of(mean, rows), finite, {.scale = 0});
                      add(device.exec, finite, rows_of(mean, rows), finite);
                      so_far = merge(so_far, statistics(device.exec, finite).total);
                    });
                  });
                });
  return so_far.mean;
}

/// Makes the offset and the gain of any rows of a correction's image.
class Calibrator {
 public:
  Calibrator(Allocator& memory, const Correction& correction, BandRows band)
      : m_correction(correction),
        m_bias(reader_of(memory, correction.bias, band)),
        m_dark(reader_of(memory, correction.dark, band)),
        m_flat(reader_of(memory, correction.flat, band)),
        m_master_flat(reader_of(memory, correction.master_flat, band)) {
    if (m_master_flat) m_master_flat_mean = finite_mean(memory, *m_master_flat, correction.result.type);
  }

  /// The plan's memory is taken from `keeper`. Only that of all rows checks the flat.
  [[nodiscard]] std::shared_ptr<const CalibrationPlan<Exec>> plan(Allocator& keeper, Allocator& brief,
                                                                  const IndexRange& rows) const {
    const ElementType type = m_correction.result.type;
    const Shape image = with_rows(m_correction.result.data_shape(), rows.count);
    const auto mean_of = [&](const Reading& reader) -> std::optional<OwnedFrames> {
      if (!reader) return std::nullopt;
      const Origin& origin = reader->file().origin;
      return mean_frame(brief, *reader, type, image, {origin.row + rows.first, origin.col});
    };
    const auto bias = mean_of(m_bias);
    const auto dark = mean_of(m_dark);
    const auto flat = mean_of(m_flat);
    const auto master_flat = mean_of(m_master_flat);
    return keeper.hold(CalibrationPlan<Exec>::workspace_bytes(image, type, flat || master_flat),
                       [&](const Device& device) {
                         return CalibrationPlan<Exec>(
                             device.exec, {.bias = bias,
                                           .dark = dark,
                                           .dark_scale = m_correction.dark_scales.of_input,
                                           .flat = flat,
                                           .flat_dark_scale = m_correction.dark_scales.of_flat,
                                           .master_flat = master_flat,
                                           .master_flat_mean = m_master_flat_mean,
                                           .checks_gain = rows.count == m_correction.result.shape.rows});
                       });
  }

 private:
  using Reading = std::optional<CalibrationReader>;

  static Reading reader_of(Allocator& memory, const std::optional<Calibration>& file, BandRows band) {
    return file ? Reading(std::in_place, memory, *file, band) : std::nullopt;
  }

  const Correction& m_correction;
  Reading m_bias;
  Reading m_dark;
  Reading m_flat;
  Reading m_master_flat;
  std::optional<double> m_master_flat_mean;
};

bool flat_loses_dark(const Correction& correction) {
  return correction.flat && (correction.dark || correction.bias);
}

HeldCalibration hold_whole(Allocator& memory, const Correction& correction) {
  std::shared_ptr<const CalibrationPlan<Exec>> plan;
  memory.briefly([&](Allocator& brief) {
    plan = Calibrator(brief, correction, std::nullopt).plan(memory, brief, {0, correction.result.shape.rows});
  });
  return plan ? HeldCalibration{HeldRows(plan->offset()), HeldRows(plan->gain())} : HeldCalibration{};
}

HeldCalibration hold_in_bands(Allocator& memory, const Correction& correction, std::int64_t band) {
  const ElementType type = correction.result.type;
  const Shape image = with_frames(correction.result.data_shape(), 1);
  std::int64_t length = std::max(band, strip_rows(image));
  for (const Calibration* file : correction.calibrations())
    length = std::max(length, least_rows_of(file->source));
  length = std::min(length, image.rows);
  const bool has_gain = correction.flat || correction.master_flat;
  const Path& path = correction.calibrations().back()->source.path;
  const HeldCalibration held{HeldRows(memory, path, type, image, length),
                             has_gain ? HeldRows(memory, path, type, image, length) : HeldRows()};
  memory.briefly([&](Allocator& readers) {
    const Calibrator calibrator(readers, correction, band);
    for_each_band(readers, image.rows, length, [&](Allocator& brief, const IndexRange& rows) {
      const auto plan = calibrator.plan(brief, brief, rows);
      brief.on_device([&](const Device& device) {
        const auto keep = [&](const Frames& made, const HeldRows& kept) {
          copy(device.exec, made, kept.room(rows.count));
          kept.keep(device.exec, rows);
        };
        keep(plan->offset(), held.offset);
        if (has_gain) keep(plan->gain(), held.gain);
      });
    });
  });
  if (!has_gain) return held;
  memory.on_device([&](const Device& device) {
    const auto for_each_part = [&](const auto& count) {
      IndexRange{0, image.rows}.for_each_piece(
          length, [&](const IndexRange& rows) { count(held.gain.rows(device.exec, rows)); });
    };
    const std::vector<double> gains =
        percentiles_of_parts(device.exec, type, for_each_part, {.percents = {50, 100}});
    check_gain(gains[0], gains[1], flat_loses_dark(correction));
  });
  return held;
}

OwnedFrames flags_of(Allocator& memory, const Frames& mask) {
  OwnedFrames flags = memory.image("mask", ElementType::u8, mask.shape());
  // Only 0 has a negated square that is not below 0. NaN fails the comparison too.
  Chain<Exec> is_zero;
  is_zero.convert(ElementType::f64)
      .multiply(mask)
      .multiply(-1)
      .threshold({-std::numeric_limits<double>::denorm_min()});
  memory.on_device(
      [&](const Device& device) { pointwise(device.exec, mask, flags, is_zero.multiply(-1).add(1)); });
  return flags;
}

}  // namespace

HeldCalibration hold_calibration(Workspace& workspace, const Correction& correction) try {
  for (const Calibration* file : correction.calibrations())
    workspace.count(file->source.contents.reader_bytes);
  const BandRows band = workspace.band_rows();
  return band ? hold_in_bands(workspace, correction, *band) : hold_whole(workspace, correction);
} catch (const UnusableFlat& error) {
  fail(correction.calibrations().back()->source.path, error.reason(),
       flat_loses_dark(correction)
           ? "; if it has lost its dark already, or is normalised, give it as --master-flat"
           : "");
}

HeldRows hold_mask(Workspace& workspace, const Calibration& mask) {
  const Contents& contents = mask.source.contents;
  const Shape& image = workspace.stage().input.shape;
  const Shape frame{1, image.rows, image.cols, mask.channels};
  if (mask.source.resident) return HeldRows(flags_of(workspace, frames_of(*mask.source.resident)));
  workspace.count(contents.reader_bytes);
  HeldRows held;
  workspace.briefly([&](Allocator& readers) {
    const CalibrationReader reader(readers, mask, workspace.band_rows());
    const std::int64_t length = std::min(reader.rows_at_once(), frame.rows);
    held = HeldRows(workspace, mask.source.path, ElementType::u8, frame,
                    length < frame.rows ? BandRows(length) : std::nullopt);
    for_each_band(readers, frame.rows, length, [&](Allocator& brief, const IndexRange& band) {
      const IndexRange rows = reader.rows_read_for({mask.origin.row + band.first, band.count});
      const Shape shape = with_rows(contents.shape, rows.count);
      const Buffer pixels = brief.buffer(mask.source.path, shape.elements() * size_of(contents.type));
      brief.on_device([&](const Device& device) {
        reader.read(0, rows, pixels.all());
        auto* const flags = reinterpret_cast<std::uint8_t*>(pixels.data());
        with_type(contents.type, [&, count = shape.elements()](auto value) {
          for (std::int64_t index = 0; index < count; ++index) {
            std::memcpy(&value, flags + index * sizeof value, sizeof value);
            flags[index] = value == 0 ? 0 : 1;
          }
        });
        const HostFrames upright = reader.upright(host_view(pixels, ElementType::u8, shape));
        upload(
            device.exec,
            upright.roi(mask.origin.row + band.first - rows.first, mask.origin.col, band.count, frame.cols),
            held.room(band.count));
        held.keep(device.exec, band);
      });
    });
  });
  return held;
}

}  // namespace kopix::job
