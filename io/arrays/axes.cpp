#include "io/arrays/axes.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <string_view>

#include "common/buffer.hpp"
#include "common/failure.hpp"

namespace kopix::io {
namespace {

/// The entry of `values` for the axis with this letter.
std::int64_t along(char letter, std::string_view axes, const Extents& values, std::int64_t if_absent) {
  const std::size_t axis = axes.find(letter);
  return axis == std::string_view::npos ? if_absent : values[axis];
}

Shape shape_of(std::string_view axes, const Extents& extents) {
  return {.frames = along('n', axes, extents, 1) * (axes.starts_with("nn") ? extents[1] : 1),
          .rows = along('h', axes, extents, 1),
          .cols = along('w', axes, extents, 1),
          .channels = along('c', axes, extents, 1)};
}

Strides strides_of(std::string_view axes, const Extents& extents, bool fortran_order) {
  const std::size_t rank = extents.size();
  Extents strides(rank);
  std::int64_t stride = 1;
  for (std::size_t step = 0; step < rank; ++step) {
    const std::size_t axis = fortran_order ? step : rank - 1 - step;
    if (axes[axis] == 'n') continue;
    strides[axis] = stride;
    stride *= extents[axis];
  }
  return {.frame = stride,
          .row = along('h', axes, strides, 0),
          .col = along('w', axes, strides, 0),
          .channel = along('c', axes, strides, 1)};
}

/// The reading of a dark's or flat's axes that is most like the input; the input's own order wins a tie.
std::string axes_like(const Shape& input, const std::string& input_axes, const Extents& extents) {
  const bool channels_first = input_axes.ends_with("chw");
  std::string best;
  int best_score = -1;
  for (const std::string_view axes : {"hw", "nhw", "hwc", "chw", "nhwc", "nchw", "nnhw"}) {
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

constexpr std::int64_t most_colour_channels = 4;

std::string letters_for(const Path& path, const Extents& extents, const ReadOptions& options,
                        const OwnAxes& own) {
  const std::size_t rank = extents.size();
  if (rank < 2 || rank > 4) fail(path, "the array has rank ", rank, "; an image has 2, 3 or 4 axes");
  if (own.are_stated) {
    require_axes_agree(path, options, own.letters);
    return std::string(own.letters);
  }
  if (options.like) return axes_like(options.like->shape, options.axes, extents);
  if (!options.axes.empty()) {
    if (options.axes.size() != rank) {
      fail<UsageError>(path, "has ", rank, " axes, but --axes ", options.axes, " names ",
                       options.axes.size());
    }
    return options.axes;
  }
  if (!own.letters.empty()) return std::string(own.letters);
  if (rank == 3 && extents[2] <= most_colour_channels) {
    fail<UsageError>(path, "the shape (", extents[0], ", ", extents[1], ", ", extents[2],
                     ") could be a stack or a colour image; say which with --axes nhw, hwc or chw");
  }
  return std::string("nhwc").substr(rank == 2 ? 1 : 0, rank);
}

}  // namespace

std::int64_t elements_in(const Extents& extents) {
  return std::reduce(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies());
}

std::vector<Box> frames_of(const Extents& extents, int frame_axes, std::int64_t first, std::int64_t count) {
  Box box{.starts = Extents(extents.size()), .counts = extents};
  if (frame_axes == 0) return {box};
  const std::int64_t inner = frame_axes == 2 ? extents[1] : 1;
  std::vector<Box> boxes;
  // The rest of one index of the slower axis, then whole ones, then the start of the last.
  while (count > 0) {
    const bool is_whole = first % inner == 0 && count >= inner;
    const std::int64_t some = is_whole ? count / inner * inner : std::min(count, inner - first % inner);
    box.starts[0] = first / inner;
    box.counts[0] = is_whole ? some / inner : 1;
    if (frame_axes == 2) {
      box.starts[1] = first % inner;
      box.counts[1] = std::min(some, inner);
    }
    boxes.push_back(box);
    first += some;
    count -= some;
  }
  return boxes;
}

void require_axes_agree(const Path& path, const ReadOptions& options, std::string_view stated) {
  const std::string_view given = options.axes;
  if (given.empty() || options.like) return;
  const auto of_frame = [](std::string_view axes) { return axes.substr(axes.find_first_not_of('n')); };
  const bool frames_agree =
      given.starts_with("nn") ? stated.starts_with("nn") : given.starts_with('n') || !stated.starts_with('n');
  if (!frames_agree || of_frame(given) != of_frame(stated))
    fail<UsageError>(path, "states its own axes, ", stated, ", which --axes ", given, " contradicts");
}

Axes::Axes(const Path& path, const Extents& extents, const ReadOptions& options, const OwnAxes& own,
           bool fortran_order) {
  checked_bytes(path, extents, 1);
  m_letters = letters_for(path, extents, options, own);
  m_shape = shape_of(m_letters, extents);
  m_strides = strides_of(m_letters, extents, fortran_order);
  const bool is_guessed = own.letters.empty() && options.axes.empty() && !options.like;
  if (is_guessed && extents.size() == 4 && extents[3] > most_colour_channels) m_doubt = Doubt::all_axes;
}

int Axes::frame_axes() const {
  return static_cast<int>(std::ranges::count(m_letters, 'n'));
}

Contents Axes::contents(const Path& path, SampleType sample) const {
  Contents contents{.shape = m_shape,
                    .type = element_type_for(path, sample),
                    .has_frame_axis = m_letters.starts_with('n'),
                    .has_channel_axis = m_letters.find('c') != std::string::npos,
                    .is_widened = is_widened(sample),
                    .doubt = m_doubt,
                    .has_plain_rows = is_in_order()};
  if (!is_in_order()) contents.reader_bytes = contents.frame_bytes();
  return contents;
}

bool Axes::is_in_order() const {
  return m_strides == dense_strides(m_shape);
}

void Axes::gather(const std::byte* stored, std::int64_t count, std::int64_t size, std::byte* frames) const {
  for (std::int64_t frame = 0; frame < count; ++frame) {
    for (std::int64_t row = 0; row < m_shape.rows; ++row) {
      for (std::int64_t col = 0; col < m_shape.cols; ++col) {
        const std::int64_t pixel = frame * m_strides.frame + row * m_strides.row + col * m_strides.col;
        for (std::int64_t channel = 0; channel < m_shape.channels; ++channel, frames += size) {
          std::memcpy(frames, stored + (pixel + channel * m_strides.channel) * size, size);
        }
      }
    }
  }
}

void Axes::fill(const Path& path, std::int64_t first, std::int64_t count, std::int64_t size,
                std::span<std::byte> frames, const Fetch& fetch) const {
  const std::int64_t frame_bytes = m_strides.frame * size;
  if (is_in_order()) return fetch(first, count, frames.first(count * frame_bytes));
  const std::int64_t at_once = items_per_piece(frame_bytes, count);
  const Buffer stored(path, at_once * frame_bytes);
  for (std::int64_t done = 0; done < count; done += at_once) {
    const std::int64_t some = std::min(at_once, count - done);
    fetch(first + done, some, stored.first(some * frame_bytes));
    gather(stored.data(), some, size, frames.data() + done * frame_bytes);
  }
}

Extents extents_of(const Contents& contents) {
  Extents extents{contents.shape.rows, contents.shape.cols};
  if (contents.has_frame_axis) extents.insert(extents.begin(), contents.shape.frames);
  if (contents.has_channel_axis) extents.push_back(contents.shape.channels);
  return extents;
}

std::string axes_of(const Contents& contents) {
  return text(contents.has_frame_axis ? "n" : "", "hw", contents.has_channel_axis ? "c" : "");
}

}  // namespace kopix::io
