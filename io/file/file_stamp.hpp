#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace kopix::io {

/// A file as it was at one moment.
class FileStamp {
 public:
  explicit FileStamp(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
  /// Whether both exist, and are one file under whatever names or links.
  [[nodiscard]] bool is_same_file(const FileStamp& other) const;
  /// Throws if the file has since been written to, replaced or removed.
  void require_unchanged() const;

 private:
  friend class FileStamps;

  struct State {
    std::uint64_t device;
    std::uint64_t inode;
    std::int64_t size;
    std::int64_t seconds;
    std::int64_t nanoseconds;

    friend bool operator==(const State&, const State&) = default;
  };

  std::filesystem::path m_path;
  std::optional<State> m_state;
};

/// The files that a stack takes its pixels from.
class FileStamps {
 public:
  void add(const std::filesystem::path& path);

  [[nodiscard]] const FileStamp& first() const { return m_all.front(); }
  /// Under whatever name or link.
  [[nodiscard]] bool contains(const std::filesystem::path& path) const;
  void require_unchanged() const;

 private:
  std::vector<FileStamp> m_all;
  /// Their devices and inodes.
  std::set<std::pair<std::uint64_t, std::uint64_t>> m_identities;
};

}  // namespace kopix::io
