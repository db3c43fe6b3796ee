#include "io/formats/fits/layout.hpp"

#include <algorithm>

#include "common/failure.hpp"

namespace kopix::io::fits {
namespace {

/// The FITS number of the only axis with this role, or 0.
int axis_of(std::string_view roles, char role) {
  return std::ranges::count(roles, role) == 1 ? static_cast<int>(roles.find(role)) + 1 : 0;
}

}  // namespace

bool names_channels(std::string_view type) {
  return type == channel_axis || type == colour_axis;
}

bool is_unnamed(std::string_view type) {
  // IRAF and others fill in the card for axes that they know nothing of.
  return type.empty() || type == "LINEAR" || type.starts_with("PIXEL") || type.starts_with("COLO");
}

InputLayout::InputLayout(const Extents& stored, const Cards& cards, const ReadOptions& options)
    : extents(stored), rank(std::max<std::size_t>(stored.size(), 2)) {
  if (extents.size() == 1) extents.insert(extents.begin(), 1);
  for (std::size_t axis = rank; axis > 0; --axis) numbers.push_back(static_cast<int>(axis));
  const auto leave_out = [&](std::size_t index) {
    extents.erase(extents.begin() + static_cast<std::ptrdiff_t>(index));
    numbers.erase(numbers.begin() + static_cast<std::ptrdiff_t>(index));
  };
  // Radio cubes have further axes of length 1.
  const bool is_told = !options.axes.empty() && !options.like;
  const std::size_t wanted = is_told ? options.axes.size() : names_channels(cards.word("CTYPE3")) ? 4 : 3;
  while (extents.size() > wanted && extents.front() == 1) leave_out(0);
  for (std::size_t index = extents.size() - 2; index-- > 0;) {
    if (extents.size() > (is_told ? wanted : 4) && extents[index] == 1) leave_out(index);
  }
  if (extents.size() != 3 && extents.size() != 4) return;
  const std::string third = cards.word(text("CTYPE", numbers[numbers.size() - 3]));
  own.are_stated = !is_unnamed(third);
  if (extents.size() == 3) {
    own.letters = names_channels(third) ? "chw" : "nhw";
    has_unnamed_planes = extents[0] == 3 && !own.are_stated && options.axes.empty();
  } else {
    // Frequencies or polarisations pass for channels only because frames have the other axis.
    own.letters = is_told && options.axes == "nnhw" && !names_channels(third) ? "nnhw" : "nchw";
  }
}

std::string InputLayout::roles(std::string_view letters) const {
  std::string all(rank, '1');
  for (std::size_t index = 0; index < numbers.size(); ++index) all[numbers[index] - 1] = letters[index];
  return all;
}

OutputLayout::OutputLayout(const Header& input, int described, const Contents& result) {
  const Shape& shape = result.shape;
  const Changes& changes = result.changes;
  const std::string& roles = input.roles;
  const int channels = axis_of(roles, 'c');
  const int frames = axis_of(roles, 'n');
  const bool is_stack = shape.frames > 1 || result.has_frame_axis;
  // A matrix may describe the drift that an alignment has taken out.
  const bool has_lost_drift =
      changes.reference && std::ranges::any_of(input.cards, [&](const Card& card) {
        return card.is(text("@(PC|CD)[12]_", frames, "?([A-Z])")) && card.number() != 0;
      });
  const bool frames_follow = changes.frames && changes.joining == Joining::none && !has_lost_drift;
  const OutputAxis of_channels{'c', shape.channels, channels, changes.channels};
  const OutputAxis of_frames{'n', shape.frames, frames_follow ? frames : 0, changes.frames.value_or(Stride{}),
                             changes.bins.centre()};

  axes = {{'w', shape.cols, axis_of(roles, 'w')}, {'h', shape.rows, axis_of(roles, 'h')}};
  // A channel that was picked from several is a plain image, unless the axis gives it a frequency or the
  // like.
  const std::string type = input.cards.word(text("CTYPE", channels));
  const bool has_channels =
      shape.channels > 1 ||
      (channels > 0 && (input.shape.channels == 1 || (!is_unnamed(type) && !names_channels(type))));
  if (has_channels && channels == 0) axes.push_back(of_channels);
  for (int axis = 1; axis <= std::ssize(roles); ++axis) {
    if (axis == channels && has_channels) axes.push_back(of_channels);
    if (axis == frames && (is_stack || frames_follow)) axes.push_back(of_frames);
    if (roles[axis - 1] == '1') axes.push_back({.source = axis});
  }
  if (is_stack && frames == 0) axes.push_back(of_frames);
  rank = static_cast<int>(axes.size());
  const bool is_reduced = frames > 0 ? !is_stack : shape.channels < input.shape.channels && !is_stack;
  while (is_reduced && rank > 2 && axes[rank - 1].length == 1) --rank;
  for (int axis = static_cast<int>(roles.size()) + 1; axis <= described; ++axis)
    axes.push_back({.source = axis});
}

}  // namespace kopix::io::fits
