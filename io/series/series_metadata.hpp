#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "common/reader.hpp"
#include "io/file_statements.hpp"

namespace kopix::io {

/// Gathers what holds for all the files of a series.
class SeriesMetadata {
 public:
  explicit SeriesMetadata(const Contents& first);

  /// Throws if its samples mean something else than the first file's.
  void add(const Path& file, const Contents& found);

  /// `ends` are the frames up to the end of each file. The rest of a file's metadata is not kept, since there
  /// may be a million of them; `open` fetches it when a result needs it.
  [[nodiscard]] std::shared_ptr<const Metadata> of_all(
      std::vector<Path> files, std::vector<std::int64_t> ends,
      std::function<std::unique_ptr<Reader>(const Path&)> open);

 private:
  void add_take(const Contents& found);

  Metadata m_all;
  std::map<std::string, std::string> m_first_statements;
  Disputes m_disputes;
};

}  // namespace kopix::io
