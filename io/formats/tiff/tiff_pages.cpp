#include "io/formats/tiff/tiff_pages.hpp"

#include <algorithm>
#include <map>

#include "common/failure.hpp"
#include "io/formats/tiff/tiff_directory.hpp"

namespace kopix::io {

OpenTiff::OpenTiff(const Path& path, Palettes palettes) : m_file(path), m_tiff(m_file), m_palettes(palettes) {
  require_header(m_tiff.get() != nullptr, 1);
}

TiffPage OpenTiff::page_at(std::uint64_t offset) const {
  require_header(m_tiff.restart_at(offset), 0);
  return {m_tiff, m_file, m_palettes};
}

void OpenTiff::require_header(bool succeeded, std::size_t page) const {
  const std::string complaint = m_tiff.take_complaint();
  if (succeeded && !complaint.starts_with("IO error")) return;
  fail(m_file.path(), "cut off or damaged: cannot read the header of ",
       page == 0 ? "a page" : text("page ", page), complaint.empty() ? "" : ": ", complaint);
}

TiffPages::TiffPages(const OpenTiff& tiff) : m_path(tiff.file().path()) {
  // libtiff finds a loop among the pages that it remembers.
  constexpr std::int64_t most_remembered = 4096;
  const auto key_of = [](const PageKind& kind) {
    const std::optional<Alpha>& alpha = kind.contents.alpha;
    return std::tuple(kind.likeness(), kind.colours, kind.is_planar, kind.resolution,
                      alpha ? std::tuple(alpha->channel, alpha->opaque, alpha->is_premultiplied)
                            : std::tuple(std::int64_t{-1}, 0.0, false));
  };
  std::map<decltype(key_of({})), std::uint32_t> numbers;
  for (;;) {
    TIFF* const handle = tiff.handle().get();
    m_offsets.push_back(TIFFCurrentDirOffset(handle));
    // This throws if the directory is cut off.
    (void)TiffDirectory(tiff.file(), m_offsets.back());
    const PageKind kind = kind_of_current_page(tiff);
    const auto [known, is_new] = numbers.try_emplace(key_of(kind), m_kinds.size());
    if (is_new) m_kinds.push_back(kind);
    m_kinds[known->second].contents.allow_for(kind.contents);
    m_kind_of.push_back(known->second);
    if (TIFFLastDirectory(handle) != 0) break;
    if (count() == most_tiff_pages)
      fail(m_path, "it has more than ", most_tiff_pages, " pages, or they form a loop");
    tiff.require_header(TIFFReadDirectory(handle) != 0, m_offsets.size() + 1);
    if (count() % most_remembered == 0)
      tiff.require_header(tiff.handle().restart_at(TIFFCurrentDirOffset(handle)), m_offsets.size() + 1);
  }
}

PageKind TiffPages::kind_of_current_page(const OpenTiff& tiff) {
  TIFF* const handle = tiff.handle().get();
  // Some programs state the orientation on the first page alone.
  const int before = m_kind_of.empty() ? ORIENTATION_TOPLEFT : m_kinds[m_kind_of.back()].orientation;
  PageKind kind{.orientation = tiff_tag<std::uint16_t>(handle, TIFFTAG_ORIENTATION, before)};
  kind.is_preview = (tiff_tag<std::uint32_t>(handle, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE) != 0;
  // Previews are read only in a file that has nothing else.
  if (kind.is_preview && !std::ranges::all_of(m_kinds, &PageKind::is_preview)) return kind;
  try {
    const TiffPage page(tiff.handle(), tiff.file(), tiff.palettes());
    kind.contents = page.contents();
    kind.colours = page.colours();
    kind.is_planar = page.is_planar();
    for (const int axis : {0, 1}) {
      const auto stated = tiff_tag<float>(handle, TIFFTAG_XRESOLUTION + axis, 1);
      if (stated > 0) kind.resolution[axis] = stated;
    }
    const std::uint64_t start = TIFFGetStrileOffset(handle, 0);
    const std::int64_t frame_bytes = kind.contents.frame_elements() * page.sample().size;
    const std::int64_t to_end = tiff.file().size() - static_cast<std::int64_t>(start);
    // What follows a tiny frame could be a multiple of its size by chance.
    constexpr std::int64_t telling_bytes = 1024;
    m_ends_in_frames = page.is_plain() && m_offsets.back() < start && frame_bytes >= telling_bytes &&
                       to_end > frame_bytes && to_end % frame_bytes == 0;
  } catch (const Failure& refusal) {
    // The file's other series can still be read.
    kind.refusal = refusal.what();
  }
  return kind;
}

}  // namespace kopix::io
