#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/file/output_file.hpp"
#include "io/image_file.hpp"
#include "io/series/numbered_files.hpp"

namespace kopix::io {

struct Output;

enum class Compression : std::uint8_t { none, deflate, zstd };

struct Format {
  std::string_view name;
  std::vector<std::string_view> extensions;
  /// What its files may start with.
  std::vector<std::string_view> signatures;
  /// Whether a name may go on with a colon and a part of the file, or its type.
  bool has_parts = false;
  /// Whether its files hold a gapless array and nothing else.
  bool is_array = false;
  bool can_be_packed = false;
  /// Null if the format was left out of this build.
  std::unique_ptr<Reader> (*read)(const Path&, const ReadOptions&) = nullptr;
  std::unique_ptr<Writer> (*write)(const Output&, const Contents&) = nullptr;
  /// Names something that a file holds besides pixels, and that a result made from it would lack; empty if
  /// there is nothing. Null if its files hold nothing else, or if its writer never replaces one that does.
  std::string (*lost_by_rewriting)(const Path&, const Contents& result) = nullptr;
  /// Null if its files hold one image.
  std::vector<ListedImage> (*list)(const Path&) = nullptr;
  /// Tells which members of a series would only repeat the frames of an earlier one. Each is a file, perhaps
  /// of another format, and a part. Null if a file never stands for others.
  std::vector<bool> (*find_repeats)(const std::vector<std::pair<Path, std::string>>&) = nullptr;
};

// These give null if there is none. A raw file is not known by its contents.
const Format* format_by_extension(const Path& path);
const Format* format_by_contents(const Path& path);

/// The format of an existing file: raw by its extension, the others by their first bytes.
const Format& input_format(const Path& path, const ReadOptions& options);

/// Where a result goes, in the format that the name's extension asks for.
struct Output : Destination {
  explicit Output(const Path& name, UnfinishedFiles* list = nullptr);

  /// The format's writer gets the metadata as it holds for the result: see metadata_of_result.hpp.
  [[nodiscard]] std::unique_ptr<Writer> open(const Contents& contents) const;

  std::optional<Numbering> numbering;
  /// What follows a colon, as in out.h5:/entry/data.
  std::string dataset;
  const Format* format = nullptr;
  /// Only for formats that can be packed.
  Compression compression = Compression::none;
  /// Never null.
  std::shared_ptr<Workers> workers = std::make_shared<Workers>();
};

/// For a program that owns its process to call first. After a close that failed, as on a full disk, HDF5's
/// own clean-up at exit may crash.
void skip_clean_up_at_exit();

std::unique_ptr<Reader> read_tiff(const Path& path, const ReadOptions& options);
std::unique_ptr<Writer> write_tiff(const Output& output, const Contents& contents);
std::unique_ptr<Reader> read_png(const Path& path, const ReadOptions& options);
std::unique_ptr<Writer> write_png(const Output& output, const Contents& contents);
std::unique_ptr<Reader> read_npy(const Path& path, const ReadOptions& options);
std::unique_ptr<Writer> write_npy(const Output& output, const Contents& contents);
std::unique_ptr<Reader> read_fits(const Path& path, const ReadOptions& options);
std::unique_ptr<Writer> write_fits(const Output& output, const Contents& contents);
std::unique_ptr<Reader> read_hdf5(const Path& path, const ReadOptions& options);
std::unique_ptr<Writer> write_hdf5(const Output& output, const Contents& contents);
std::unique_ptr<Reader> read_mrc(const Path& path, const ReadOptions& options);
std::unique_ptr<Writer> write_mrc(const Output& output, const Contents& contents);
std::unique_ptr<Reader> read_raw(const Path& path, const ReadOptions& options);
std::unique_ptr<Writer> write_raw(const Output& output, const Contents& contents);
std::string lost_from_tiff(const Path& path, const Contents& result);
std::string lost_from_png(const Path& path, const Contents& result);
std::string lost_from_fits(const Path& path, const Contents& result);
std::string lost_from_mrc(const Path& path, const Contents& result);
std::vector<bool> find_tiff_repeats(const std::vector<std::pair<Path, std::string>>& members);
std::vector<ListedImage> list_tiff(const Path& path);
std::vector<ListedImage> list_fits(const Path& path);
std::vector<ListedImage> list_hdf5(const Path& path);

}  // namespace kopix::io
