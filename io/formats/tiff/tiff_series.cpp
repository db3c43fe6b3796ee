#include "io/formats/tiff/tiff_series.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "common/failure.hpp"
#include "io/formats/tiff/shaped.hpp"
#include "io/formats/tiff/tiff_directory.hpp"

namespace kopix::io {
namespace {

/// Frames that no page header points to would be dropped without a word.
std::string missing_pages(std::string_view sign, const TiffPages& pages) {
  return text("its ", sign, " shows more frames than its ", pages.count(),
              " page headers; it is cut off, was not closed, or was saved without a header per frame");
}

/// Makes one series of each kind of the pages that are in none yet.
void add_series_by_size(TiffLayout& layout, bool with_previews) {
  const TiffPages& pages = layout.files.front();
  std::vector<bool> is_taken(pages.count());
  for (const TiffSeries& series : layout.series) {
    for (const PlaneMap::Run& run : series.planes.runs()) {
      if (run.start.file == 0)
        std::fill_n(is_taken.begin() + run.start.page, run.count * series.copies, true);
    }
  }
  std::map<decltype(PageKind().likeness()), std::size_t> numbers;
  for (std::int64_t page = 0; page < pages.count(); ++page) {
    if (is_taken[page] || (pages.kind(page).is_preview && !with_previews)) continue;
    const auto [known, is_new] = numbers.try_emplace(pages.kind(page).likeness(), layout.series.size());
    if (is_new) layout.series.emplace_back();
    layout.series[known->second].planes.append({0, page}, 1);
  }
}

/// ImageJ, above 4 GiB, and MetaMorph store a stack in one run with a single page header.
void extend_to(std::int64_t claimed, const OpenTiff& tiff, const TiffPages& pages, TiffSeries& series) {
  const std::int64_t found = series.planes.planes();
  if (claimed <= found) return;
  const PagePlace start = series.planes.place_of(0, 0);
  const TiffPage page = tiff.page_at(pages.offset(start.page));
  if (found > 1 || !page.contents().has_plain_rows) {
    fail_for_description(pages.path(), text("its ImageJ or MetaMorph tags claim ", claimed,
                                            " frames, but it has ", found, " readable pages"));
  }
  const std::int64_t bytes =
      checked_bytes(pages.path(), std::array{claimed, page.contents().frame_elements()}, page.sample().size);
  if (bytes > tiff.file().size() - page.run().offset) {
    fail_for_description(pages.path(), text("it is cut off, or its ImageJ or MetaMorph tags wrongly claim ",
                                            claimed, " frames"));
  }
  series.planes.append({0, start.page + 1}, claimed - 1);
  series.has_one_header = true;
}

void apply_imagej(ImageJDescription imagej, const OpenTiff& tiff, TiffLayout& layout) {
  const TiffPages& pages = layout.files.front();
  TiffSeries& series = layout.series.front();
  const std::int64_t samples = layout.first_kind_of(series.planes).contents.shape.channels;
  extend_to(imagej.images.value_or(1), tiff, pages, series);
  const std::int64_t planes = series.planes.planes();
  // Some programs count the samples of a page as the channels.
  if (imagej.channels == samples && count_of({{'T', imagej.times}, {'Z', imagej.slices}}) == planes)
    imagej.channels = 1;
  const std::int64_t claimed = count_of(imagej.axes());
  if (claimed == planes) {
    series.planes.set_axes(imagej.axes());
  } else if (planes > 1 && imagej.channels > 1 && planes % imagej.channels == 0 && imagej.order[0] == 'c') {
    series.planes.set_axes({{'I', planes / imagej.channels}, {'C', imagej.channels}});
  } else if (planes > 1 && imagej.channels > 1) {
    fail_for_description(pages.path(), text("its ImageJ description has ", imagej.channels, " channels in ",
                                            claimed, " planes, but it holds ", planes));
  }
  series.imagej = std::make_shared<const ImageJDescription>(std::move(imagej));
}

/// The series of a tifffile array that starts at a page. Nothing if the description does not fit the page, as
/// when a program copies it to an image of another size.
std::optional<TiffSeries> shaped_series(ShapedDescription shaped, const TiffPages& pages,
                                        std::int64_t first) {
  const PageKind& kind = pages.kind(first);
  const Shape& shape = kind.contents.shape;
  StackAxes in_page{{'Y', shape.rows}, {'X', shape.cols}};
  in_page.insert(kind.is_planar ? in_page.begin() : in_page.end(), {'S', shape.channels});
  std::erase_if(in_page, [](const StackAxis& axis) { return axis.extent == 1; });
  if (count_of(shaped.axes) / count_of(in_page) > pages.count() - first)
    fail_for_description(pages.path(), missing_pages("description", pages));
  TiffSeries series{.planes = {}, .name = std::move(shaped.name)};
  StackAxes& outer = shaped.axes;
  std::string letters;
  for (; !in_page.empty(); in_page.pop_back(), outer.pop_back()) {
    if (outer.empty() || outer.back().extent != in_page.back().extent) return std::nullopt;
    const char letter = outer.back().letter;
    if (in_page.back().letter == 'S') {
      // Unless told otherwise, tifffile takes a first axis of 3 or 4 for planes of colour.
      series.samples = letter == 'Q' && !kind.is_planar ? 'S' : letter;
    } else {
      letters.insert(letters.begin(), letter);
    }
  }
  // It saves (rows, columns, channels) as a page for each row, unless the channels pass for colours.
  const bool has_rows = !outer.empty() && outer.back().letter == 'Y' && shape.channels == 1 &&
                        (letters == "XC" || letters == "XS");
  const auto is_of_frame = [&](const StackAxis& axis) {
    return axis.letter == 'Y' || axis.letter == 'X' || (has_rows && axis.is_channels());
  };
  if (std::ranges::count_if(outer, is_of_frame) > (has_rows ? 1 : 0) || series.samples == 'Y' ||
      series.samples == 'X' || (!has_rows && letters.find_first_of("CS") != std::string::npos)) {
    fail_for_description(pages.path(),
                         "by its description, its pages are not the rows and columns of its images");
  }
  series.planes.append({0, first}, count_of(outer));
  series.planes.set_axes(outer);
  return series;
}

void add_shaped_series(const InputFile& file, TiffLayout& layout) {
  const TiffPages& pages = layout.files.front();
  for (std::int64_t page = 0; page < pages.count();) {
    if (pages.kind(page).is_preview || !pages.kind(page).refusal.empty()) {
      ++page;
      continue;
    }
    const auto shaped = description_of(TiffDirectory(file, pages.offset(page)), parse_shaped);
    std::optional<TiffSeries> series = shaped ? shaped_series(*shaped, pages, page) : std::nullopt;
    if (!series || !layout.kind_of(series->planes)) return;
    const std::int64_t count = series->planes.planes();
    // A program that appends frame by frame leaves a series for each.
    if (TiffSeries* const last = layout.series.empty() ? nullptr : &layout.series.back();
        last != nullptr && last->planes.axes() == series->planes.axes() && last->samples == series->samples &&
        last->name == series->name && last->planes.place_of(0, 0).page + last->copies * count == page &&
        &pages.kind(page - count) == &pages.kind(page)) {
      ++last->copies;
    } else {
      layout.series.push_back(std::move(*series));
    }
    page += count;
  }
}

/// SerialEM may save two pixels in each byte, and then states half the width.
void require_one_pixel_per_sample(const Path& path, const TiffDirectory& first) {
  const auto says_packed = [](const std::string& description) {
    if (!description.starts_with("SerialEMCCD") || description.find("4 bits packed") == std::string::npos)
      return false;
    // A program that unpacks the pixels keeps that title, and adds a line that starts with its name and a
    // colon.
    for (auto end = description.find('\n'); end != std::string::npos; end = description.find('\n', end + 1)) {
      if (description.find(':', end) < description.find_first_of(" \n", end + 1)) return false;
    }
    return true;
  };
  if (first.number(TIFFTAG_BITSPERSAMPLE, 1) == 8 &&
      std::ranges::any_of(first.texts(TIFFTAG_IMAGEDESCRIPTION), says_packed)) {
    fail_for_description(
        path, "SerialEM has packed two 4-bit pixels into each byte; IMOD's clip unpack parts them");
  }
}

}  // namespace

const PageKind& TiffLayout::first_kind_of(const PlaneMap& planes) const {
  const PagePlace start = planes.runs().front().start;
  return files[start.file].kind(start.page);
}

std::optional<PageKind> TiffLayout::kind_of(const PlaneMap& planes) const {
  const PageKind* latest = &first_kind_of(planes);
  PageKind all = *latest;
  for (const PlaneMap::Run& run : planes.runs()) {
    const TiffPages& pages = files[run.start.file];
    for (std::int64_t page = run.start.page; page < run.start.page + run.count; ++page) {
      if (&pages.kind(page) == std::exchange(latest, &pages.kind(page))) continue;
      if (latest->likeness() != all.likeness()) return std::nullopt;
      all.contents.allow_for(latest->contents);
      all.has_one_resolution &=
          latest->resolution == all.resolution || latest->resolution == PageKind().resolution;
    }
  }
  return all;
}

Palettes palettes_of(const Path& path) {
  const InputFile file(path);
  const TiffDirectory first(file);
  const bool is_measured =
      description_of(first, parse_imagej) ||
      description_of(first, [](std::string_view xml) { return parse_ome(xml.substr(0, ome_opening_bytes)); });
  return is_measured ? Palettes::display_tables : Palettes::pictures;
}

TiffLayout layout_of(const OpenTiff& tiff, bool heeds_description) {
  const Path& path = tiff.file().path();
  const TiffDirectory first(tiff.file());
  TiffLayout layout;
  layout.files.emplace_back(tiff);
  std::optional<ImageJDescription> imagej;
  if (heeds_description) {
    require_one_pixel_per_sample(path, first);
    if (auto ome = description_of(first, parse_ome)) add_ome_series(std::move(*ome), layout);
    if (layout.series.empty()) imagej = description_of(first, parse_imagej);
    if (layout.series.empty() && !imagej) add_shaped_series(tiff.file(), layout);
  }
  const bool is_described = !layout.series.empty();
  add_series_by_size(layout, false);
  if (layout.series.empty() && !heeds_description) add_series_by_size(layout, true);
  if (layout.series.empty())
    fail_for_description(path, "all its pages are marked as previews of another image");
  const TiffPages& pages = layout.files.front();
  TiffSeries& front = layout.series.front();
  // A damaged page is the likelier cause of a stack that seems too short.
  for (const TiffSeries& series : layout.series) {
    const std::string& refusal = layout.first_kind_of(series.planes).refusal;
    if (imagej && !refusal.empty()) throw Failure(refusal);
  }
  if (!is_described && layout.first_kind_of(front.planes).refusal.empty()) {
    // MetaMorph's tag has one entry per frame.
    const auto frames =
        static_cast<std::int64_t>(std::min<std::uint64_t>(first.count(metamorph_planes_tag), INT64_MAX));
    extend_to(frames, tiff, pages, front);
    // Frames without headers count as pages, or they would be dropped.
    if (const auto notes = description_of(first, parse_imagej);
        notes && !heeds_description && pages.count() == 1 && pages.kind(0).contents.has_plain_rows &&
        // A slice that was saved alone may still have its stack's description.
        tiff.file().size() / 2 >=
            pages.kind(0).contents.frame_elements() * tiff.page_at(pages.offset(0)).sample().size) {
      extend_to(notes->images.value_or(1), tiff, pages, front);
    }
    if (imagej) apply_imagej(std::move(*imagej), tiff, layout);
  }
  if (!front.has_one_header && pages.ends_in_frames()) fail(path, missing_pages("size", pages));
  return layout;
}

void fail_for_description(const Path& path, const std::string& why) {
  fail(path, why, "; to take its pages as frames all the same, name it ", path.filename().string(), ':',
       pages_part);
}

}  // namespace kopix::io
