#include "io/formats/tiff/imagej.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "common/failure.hpp"
#include "common/parse.hpp"
#include "io/unicode.hpp"

namespace kopix::io {
namespace {

/// ImageJ reads the lines as Java's properties, in which \u00B5 is a micro sign.
std::string unescaped(std::string_view value) {
  const std::u16string units = utf16_of(value);
  std::u16string plain;
  for (std::size_t at = 0; at < units.size(); ++at) {
    const std::string escape = units[at] == '\\' ? utf8_of(std::u16string_view(units).substr(at, 6)) : "";
    std::uint16_t unit = 0;
    const char* const end = escape.data() + escape.size();
    if (escape.size() == 6 && escape[1] == 'u' && std::from_chars(&escape[2], end, unit, 16).ptr == end) {
      plain += static_cast<char16_t>(unit);
      at += 5;
    } else {
      plain += units[at];
      if (escape.starts_with("\\\\")) ++at;
    }
  }
  return utf8_of(plain);
}

/// Programs other than ImageJ give this version by custom.
constexpr const char* foreign_version = "1.11a";

std::string escaped(std::string_view value) {
  // Readers look for "images=" and for the end of OME-XML anywhere in the text.
  constexpr std::u16string_view unsafe = u"\\=<>";
  std::string plain;
  for (const char16_t unit : utf16_of(value)) {
    if (unit >= ' ' && unit <= '~' && unsafe.find(unit) == std::string::npos) {
      plain += static_cast<char>(unit);
      continue;
    }
    plain += "\\u";
    for (const int shift : {12, 8, 4, 0}) plain += "0123456789ABCDEF"[unit >> shift & 15];
  }
  return plain;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// The lines of a description. Those that are left after all the taking are unknown.
class Keys {
 public:
  explicit Keys(std::string_view description) {
    for (const std::string_view line : lines_of(description)) {
      const std::size_t equals = std::min(line.find('='), line.size());
      m_values[std::string(trimmed(line.substr(0, equals)))] =
          unescaped(trimmed(line.substr(std::min(equals + 1, line.size()))));
    }
    m_values.erase("");
  }

  std::string take(const std::string& key, const std::string& if_absent = {}) {
    const auto found = m_values.extract(key);
    return found ? found.mapped() : if_absent;
  }

  std::optional<std::int64_t> take_count(const std::string& key) {
    const double count = parse_number(take(key)).value_or(0);
    return count >= 1 && count < 0x1p53 ? std::optional(static_cast<std::int64_t>(count)) : std::nullopt;
  }

  std::string take_unit(const std::string& key, const std::string& if_absent = {}) {
    const std::string unit = take(key, if_absent);
    return unit == "pixel" || unit == "pixels" ? "" : unit;
  }

  std::optional<Spacing> take_spacing(const std::string& key, const std::string& unit) {
    // The spacing is negative if the stack goes down.
    const double size = std::abs(parse_number(take(key)).value_or(0));
    return size > 0 ? std::optional(Spacing{size, unit}) : std::nullopt;
  }

  [[nodiscard]] bool are_left() const { return !m_values.empty(); }

 private:
  std::map<std::string, std::string> m_values;
};

void take_calibration(Keys& keys, ImageJDescription& found) {
  const std::string function = keys.take("cf");
  const std::optional<double> offset = parse_number(keys.take("c0"));
  const bool is_shift = parse_number(keys.take("c1")) == 1 && function == "0";
  const std::string unit = keys.take("vunit");
  found.is_offset = is_shift && offset == -32768;
  // ImageJ's number for no function at all.
  const bool is_none = function.empty() || function == "20" || (is_shift && offset == 0);
  if (!is_none && !found.is_offset) {
    found.says_more = true;
  } else if (unit != "Gray Value" && unit != "gray value") {
    found.value_unit = unit;
  }
}

std::string shortest_text(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

/// ImageJ shows "um" with a micro sign, and tifffile does not undo escapes.
std::string spelled(const std::string& unit) {
  if (unit == "\u00b5m" || unit == "\u03bcm") return "um";
  if (unit == "\u00c5" || unit == "\u212b") return "angstrom";
  return unit == "s" ? "sec" : unit;
}

}  // namespace

StackAxes ImageJDescription::axes() const {
  StackAxes axes;
  for (const char letter : order) {
    axes.insert(axes.begin(), letter == 'c'   ? StackAxis{'C', channels}
                              : letter == 'z' ? StackAxis{'Z', slices}
                                              : StackAxis{'T', times});
  }
  return axes;
}

std::optional<ImageJDescription> parse_imagej(std::string_view description) {
  if (!description.starts_with("ImageJ=") && !description.starts_with("SCIFIO=")) return std::nullopt;
  Keys keys(description);
  ImageJDescription found{.images = keys.take_count("images"),
                          .channels = keys.take_count("channels").value_or(1),
                          .slices = keys.take_count("slices").value_or(1),
                          .times = keys.take_count("frames").value_or(1),
                          .col_unit = keys.take_unit("unit")};
  std::string order = keys.take("order");
  for (char& letter : order) letter |= 'a' - 'A';
  if (std::ranges::is_permutation(order, found.order)) found.order = order;
  found.row_unit = keys.take_unit("yunit", found.col_unit);
  const std::string slice_unit = keys.take_unit("zunit", found.col_unit);
  found.slice_spacing = keys.take_spacing("spacing", slice_unit);
  const std::string time_unit = keys.take("tunit", "sec");
  found.interval = keys.take_spacing("finterval", time_unit == "sec" ? "s" : time_unit);
  // ImageJ itself leaves out a spacing of 1. Slices with an interval, and no time axis, are a film.
  if (!found.slice_spacing && found.slices > 1 && !slice_unit.empty() &&
      (found.times > 1 || !found.interval) && keys.take("ImageJ", foreign_version) != foreign_version) {
    found.slice_spacing = Spacing{1, slice_unit};
  }
  take_calibration(keys, found);
  for (const char* key : {"mode", "loop", "fps", "min", "max"}) {
    if (std::string value = keys.take(key); !value.empty()) found.display[key] = std::move(value);
  }
  for (const char* key : {"ImageJ", "SCIFIO", "hyperstack"}) keys.take(key);
  found.says_more |= keys.are_left();
  return found;
}

std::string to_text(const ImageJDescription& description) {
  std::string lines = text("ImageJ=", foreign_version, '\n');
  const auto add = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) lines += text(key, '=', escaped(value), '\n');
  };
  const auto add_count = [&](std::string_view key, std::int64_t count) {
    if (count > 1) add(key, std::to_string(count));
  };
  add_count("images", description.images.value_or(1));
  add_count("channels", description.channels);
  add_count("slices", description.slices);
  add_count("frames", description.times);
  if (description.channels > 1 || (description.slices > 1 && description.times > 1))
    add("hyperstack", "true");
  const std::string unit = spelled(description.col_unit);
  add("unit", unit);
  if (spelled(description.row_unit) != unit) add("yunit", spelled(description.row_unit));
  if (const std::optional<Spacing>& spacing = description.slice_spacing) {
    add("spacing", shortest_text(spacing->size));
    if (spelled(spacing->unit) != unit)
      add("zunit", spacing->unit.empty() ? "pixel" : spelled(spacing->unit));
  }
  if (const std::optional<Spacing>& interval = description.interval) {
    add("finterval", shortest_text(interval->size));
    if (spelled(interval->unit) != "sec") add("tunit", interval->unit);
  }
  add("vunit", description.value_unit);
  for (const auto& [key, value] : description.display) add(key, value);
  return lines;
}

ImageJLabels parse_labels(const ImageJBlocks& blocks, std::int64_t channels) {
  // The header is a magic number, then a type and a count of blocks for each kind of item.
  const std::string_view bytes = blocks.bytes;
  if (bytes.empty()) return {};
  ImageJLabels unknown{.channel_names = {}, .says_more = true};
  std::vector<std::string_view> pieces;
  std::size_t end = 0;
  for (const std::int64_t length : blocks.lengths) {
    if (length < 0 || std::cmp_greater(length, bytes.size() - end)) return unknown;
    pieces.push_back(bytes.substr(end, length));
    end += length;
  }
  if (pieces.empty() || !(pieces[0].starts_with("IJIJ") || pieces[0].starts_with("JIJI"))) return unknown;
  const auto number_at = [big_endian = bytes[0] == 'I'](std::string_view piece, std::size_t at, int size) {
    std::uint32_t value = 0;
    for (int byte = 0; byte < size; ++byte)
      value = value << 8 | static_cast<unsigned char>(piece[at + (big_endian ? byte : size - 1 - byte)]);
    return value;
  };
  constexpr std::uint32_t labels_type = 0x6c61626c;
  std::size_t first = 1;
  for (std::size_t at = 4; at + 8 <= pieces[0].size(); at += 8) {
    const std::size_t count = number_at(pieces[0], at + 4, 4);
    if (count > pieces.size() - first) break;
    if (number_at(pieces[0], at, 4) != labels_type) {
      first += count;
      continue;
    }
    if (count == 0 || count % channels != 0) break;
    for (std::size_t plane = channels; plane < count; ++plane) {
      if (pieces[first + plane] != pieces[first + plane - channels]) return unknown;
    }
    ImageJLabels labels{.channel_names = {}, .says_more = count + 1 < pieces.size()};
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      std::u16string name;
      for (std::size_t unit = 0; unit + 2 <= pieces[first + channel].size(); unit += 2)
        name += static_cast<char16_t>(number_at(pieces[first + channel], unit, 2));
      labels.channel_names.push_back(utf8_of(name));
    }
    return labels;
  }
  return unknown;
}

ImageJBlocks labels_for(const std::vector<std::string>& channel_names, std::int64_t frames) {
  ImageJBlocks frame;
  for (const std::string& name : channel_names) {
    const std::u16string units = utf16_of(name);
    for (const char16_t unit : units) frame.bytes += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
    frame.lengths.push_back(2 * std::ssize(units));
  }
  // ImageJ shows labels only if every plane has one. Where those would take much memory, one frame has them.
  constexpr std::int64_t most_bytes = 1 << 20;
  if (frames > most_bytes / (std::ssize(frame.bytes) + 4 * std::ssize(frame.lengths))) frames = 1;
  ImageJBlocks blocks{.bytes = "JIJIlbal", .lengths = {12}};
  for (const int shift : {0, 8, 16, 24})
    blocks.bytes += static_cast<char>(frames * std::ssize(channel_names) >> shift);
  for (std::int64_t done = 0; done < frames; ++done) {
    blocks.bytes += frame.bytes;
    blocks.lengths.insert(blocks.lengths.end(), frame.lengths.begin(), frame.lengths.end());
  }
  return blocks;
}

}  // namespace kopix::io
