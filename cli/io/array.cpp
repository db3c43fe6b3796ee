#include "io/array.hpp"

#include <cstring>
#include <string>

#include "failure.hpp"
#include "io/buffer.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"

namespace kopix::cli {
namespace {

using Extents = std::vector<std::int64_t>;

/// The entry of `values` for the axis with this letter.
std::int64_t along(char letter, std::string_view axes, const Extents& values, std::int64_t if_absent) {
  const std::size_t axis = axes.find(letter);
  return axis == std::string_view::npos ? if_absent : values[axis];
}

Shape shape_of(std::string_view axes, const Extents& extents) {
  return {.frames = along('n', axes, extents, 1),
          .rows = along('h', axes, extents, 1),
          .cols = along('w', axes, extents, 1),
          .channels = along('c', axes, extents, 1)};
}

Strides strides_of(std::string_view axes, const StoredArray& array) {
  const std::size_t rank = array.extents.size();
  Extents strides(rank);
  std::int64_t stride = 1;
  for (std::size_t step = 0; step < rank; ++step) {
    const std::size_t axis = array.fortran_order ? step : rank - 1 - step;
    strides[axis] = stride;
    stride *= array.extents[axis];
  }
  return {.frame = along('n', axes, strides, stride),
          .row = along('h', axes, strides, 0),
          .col = along('w', axes, strides, 0),
          .channel = along('c', axes, strides, 1)};
}

/// The reading of a dark's or flat's axes that is most like the input; the input's own order wins a tie.
std::string axes_like(const Shape& input, const std::string& input_axes, const Extents& extents) {
  const bool channels_first = input_axes.ends_with("chw");
  std::string best;
  int best_score = -1;
  for (const std::string_view axes : {"hw", "nhw", "hwc", "chw", "nhwc", "nchw"}) {
    if (axes.size() != extents.size()) continue;
    const Shape shape = shape_of(axes, extents);
    const int score = (shape.rows == input.rows && shape.cols == input.cols ? 4 : 0) +
                      (shape.channels == input.channels ? 2 : 0) +
                      (axes.ends_with("chw") == channels_first ? 1 : 0);
    if (score > best_score) {
      best = axes;
      best_score = score;
    }
  }
  return best;
}

std::string axes_of(const Path& path, const Extents& extents, const ReadOptions& options) {
  constexpr std::int64_t most_colour_channels = 4;
  const std::size_t rank = extents.size();
  if (rank < 2 || rank > 4) fail(path, "the array has rank ", rank, "; an image has 2, 3 or 4 axes");
  if (options.like) return axes_like(options.like->shape, options.axes, extents);
  if (!options.axes.empty()) {
    if (options.axes.size() != rank) {
      fail<UsageError>(path, "has ", rank, " axes, but --axes ", options.axes, " names ",
                       options.axes.size());
    }
    return options.axes;
  }
  if (rank == 3 && extents[2] <= most_colour_channels) {
    fail<UsageError>(path, "the shape (", extents[0], ", ", extents[1], ", ", extents[2],
                     ") could be a stack or a colour image; say which with --axes nhw, hwc or chw");
  }
  return std::string("nhwc").substr(rank == 2 ? 1 : 0, rank);
}

class ArrayReader final : public Reader {
 public:
  ArrayReader(const Path& path, const StoredArray& array, const ReadOptions& options)
      : m_file(path), m_array(array) {
    const ElementType type = element_type_for(path, array.sample);
    const std::int64_t bytes = checked_bytes(path, array.extents, array.sample.size);
    m_file.require(array.offset, bytes);
    if (const std::int64_t extra = m_file.size() - array.offset - bytes; extra > 0) {
      fail(path, "holds ", extra, " bytes more than the ", bytes, " that its shape and type account for");
    }
    const std::string axes = axes_of(path, array.extents, options);
    m_contents = {.shape = shape_of(axes, array.extents),
                  .type = type,
                  .has_frame_axis = axes.starts_with('n'),
                  .has_channel_axis = axes.find('c') != std::string::npos,
                  .is_widened = is_widened(array.sample)};
    m_strides = strides_of(axes, array);
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t count = std::ssize(frames) / m_contents.frame_bytes();
    const std::int64_t stored_frame = m_contents.frame_elements() * m_array.sample.size;
    const std::int64_t offset = m_array.offset + first * stored_frame;
    if (m_strides == dense_strides(m_contents.shape)) {
      m_file.read(offset, frames.first(count * stored_frame));
    } else if (m_array.fortran_order) {
      // Each frame is spread over the whole file, so that is read once and kept.
      if (m_whole_array.all().empty()) {
        m_whole_array = Buffer(m_file.path(), m_file.size() - m_array.offset);
        m_file.read(m_array.offset, m_whole_array.all());
      }
      gather(m_whole_array.data() + first * m_strides.frame * m_array.sample.size, count, frames.data());
    } else {
      const Buffer stored(m_file.path(), count * stored_frame);
      m_file.read(offset, stored.all());
      gather(stored.data(), count, frames.data());
    }
    decode_in_place(m_file.path(), m_array.sample, frames);
  }

 private:
  void gather(const std::byte* stored, std::int64_t count, std::byte* next) const {
    const Shape& shape = m_contents.shape;
    const std::int64_t size = m_array.sample.size;
    for (std::int64_t frame = 0; frame < count; ++frame) {
      for (std::int64_t row = 0; row < shape.rows; ++row) {
        for (std::int64_t col = 0; col < shape.cols; ++col) {
          const std::int64_t pixel = frame * m_strides.frame + row * m_strides.row + col * m_strides.col;
          for (std::int64_t channel = 0; channel < shape.channels; ++channel, next += size) {
            std::memcpy(next, stored + (pixel + channel * m_strides.channel) * size, size);
          }
        }
      }
    }
  }

  InputFile m_file;
  StoredArray m_array;
  Contents m_contents;
  Strides m_strides;
  Buffer m_whole_array;
};

class ArrayWriter final : public Writer {
 public:
  ArrayWriter(const Path& path, std::string_view header) : m_file(path) {
    m_file.write(std::as_bytes(std::span(header)));
  }

  void append(std::span<const std::byte> frames) override { m_file.write(frames); }
  void finish() override { m_file.commit(); }

 private:
  OutputFile m_file;
};

}  // namespace

std::unique_ptr<Reader> read_array(const Path& path, const StoredArray& array, const ReadOptions& options) {
  return std::make_unique<ArrayReader>(path, array, options);
}

std::unique_ptr<Writer> write_array(const Path& path, std::string_view header) {
  return std::make_unique<ArrayWriter>(path, header);
}

}  // namespace kopix::cli
