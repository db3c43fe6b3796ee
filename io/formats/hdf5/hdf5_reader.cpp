#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "common/failure.hpp"
#include "common/selection.hpp"
#include "io/formats.hpp"
#include "io/formats/hdf5/conventions/hdf5_choice.hpp"
#include "io/formats/hdf5/conventions/hdf5_detector.hpp"
#include "io/formats/hdf5/conventions/hdf5_metadata.hpp"
#include "io/formats/hdf5/conventions/hdf5_scan.hpp"
#include "io/formats/hdf5/library/hdf5_file.hpp"
#include "io/series/series.hpp"
#include "io/validity.hpp"

namespace kopix::io {
namespace {

struct Block {
  Hdf5Array array;
  Axes axes;
};

/// How the frames come from a file. It is drawn up under the library's lock, and carried out without it.
struct Plan {
  std::vector<Block> blocks;
  /// Of all the blocks together.
  Contents stored;
  /// The numbers of the frames to give. Empty for all.
  std::vector<std::int64_t> frames;
  std::optional<ValidPixels> valid;
};

Hdf5Node root_of(const Path& path) {
  return Hdf5Node::root_of(open_hdf5(path, path, "cannot open it as HDF5"));
}

/// A detector's frames are the last two axes, however short those are.
OwnAxes axes_of_recording(const Path& path, const Hdf5Subject& subject) {
  const std::vector<Hdf5Axis>& axes = subject.axes;
  if (axes.size() == 3 && letter_of(axes[0].label) == 'h' && letter_of(axes[1].label) == 'n') {
    fail(path, subject.dataset.name, " holds sinograms, not projections; ", path.string(), ':',
         subject.dataset.name, " is read as it is stored");
  }
  return {axes.size() == 3 ? "nhw" : ""};
}

/// A volume may be cut into frames along any of its axes.
bool names_depth(const std::string& label) {
  const std::string word = words_in(label).front();
  return word == "z" || word == "depth" || word == "slice";
}

void add_blocks(Plan& plan, std::vector<Hdf5Array> arrays, const ReadOptions& options, const OwnAxes& own) {
  std::set<Path> files;
  for (Hdf5Array& array : arrays) {
    const Axes axes(array.path, array.extents, options, own);
    const Contents contents = axes.contents(array.path, array.sample);
    if (plan.blocks.empty()) {
      plan.stored = contents;
    } else {
      plan.stored.shape.frames += contents.shape.frames;
    }
    plan.stored.is_growing |= array.storage.is_growing;
    files.merge(array.storage.files);
    plan.blocks.push_back({std::move(array), axes});
  }
  files.erase(plan.blocks.front().array.path);
  plan.stored.linked_files.assign(files.begin(), files.end());
}

Plan plan_for(const Path& path, const ReadOptions& options) {
  const Hdf5Node root = root_of(path);
  const auto [chosen, is_named] = choose_image(path, root, options.part);
  const std::optional<Hdf5Node> exchanged =
      is_named ? std::nullopt : exchange_frames(path, chosen, options.scan_frames);
  const Hdf5Node& data = exchanged ? *exchanged : chosen;
  const Hdf5Surroundings around = surroundings_of(data);
  Hdf5Subject subject{data, around, described_axes(data, around.plot)};
  OwnAxes own = own_axes(data, subject.axes);
  if (own.letters.empty() && !is_named && (exchanged || around.detector / "image_key" || is_master(data)))
    own = axes_of_recording(path, subject);
  if (own.letters.empty() && options.axes.empty() && !options.like && subject.axes.size() == 3 &&
      letter_of(subject.axes[2].label) == 'n' && !names_depth(subject.axes[2].label)) {
    fail<UsageError>(
        path, "the last axis of ", data.name, " is ", subject.axes[2].label,
        ", but frames come first; give --axes hwc to take it as channels, or nhw to read it as stored");
  }

  Plan plan;
  add_blocks(plan,
             is_named ? std::vector{checked_array(path, data)} : checked_blocks(path, data, around.detector),
             options, own);
  subject.letters = plan.blocks.front().axes.letters();
  plan.stored.is_growing |= has_swmr_writer(path);
  plan.stored.is_scan = exchanged && options.scan_frames == ScanFrames::projections;
  if (!is_named) {
    if (std::optional<KeyedFrames> keyed =
            keyed_frames(path, data, around, plan.stored, options.scan_frames)) {
      plan.frames = std::move(keyed->numbers);
      plan.stored.is_scan = keyed->are_projections;
    }
  }
  add_metadata(plan.stored, subject, plan.frames);
  if (!is_named)
    plan.valid = valid_pixels(path, data, around.detector, plan.blocks.front().array.storage, plan.stored);
  return plan;
}

std::shared_ptr<Reader> read_blocks(std::vector<Block> blocks, const std::shared_ptr<Workers>& workers) {
  if (blocks.size() == 1) return read_dataset(blocks[0].array, blocks[0].axes, workers);
  std::vector<Path> names;
  const auto by_name = std::make_shared<std::map<Path, Block>>();
  for (Block& block : blocks) {
    names.emplace_back(text(block.array.path.string(), ':', block.array.name));
    by_name->emplace(names.back(), std::move(block));
  }
  return read_series(workers, std::move(names), [by_name, workers](const Path& name) {
    const Block& block = by_name->at(name);
    return read_dataset(block.array, block.axes, workers);
  });
}

/// Adds what the file says to the contents of its pixels.
class Described final : public Reader {
 public:
  Described(std::shared_ptr<Reader> pixels, const Contents& stated)
      : m_pixels(std::move(pixels)), m_contents(m_pixels->contents()) {
    m_contents.alpha = stated.alpha;
    m_contents.linked_files = stated.linked_files;
    m_contents.is_growing = stated.is_growing;
    m_contents.doubt = stated.doubt;
    m_contents.is_scan = stated.is_scan;
    m_contents.metadata = stated.metadata;
  }

  [[nodiscard]] Contents contents() const override { return m_contents; }
  void read(std::int64_t first, std::span<std::byte> frames) override { m_pixels->read(first, frames); }
  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    m_pixels->read_rows(frame, first_row, rows);
  }

 private:
  std::shared_ptr<Reader> m_pixels;
  Contents m_contents;
};

}  // namespace

std::unique_ptr<Reader> read_hdf5(const Path& path, const ReadOptions& options) {
  Plan plan;
  with_hdf5([&] { plan = plan_for(path, options); });
  std::shared_ptr<Reader> reader = read_blocks(std::move(plan.blocks), options.workers);
  if (const std::int64_t count = std::ssize(plan.frames); count > 0)
    reader = read_selection(reader, count,
                            [frames = std::move(plan.frames)](std::int64_t index) { return frames[index]; });
  if (plan.valid) reader = read_valid(path, options.workers, reader, plan.valid->range, plan.valid->mask);
  return std::make_unique<Described>(std::move(reader), plan.stored);
}

std::vector<ListedImage> list_hdf5(const Path& path) {
  std::vector<ListedImage> images;
  with_hdf5([&] {
    const Hdf5Node root = root_of(path);
    for (const std::string& name : images_below(path, root)) {
      const Hdf5Node node = root / name;
      ListedImage& image = images.emplace_back(ListedImage{.part = name, .name = {}, .extents = {}});
      const std::optional<SampleType> sample = node.sample();
      // kopix has no type for long doubles.
      if (!sample || sample->size > (sample->kind == SampleType::Kind::complex ? 16 : 8)) continue;
      image.extents = node.extents();
      image.type = element_type_for(path, *sample);
    }
  });
  return images;
}

}  // namespace kopix::io
