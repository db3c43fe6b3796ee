#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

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

}  // namespace kopix::io
