#include "io/series/series_metadata.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "common/failure.hpp"

namespace kopix::io {
namespace {

template <class Value>
void keep_if_equal(Value& kept, const Value& other) {
  if (kept != other) kept = {};
}

bool is_inverted(Colours colours) {
  return colours == Colours::white_is_zero || colours == Colours::cmyk;
}

std::map<std::string, std::string> statements_in(const Metadata& metadata) {
  const auto* const statements = metadata.native_as<FileStatements>();
  return statements != nullptr ? statements->values() : std::map<std::string, std::string>();
}

}  // namespace

SeriesMetadata::SeriesMetadata(const Contents& first)
    : m_all(*first.metadata), m_first_statements(statements_in(m_all)) {
  // No file knows how far the next one is.
  m_all.frame_spacing.reset();
  m_all.takes.clear();
  add_take(first);
}

void SeriesMetadata::add(const Path& file, const Contents& found) {
  const Metadata& own = *found.metadata;
  if (own.orientation != m_all.orientation)
    fail(file,
         "its orientation differs from an earlier file's, so they form no stack; take each kind by itself");
  if (own.colours != m_all.colours && (is_inverted(own.colours) || is_inverted(m_all.colours)))
    fail(file, "0 is white in it or in an earlier file, but not in both, so they form no stack");
  keep_if_equal(m_all.colours, own.colours);
  keep_if_equal(m_all.row_spacing, own.row_spacing);
  keep_if_equal(m_all.col_spacing, own.col_spacing);
  keep_if_equal(m_all.unit, own.unit);
  keep_if_equal(m_all.channel_names, own.channel_names);
  std::vector<double>& angles = m_all.angles[0];
  if (own.angles[0].empty()) angles.clear();
  if (!angles.empty()) std::ranges::copy(own.angles[0], std::back_inserter(angles));
  for (const int axis : {1, 2}) keep_if_equal(m_all.angles[axis], own.angles[axis]);
  std::vector<std::pair<std::string, std::string>> unshared;
  std::ranges::set_symmetric_difference(m_first_statements, statements_in(own), std::back_inserter(unshared));
  for (const auto& [name, value] : unshared) m_disputes.names.insert(name);
  add_take(found);
}

void SeriesMetadata::add_take(const Contents& found) {
  const std::vector<Take>& takes = found.metadata->takes;
  if (takes.size() > 1) {
    m_all.takes.insert(m_all.takes.end(), takes.begin(), takes.end());
  } else {
    m_all.takes.emplace_back(takes.empty() ? Take{} : takes[0]).frames = found.shape.frames;
  }
}

std::shared_ptr<const Metadata> SeriesMetadata::of_all(
    std::vector<Path> files, std::vector<std::int64_t> ends,
    std::function<std::unique_ptr<Reader>(const Path&)> open) {
  using Opened = std::pair<Contents, std::int64_t>;
  // An output of one file per frame asks for each frame in turn.
  const auto latest = std::make_shared<std::optional<Opened>>();
  m_all.file_of = [latest, files = std::move(files), ends = std::move(ends),
                   open = std::move(open)](std::int64_t frame) {
    const auto index = std::ranges::upper_bound(ends, frame) - ends.begin();
    const std::int64_t first = index == 0 ? 0 : ends[index - 1];
    std::optional<Opened>& opened = *latest;
    if (!opened || opened->second != first) opened.emplace(open(files[index])->contents(), first);
    return *opened;
  };
  m_all.native = std::make_shared<const Disputes>(std::move(m_disputes));
  return std::make_shared<const Metadata>(std::move(m_all));
}

}  // namespace kopix::io
