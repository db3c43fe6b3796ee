#include <optional>
#include <vector>

#include "common/failure.hpp"
#include "io/file/input_file.hpp"
#include "io/formats.hpp"
#include "io/formats/tiff/tiff_claims.hpp"
#include "io/formats/tiff/tiff_handle.hpp"
#include "io/formats/tiff/tiff_page.hpp"

namespace kopix::io {
namespace {

class TiffReader final : public Reader {
 public:
  explicit TiffReader(const Path& path) : m_file(path), m_tiff(path) {
    require(m_tiff.get() != nullptr);
    const std::int64_t frames = claimed_frames(m_tiff.get()).value_or(0);
    list_pages();
    if (frames > std::ssize(m_pages)) {
      use_frames_behind_first_page(frames);
    } else {
      require_no_frames_without_pages();
    }
    m_contents.has_frame_axis = m_contents.shape.frames > 1;
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t frame_bytes = m_contents.frame_bytes();
    const std::int64_t count = std::ssize(frames) / frame_bytes;
    if (m_run) return read_rows(first, 0, frames);
    for (std::int64_t frame = 0; frame < count; ++frame) {
      const TiffPage page = page_of(first + frame);
      if (page.contents().frame_bytes() != frame_bytes)
        fail(m_file.path(), "changed while it was being read");
      page.read(frames.subspan(frame * frame_bytes, frame_bytes));
    }
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    const Run run = m_run ? *m_run : run_of(page_of(frame));
    read_samples(m_file, run.offset, run.sample, m_contents.element_at(m_run ? frame : 0, first_row), rows);
  }

 private:
  /// Frames that follow one another in the file, with no pages of their own.
  struct Run {
    std::int64_t offset;
    SampleType sample;
  };

  void require(bool succeeded) const {
    const std::string complaint = m_tiff.take_complaint();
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
    const Contents page = TiffPage(m_tiff, m_file).contents();
    if (m_pages.empty()) m_contents = page;
    m_contents.allow_for(page);
    if (page.shape != m_contents.shape || page.type != m_contents.type) {
      fail(m_file.path(), "its pages differ in size or type, so they form no stack: page 1 is ",
           frame_size(m_contents.shape), " of ", m_contents.type, ", page ", m_pages.size() + 1, " is ",
           frame_size(page.shape), " of ", page.type);
    }
    // Some programs repeat the description on every page of a series.
    if (m_claimed_samples <= samples_in_pages())
      m_claimed_samples = samples_in_pages() + claimed_samples(m_tiff.get());
    m_pages.push_back(TIFFCurrentDirOffset(m_tiff.get()));
  }

  [[nodiscard]] double samples_in_pages() const {
    return static_cast<double>(m_pages.size()) * static_cast<double>(m_contents.frame_elements());
  }

  /// Frames that no page header points to would be dropped without a word.
  void require_no_frames_without_pages() const {
    const TiffPage last = page_of(std::ssize(m_pages) - 1);
    const std::uint64_t offset = TIFFGetStrileOffset(m_tiff.get(), 0);
    const std::int64_t frame_bytes = m_contents.frame_elements() * last.sample().size;
    const std::int64_t to_end = m_file.size() - static_cast<std::int64_t>(offset);
    // What follows a tiny frame could be a multiple of its size by chance.
    constexpr std::int64_t telling_bytes = 1024;
    const bool ends_in_frames = last.is_plain() && m_pages.back() < offset && frame_bytes >= telling_bytes &&
                                to_end > frame_bytes && to_end % frame_bytes == 0;
    if (ends_in_frames || m_claimed_samples > samples_in_pages()) {
      fail(m_file.path(), "its description or size shows more frames than its ", m_pages.size(),
           " page headers; it is cut off, was not closed, or was saved without a header per frame");
    }
  }

  void use_frames_behind_first_page(std::int64_t frames) {
    const TiffPage page = page_of(0);
    if (m_pages.size() > 1 || !page.is_plain()) {
      fail(m_file.path(), "its ImageJ or MetaMorph tags claim ", frames, " frames, but it has ",
           m_pages.size(), " readable pages");
    }
    m_run = run_of(page);
    m_file.require(
        m_run->offset,
        checked_bytes(m_file.path(), std::array{frames, m_contents.frame_elements()}, m_run->sample.size));
    m_contents.shape.frames = frames;
  }

  /// Of the current page, which is plain.
  [[nodiscard]] Run run_of(const TiffPage& page) const {
    SampleType sample = page.sample();
    sample.big_endian = TIFFIsBigEndian(m_tiff.get()) != 0;
    return {.offset = static_cast<std::int64_t>(TIFFGetStrileOffset(m_tiff.get(), 0)), .sample = sample};
  }

  [[nodiscard]] TiffPage page_of(std::int64_t frame) const {
    require(TIFFSetSubDirectory(m_tiff.get(), m_pages[frame]) != 0);
    return {m_tiff, m_file};
  }

  InputFile m_file;
  TiffHandle m_tiff;
  Contents m_contents;
  std::vector<std::uint64_t> m_pages;
  double m_claimed_samples = 0;
  std::optional<Run> m_run;
};

}  // namespace

std::unique_ptr<Reader> read_tiff(const Path& path, const ReadOptions& /*options*/) {
  return std::make_unique<TiffReader>(path);
}

}  // namespace kopix::io
