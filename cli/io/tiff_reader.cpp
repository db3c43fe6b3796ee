#include <optional>
#include <string_view>
#include <vector>

#include "failure.hpp"
#include "io/formats.hpp"
#include "io/input_file.hpp"
#include "io/tiff_handle.hpp"
#include "io/tiff_page.hpp"
#include "parse.hpp"

namespace kopix::cli {
namespace {

/// The frame count in the description that ImageJ gives the first page.
std::optional<std::int64_t> imagej_frames(std::string_view description) {
  constexpr std::string_view key = "\nimages=";
  const std::size_t position = description.find(key);
  if (!description.starts_with("ImageJ=") || position == std::string_view::npos) return std::nullopt;
  description.remove_prefix(position + key.size());
  return parse_integer(description.substr(0, description.find_first_of("\r\n")));
}

class TiffReader final : public Reader {
 public:
  explicit TiffReader(const Path& path) : m_file(path), m_tiff(nullptr, TIFFClose) {
    collect_tiff_complaints();
    // Unmapped, so that a file that shrinks gives an error and no signal.
    m_tiff.reset(TIFFOpen(path.c_str(), "rm"));
    require(m_tiff != nullptr);
    const std::string description = tiff_tag<const char*>(m_tiff.get(), TIFFTAG_IMAGEDESCRIPTION, "");
    list_pages();
    if (description.find(R"("truncated": true)") != std::string::npos && m_pages.size() == 1) {
      fail(path, "tifffile's truncated stacks are not supported; save it with one page per frame");
    }
    if (const auto claimed = imagej_frames(description); claimed && *claimed > std::ssize(m_pages)) {
      use_frames_behind_first_page(*claimed);
    }
    m_contents.has_frame_axis = m_contents.shape.frames > 1;
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t frame_bytes = m_contents.frame_bytes();
    const std::int64_t count = std::ssize(frames) / frame_bytes;
    if (m_run) {
      const std::int64_t stored_frame = m_contents.frame_elements() * m_run->sample.size;
      m_file.read(m_run->offset + first * stored_frame, frames.first(count * stored_frame));
      decode_in_place(m_file.path(), m_run->sample, frames);
      return;
    }
    for (std::int64_t frame = 0; frame < count; ++frame) {
      const TiffPage page = page_of(first + frame);
      if (page.contents().frame_bytes() != frame_bytes)
        fail(m_file.path(), "changed while it was being read");
      page.read(frames.subspan(frame * frame_bytes, frame_bytes));
    }
  }

 private:
  /// Frames that follow one another in the file, with no pages of their own.
  struct Run {
    std::int64_t offset;
    SampleType sample;
  };

  void require(bool succeeded) const {
    const std::string complaint = take_tiff_complaint();
    if (!succeeded || complaint.starts_with("IO error")) {
      fail(m_file.path(), "cut off or damaged: cannot read the header of page ", m_pages.size() + 1,
           complaint.empty() ? "" : ": ", complaint);
    }
  }

  /// libtiff takes a link to the next page that is cut off for the end of the stack.
  void require_whole_directory() const {
    const bool big = TIFFIsBigTIFF(m_tiff.get()) != 0;
    const int count_size = big ? 8 : 2;
    const std::uint64_t offset = TIFFCurrentDirOffset(m_tiff.get());
    const std::uint64_t entries = m_file.read_unsigned(static_cast<std::int64_t>(offset), count_size,
                                                       TIFFIsBigEndian(m_tiff.get()) != 0);
    m_file.require(offset, count_size + (big ? 20 * entries + 8 : 12 * entries + 4));
  }

  void list_pages() {
    for (;;) {
      require_whole_directory();
      const bool is_preview =
          (tiff_tag<std::uint32_t>(m_tiff.get(), TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE) != 0;
      if (!is_preview) add_page();
      if (TIFFLastDirectory(m_tiff.get()) != 0) break;
      require(TIFFReadDirectory(m_tiff.get()) != 0);
    }
    if (m_pages.empty()) fail(m_file.path(), "all its pages are marked as previews of another image");
    m_contents.shape.frames = std::ssize(m_pages);
  }

  void add_page() {
    const Contents page = TiffPage(m_tiff.get(), m_file).contents();
    if (m_pages.empty()) m_contents = page;
    if (page.shape != m_contents.shape || page.type != m_contents.type) {
      fail(m_file.path(), "its pages differ in size or type, so they form no stack: page 1 is ",
           frame_size(m_contents.shape), " of ", m_contents.type, ", page ", m_pages.size() + 1, " is ",
           frame_size(page.shape), " of ", page.type);
    }
    m_pages.push_back(TIFFCurrentDirOffset(m_tiff.get()));
  }

  /// Past 4 GiB ImageJ writes one page header, and the other frames straight after that page's pixels.
  void use_frames_behind_first_page(std::int64_t frames) {
    const TiffPage page = page_of(0);
    if (m_pages.size() > 1 || !page.is_plain()) {
      fail(m_file.path(), "its ImageJ description claims ", frames, " frames, but it has ", m_pages.size(),
           " readable pages");
    }
    const std::uint64_t offset = TIFFGetStrileOffset(m_tiff.get(), 0);
    SampleType sample = page.sample();
    sample.big_endian = TIFFIsBigEndian(m_tiff.get()) != 0;
    m_file.require(
        offset, checked_bytes(m_file.path(), std::array{frames, m_contents.frame_elements()}, sample.size));
    m_run = Run{.offset = static_cast<std::int64_t>(offset), .sample = sample};
    m_contents.shape.frames = frames;
  }

  [[nodiscard]] TiffPage page_of(std::int64_t frame) const {
    require(TIFFSetSubDirectory(m_tiff.get(), m_pages[frame]) != 0);
    return {m_tiff.get(), m_file};
  }

  InputFile m_file;
  TiffHandle m_tiff;
  Contents m_contents;
  std::vector<std::uint64_t> m_pages;
  std::optional<Run> m_run;
};

}  // namespace

std::unique_ptr<Reader> read_tiff(const Path& path, const ReadOptions& /*options*/) {
  return std::make_unique<TiffReader>(path);
}

}  // namespace kopix::cli
