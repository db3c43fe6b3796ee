#pragma once

#include <atomic>
#include <deque>
#include <filesystem>

#include "io/file/unfinished_files.hpp"

namespace kopix::io {

/// Finished files that keep their hidden names until commit(), so that all of them appear or none.
class OutputBatch {
 public:
  /// `list` may be null.
  explicit OutputBatch(UnfinishedFiles* list) : m_list(list) {}
  OutputBatch(const OutputBatch&) = delete;
  OutputBatch& operator=(const OutputBatch&) = delete;
  ~OutputBatch();

  void add(const std::filesystem::path& hidden, const std::filesystem::path& target);
  /// If a file cannot take its place, the older files come back before this throws.
  void commit();

 private:
  struct Entry {
    std::string hidden;
    std::string target;
    std::atomic<const char*>* listing = nullptr;
    bool replaces = false;
    bool is_in_place = false;

    /// Where the file that it replaces waits until all are in place.
    [[nodiscard]] std::string older() const { return hidden + "-older"; }
  };

  void undo() const;

  UnfinishedFiles* m_list;
  /// The list points at the entries' names, so they must not move.
  std::deque<Entry> m_entries;
};

}  // namespace kopix::io
