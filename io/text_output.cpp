#include "io/text_output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "common/failure.hpp"
#include "io/file/file_stamp.hpp"
#include "io/file/input_file.hpp"
#include "io/formats.hpp"

namespace kopix::io {
namespace {

std::optional<int> stream_for(const Path& path) {
  if (path == "-") return STDOUT_FILENO;
  if (const std::optional<int> named = descriptor_named(path)) return named;
  // A batch job's log, by its own name.
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (FileStamp(path).is_same_file(FileStamp(text("/proc/self/fd/", stream)))) return stream;
  }
  return std::nullopt;
}

/// Images of formats that kopix does not know may start with text too, so a file must also be named as a
/// table, or start as kopix's do.
bool is_table(const Path& path) {
  constexpr std::int64_t telling_bytes = 1 << 16;
  const InputFile file(path);
  const std::string start = file.read(0, std::min(file.size(), telling_bytes));
  const Path extension = path.extension();
  const bool is_named_so = extension == ".csv" || extension == ".tsv" || extension == ".txt";
  const auto is_binary = [](unsigned char byte) { return byte < '\a'; };
  return start.empty() || start.starts_with("frame,") ||
         (is_named_so && format_by_contents(path) == nullptr && std::ranges::none_of(start, is_binary));
}

}  // namespace

TextOutput::TextOutput(const Path& path, UnfinishedFiles* list) : m_path(path) {
  std::error_code absent;
  const std::filesystem::file_status found = status(path, absent);
  if (const std::optional<int> stream = stream_for(path)) {
    m_stream = fcntl(*stream, F_DUPFD_CLOEXEC, 0);
  } else if (is_fifo(found) || is_character_file(found)) {
    m_stream = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (format_by_extension(path) != nullptr || (is_regular_file(found) && !is_table(path))) {
    fail<UsageError>(path,
                     "the table would overwrite what may be an image, or be named like one; give it a name "
                     "such as shifts.csv");
  } else {
    m_file.emplace(Destination{path, list});
  }
  if (!m_file && m_stream < 0) fail(path, "cannot write it: ", std::strerror(errno));
}

TextOutput::~TextOutput() {
  close(m_stream);
}

void TextOutput::write(std::string_view text) const {
  write_all(m_path, m_file ? m_file->descriptor() : m_stream, std::as_bytes(std::span(text)));
}

void TextOutput::commit() {
  if (m_file) m_file->commit();
}

}  // namespace kopix::io
