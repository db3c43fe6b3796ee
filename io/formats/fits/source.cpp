#include "io/formats/fits/source.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>

#include "common/buffer.hpp"
#include "common/failure.hpp"

namespace kopix::io::fits {
namespace {

constexpr std::int64_t piece_bytes = 1 << 18;
/// Deflate cannot pack better than this.
constexpr std::int64_t best_ratio = 1032;
/// Tapes and some cameras leave records behind the last unit.
constexpr std::int64_t most_trailing_bytes = 16 << 20;

/// A file in TMPDIR that has no name, so nothing is ever left behind. Unlike a WorkFile, CFITSIO can open it.
class Copy {
 public:
  explicit Copy(Path input) : m_input(std::move(input)) {
    const char* const named = std::getenv("TMPDIR");
    m_folder = named != nullptr && *named != 0 ? named : "/tmp";
    std::string name = m_folder + "/kopix-XXXXXX";
    const int descriptor = mkostemp(name.data(), O_CLOEXEC);
    require(descriptor >= 0);
    unlink(name.c_str());
    std::FILE* const file = fdopen(descriptor, "w");
    require(file != nullptr);
    m_file.reset(file, [](std::FILE* open) { std::fclose(open); });
  }

  void append(const void* bytes, std::size_t count) const {
    require(std::fwrite(bytes, 1, count, m_file.get()) == count);
  }

  [[nodiscard]] Place finish(std::int64_t number, std::int64_t data_start) const {
    require(std::fflush(m_file.get()) == 0);
    return {text("/proc/self/fd/", fileno(m_file.get())), number, data_start, m_file};
  }

 private:
  void require(bool succeeded) const {
    if (succeeded) return;
    fail(m_input, "cannot keep an unpacked copy in ", m_folder, ": ", std::generic_category().message(errno),
         "; name another folder in TMPDIR");
  }

  Path m_input;
  std::string m_folder;
  std::shared_ptr<std::FILE> m_file;
};

std::string empty_primary_header() {
  Unit unit;
  for (const char* line : {"SIMPLE  =                    T", "BITPIX  = 8", "NAXIS   = 0"})
    unit.cards.add(Card(line));
  return unit.standard_header();
}

}  // namespace

Source::Source(const Path& path) : m_file(path) {
  if (m_file.size() < 2 || m_file.read(0, 2) != "\x1f\x8b") return;
  m_gzip.reset(gzopen(path.c_str(), "rbe"));
  if (!m_gzip) fail(path, "cannot read it: ", std::generic_category().message(errno));
}

std::int64_t Source::read(std::int64_t offset, std::span<std::byte> bytes) {
  if (!m_gzip) {
    const std::int64_t count = std::clamp<std::int64_t>(m_file.size() - offset, 0, std::ssize(bytes));
    if (count > 0) m_file.read(offset, bytes.first(count));
    return count;
  }
  // This unpacks and discards all up to the offset.
  gzseek(m_gzip.get(), offset, SEEK_SET);
  const int count = gzread(m_gzip.get(), bytes.data(), static_cast<unsigned>(bytes.size()));
  int status = Z_OK;
  const std::string reason = gzerror(m_gzip.get(), &status);
  if (status == Z_BUF_ERROR) fail(m_file.path(), "truncated: it ends inside its gzip stream");
  // The reason starts with the file's name.
  if (status != Z_OK)
    fail(m_file.path(), "cannot unpack its gzip stream: ", reason.substr(reason.rfind(':') + 2));
  return count;
}

std::optional<Unit> Source::next(const Unit* previous) {
  return next_unit(m_file.path(), std::bind_front(&Source::read, this), previous);
}

Unit Source::first() {
  if (std::optional<Unit> unit = next(nullptr)) return *std::move(unit);
  fail(m_file.path(), m_gzip ? "it is packed with gzip, which is read only for FITS files; unpack it first"
                             : "it does not start with a FITS header");
}

std::optional<Unit> Source::after(const Unit& unit) {
  return next(&unit);
}

void Source::fail_as_cut(const Unit& unit) const {
  fail(m_file.path(), "truncated: its header says that its data end at byte ",
       unit.data_start + unit.data_bytes,
       m_gzip ? ", but it unpacks to less" : text(", but it has ", m_file.size()));
}

void Source::require_room_for(const Unit& unit) const {
  if ((unit.data_start + unit.data_bytes) / (m_gzip ? best_ratio : 1) > m_file.size()) fail_as_cut(unit);
  // With padding missing at both places, the pixels might start right after END.
  if (!m_gzip && unit.has_odd_ending && unit.end() > m_file.size() &&
      unit.data_start + unit.data_bytes != m_file.size()) {
    fail(m_file.path(), "its FITS header is not padded with blanks, so the start of its pixels is unsure");
  }
}

void Source::check_from(Unit unit) {
  if (!m_gzip) return;
  std::array<std::byte, 1> byte{};
  for (;;) {
    // Seeking backwards would unpack the file anew.
    const std::int64_t end = unit.data_start + unit.data_bytes;
    if (unit.data_bytes > 0 && gztell(m_gzip.get()) < end && read(end - 1, byte) == 0) fail_as_cut(unit);
    std::optional<Unit> following = after(unit);
    if (!following) break;
    unit = *std::move(following);
  }
  // The checksum is at the very end.
  if (read(unit.end() + most_trailing_bytes, byte) > 0)
    fail(m_file.path(), "its gzip stream unpacks to far more than its FITS headers declare");
}

Place Source::place_of(const Unit& unit) {
  if (!m_gzip && (!unit.has_tiles || (unit.is_in_order && unit.end() <= m_file.size())))
    return {absolute(m_file.path()), unit.number, unit.data_start};
  const Copy copy(m_file.path());
  const std::string headers = unit.has_tiles ? empty_primary_header() + unit.standard_header() : "";
  copy.append(headers.data(), headers.size());
  const Buffer piece(m_file.path(), piece_bytes);
  for (std::int64_t done = 0; done < unit.data_bytes; done += piece_bytes) {
    const std::int64_t count = std::min(piece_bytes, unit.data_bytes - done);
    if (read(unit.data_start + done, piece.first(count)) < count) fail_as_cut(unit);
    copy.append(piece.data(), count);
  }
  const std::string padding(in_blocks(unit.data_bytes) - unit.data_bytes, '\0');
  copy.append(padding.data(), padding.size());
  check_from(unit);
  return copy.finish(1, std::ssize(headers));
}

}  // namespace kopix::io::fits
