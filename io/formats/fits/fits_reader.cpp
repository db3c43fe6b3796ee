#include <strings.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include "common/failure.hpp"
#include "common/index_range.hpp"
#include "common/parse.hpp"
#include "io/arrays/chunk_grid.hpp"
#include "io/file/layers.hpp"
#include "io/formats.hpp"
#include "io/formats/fits/cfitsio.hpp"
#include "io/formats/fits/header.hpp"
#include "io/formats/fits/scaling.hpp"
#include "io/formats/fits/source.hpp"

namespace kopix::io {
namespace fits {
namespace {

std::string name_of(const Unit& unit) {
  const Card* const name = unit.cards.find("EXTNAME");
  return name == nullptr ? "" : name->value();
}

struct Image {
  Unit unit;
  /// The descriptive ones, with those that it inherits.
  Cards cards;
};

Image find_image(const Path& path, Source& source, const std::string& part) {
  const std::optional<std::int64_t> number = parse_integer(part);
  Cards primary;
  std::string images;
  for (std::optional<Unit> unit = source.first(); unit; unit = source.after(*unit)) {
    // Observatories describe the exposure in an empty first unit.
    if (unit->number == 0 && unit->extents.empty()) primary = descriptive(unit->cards);
    if (unit->extents.empty()) continue;
    const std::string name = name_of(*unit);
    if (part.empty() || (number ? *number == unit->number : strcasecmp(name.c_str(), part.c_str()) == 0)) {
      source.require_room_for(*unit);
      Cards cards =
          with_inherited(descriptive(unit->cards), unit->cards.word("INHERIT") == "F" ? Cards() : primary);
      return {*std::move(unit), std::move(cards)};
    }
    images += text(images.empty() ? "" : ", ", unit->number, name.empty() ? "" : " (" + name + ")");
  }
  if (images.empty()) fail(path, "it holds no image, only tables or headers");
  fail(path, "it has no image in extension ", part, "; its images are in ", images);
}

/// One thread's handle for a unit with tiles.
class Tiles {
 public:
  /// This call takes no URL or filter, and an absolute name is never a ~ or standard input.
  Tiles(const Path& path, const Place& place) {
    with_cfitsio([&] {
      fitsfile* file = nullptr;
      int status = 0;
      fits_open_diskfile(&file, place.file.c_str(), READONLY, &status);
      Handle handle(file);
      if (status == 0) fits_movabs_hdu(file, static_cast<int>(place.number) + 1, nullptr, &status);
      require_success(path, "cannot read the header of its tiles", status);
      m_handle = std::move(handle);
    });
  }
  Tiles(const Tiles&) = delete;
  Tiles& operator=(const Tiles&) = delete;
  ~Tiles() {
    with_cfitsio([&] { m_handle.reset(); });
  }

  [[nodiscard]] fitsfile* get() const { return m_handle.get(); }

 private:
  Handle m_handle;
};

class FitsReader final : public Reader {
 public:
  FitsReader(const Path& path, const ReadOptions& options)
      : m_path(path),
        m_workers(options.workers),
        m_source(path),
        m_image(find_image(path, m_source, options.part)),
        m_layout(m_image.unit.extents, m_image.cards, options),
        m_axes(path, m_layout.extents, options, m_layout.own),
        m_scaling(path, m_image.unit),
        m_contents(m_axes.contents(path, m_scaling.sample)) {
    checked_bytes(path, m_layout.extents, m_scaling.sample.size);
    if (m_layout.has_unnamed_planes && m_axes.letters() == "nhw") m_contents.doubt = Doubt::frames_or_colours;
    if (m_image.unit.has_tiles) allow_for_tiles();
    if (m_source.is_gzipped()) {
      // Its rows come from an unpacked copy, which the files of a series would make anew for each band.
      m_contents.packed_frames = m_contents.shape.frames;
      if (std::exchange(m_contents.has_plain_rows, false)) m_contents.packed_rows = 1;
    }
    describe(m_contents, std::move(m_image.cards), m_layout.roles(m_axes.letters()));
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::int64_t count = std::ssize(frames) / m_contents.frame_bytes();
    m_axes.fill(m_path, first, count, m_scaling.sample.size, frames,
                std::bind_front(&FitsReader::fetch, this));
    decode_in_place(m_path, m_scaling.sample, frames);
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    if (m_layers) {
      Box box = frames_of(m_layout.extents, m_axes.frame_axes(), frame, 1).front();
      box.starts[row_axis()] = first_row;
      box.counts[row_axis()] = std::ssize(rows) / (m_contents.frame_bytes() / m_contents.shape.rows);
      m_layers->read_rows(box, row_axis(), rows);
    } else {
      const std::int64_t count = std::ssize(rows) / size_of(m_contents.type);
      read_plain(m_contents.element_at(frame, first_row), rows.first(count * m_scaling.sample.size));
    }
    decode_in_place(m_path, m_scaling.sample, rows);
  }

 private:
  [[nodiscard]] std::size_t row_axis() const { return m_axes.letters().find('h'); }

  /// Found only when pixels are wanted, since a series first opens every file for its header.
  const Place& place() {
    if (m_place) return *m_place;
    const Timer timer = m_workers->time_unpacking();
    m_place = m_source.place_of(m_image.unit);
    return *m_place;
  }

  void fetch(std::int64_t first, std::int64_t count, std::span<std::byte> samples) {
    if (m_layers && m_layers->spans_frames()) return m_layers->read(first, samples);
    if (!m_image.unit.has_tiles) return read_plain(m_contents.element_at(first, 0), samples);
    for (const Box& box : frames_of(m_layout.extents, m_axes.frame_axes(), first, count)) {
      unpack(box, samples);
      samples = samples.subspan(elements_in(box.counts) * m_scaling.sample.size);
    }
  }

  void read_plain(std::int64_t first, std::span<std::byte> samples) {
    if (!m_plain) m_plain = std::make_unique<InputFile>(place().copy ? place().file : m_path);
    const std::int64_t size = std::abs(m_scaling.bitpix) / 8;
    const std::int64_t count = std::ssize(samples) / m_scaling.sample.size;
    // A piece stays in the processor's cache between reading and scaling.
    const std::int64_t at_once = std::min<std::int64_t>(count, (1 << 18) / size);
    const std::int64_t start = place().data_start;
    m_workers->for_each(pieces_for(count, at_once), at_once * size, [&](std::int64_t piece, Lane& lane) {
      const std::int64_t done = piece * at_once;
      const std::span<std::byte> stored = lane.scratch(0, std::min(at_once, count - done) * size, m_path);
      m_plain->read(start + (first + done) * size, stored);
      m_scaling.apply(stored, samples.data() + done * m_scaling.sample.size);
    });
  }

  void unpack(const Box& box, std::span<std::byte> samples) {
    const Place& where = place();
    const std::int64_t size = m_scaling.sample.size;
    const ChunkGrid tasks(box, m_task);
    m_tiles.resize(m_workers->threads());
    m_workers->for_each(tasks.count(), m_lane_bytes, [&](std::int64_t task, Lane& lane) {
      const Timer timer = m_workers->time_unpacking();
      std::unique_ptr<Tiles>& tiles = m_tiles[lane.number()];
      if (!tiles) tiles = std::make_unique<Tiles>(m_path, where);
      const Box part = intersection(tasks.chunk(task), box);
      const std::optional<std::int64_t> first = run_in(box, part);
      std::byte* const room =
          first ? &samples[*first * size] : lane.scratch(0, elements_in(m_task) * size, m_path).data();
      with_cfitsio([&] { unpack_part(*tiles, part, room); });
      if (!first) copy_common(part, room, box, samples.data(), size);
    });
    // A job's darks and flats stay open, and must leave the spare memory to its input.
    if (box.starts[0] + box.counts[0] == m_layout.extents[0]) m_tiles.resize(1);
  }

  void unpack_part(const Tiles& tiles, const Box& box, std::byte* samples) const {
    std::vector<long> first(m_layout.rank, 1);
    std::vector<long> last = first;
    std::vector<long> steps = first;
    for (std::size_t index = 0; index < box.starts.size(); ++index) {
      first[m_layout.numbers[index] - 1] = box.starts[index] + 1;
      last[m_layout.numbers[index] - 1] = box.starts[index] + box.counts[index];
    }
    float single_nan = std::numeric_limits<float>::quiet_NaN();
    double double_nan = std::numeric_limits<double>::quiet_NaN();
    void* const nan = m_scaling.sample.size == 4 ? static_cast<void*>(&single_nan) : &double_nan;
    int any_blank = 0;
    int status = 0;
    // Looking for blanks in plain floats would turn infinities into NaN.
    fits_read_subset(tiles.get(), data_type_of(m_contents.type), first.data(), last.data(), steps.data(),
                     m_scaling.has_blanks ? nan : nullptr, samples, &any_blank, &status);
    if (status != 0)
      require_success(m_path, "cannot read its tiles of type " + m_image.unit.cards.word("ZCMPTYPE"), status);
  }

  void allow_for_tiles() {
    if (m_scaling.bitpix == LONGLONG_IMG)
      fail(m_path, "CFITSIO cannot unpack 64-bit integers; save it without compression");
    const Extents& extents = m_layout.extents;
    const std::int64_t size = m_scaling.sample.size;
    Extents tile;
    for (std::size_t index = 0; index < extents.size(); ++index) {
      const int axis = m_layout.numbers[index];
      const auto whole = static_cast<double>(extents[index]);
      const double length = m_image.unit.cards.number(text("ZTILE", axis)).value_or(axis == 1 ? whole : 1);
      tile.push_back(std::llround(std::clamp(length, 1.0, whole)));
    }
    if (std::exchange(m_contents.has_plain_rows, false)) m_contents.packed_rows = tile[row_axis()];
    m_contents.packed_frames = elements_in({tile.begin(), tile.begin() + m_axes.frame_axes()});
    constexpr std::int64_t task_bytes = 1 << 18;
    m_task = whole_chunks_within(task_bytes / size, tile, extents);
    // CFITSIO holds a tile as it is stored, unpacked and converted, and keeps the last of each column of
    // tiles. Its buffers of the file take about as much as a task.
    const std::int64_t columns = pieces_for(extents.back(), tile.back());
    m_lane_bytes =
        (4 * std::max<std::int64_t>(size, 4) + columns * size) * elements_in(tile) + 2 * task_bytes;
    m_contents.reader_bytes += m_lane_bytes;
    m_contents.reader_bytes +=
        m_layers
            .emplace(m_path, extents, tile, size, std::bind_front(&FitsReader::unpack, this), *m_workers,
                     elements_in(m_task) * size, m_axes.frame_axes())
            .bytes();
    if (m_contents.packed_frames == 1) m_contents.task_bytes = elements_in(m_task) * size;
  }

  Path m_path;
  std::shared_ptr<Workers> m_workers;
  Source m_source;
  Image m_image;
  InputLayout m_layout;
  Axes m_axes;
  Scaling m_scaling;
  Contents m_contents;
  std::optional<Place> m_place;
  std::unique_ptr<InputFile> m_plain;
  /// The tiles that a thread unpacks at a time, and the memory that it takes.
  Extents m_task;
  std::int64_t m_lane_bytes = 0;
  std::vector<std::unique_ptr<Tiles>> m_tiles;
  std::optional<Layers> m_layers;
};

}  // namespace
}  // namespace fits

std::unique_ptr<Reader> read_fits(const Path& path, const ReadOptions& options) {
  return std::make_unique<fits::FitsReader>(path, options);
}

std::vector<ListedImage> list_fits(const Path& path) {
  fits::Source source(path);
  source.check_from(source.first());
  std::vector<ListedImage> images;
  try {
    for (std::optional<fits::Unit> unit = source.first(); unit; unit = source.after(*unit)) {
      if (unit->extents.empty()) continue;
      ListedImage& image = images.emplace_back(ListedImage{text(unit->number), fits::name_of(*unit), {}});
      try {
        source.require_room_for(*unit);
        image.type = element_type_for(path, fits::Scaling(path, *unit).sample);
        image.extents = unit->extents;
      } catch (const Failure&) {
        image.extents.clear();
      }
    }
  } catch (const Failure&) {
    // A damaged header hides those behind it, but the images before it can be read.
    if (images.empty()) throw;
  }
  return images;
}

}  // namespace kopix::io
