#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>

#include "io/file/unfinished_files.hpp"

namespace kopix::io {

class OutputBatch;

/// Where an output goes.
struct Destination {
  std::filesystem::path file;
  /// Where it is listed while it is written, if anywhere.
  UnfinishedFiles* unfinished = nullptr;
  /// If it has one, the file appears only with the rest of that.
  OutputBatch* batch = nullptr;
};

/// A file that appears whole or not at all: it is written beside its target, and renamed by commit(). A new
/// file gets the access rules of its folder, and one that replaces another gets that one's.
class OutputFile {
 public:
  explicit OutputFile(const Destination& destination);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
  [[nodiscard]] const std::filesystem::path& unfinished() const { return m_unfinished; }
  [[nodiscard]] int descriptor() const { return m_descriptor; }

  void write(std::span<const std::byte> bytes) const;
  /// Any number of threads may call this at once.
  void write_at(std::int64_t offset, std::span<const std::byte> bytes) const;
  void commit();
  [[noreturn]] void fail_with_errno() const;

 private:
  /// Gives the unfinished file the owner, group, mode and access list of the file that it replaces, if any.
  void keep_access() const;

  std::filesystem::path m_path;
  std::filesystem::path m_target;
  std::filesystem::path m_unfinished;
  OutputBatch* m_batch;
  std::atomic<const char*>* m_listing = nullptr;
  int m_descriptor = -1;
  bool m_is_committed = false;
};

/// Follows links, even to a file that does not exist yet. An output replaces that, and leaves the links in
/// place.
std::filesystem::path target_of(const std::filesystem::path& path);

/// The number of this process's open descriptor that a name such as /dev/stdout or /dev/fd/3 stands for.
std::optional<int> descriptor_named(const std::filesystem::path& path);

/// Throws "path: cannot write it: reason" unless all of the bytes are written.
void write_all(const std::filesystem::path& path, int descriptor, std::span<const std::byte> bytes);

}  // namespace kopix::io
