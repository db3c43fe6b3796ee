#include "io/file/locked.hpp"

#include <utility>

namespace kopix::cli {
namespace {

class LockedReader final : public Reader {
 public:
  LockedReader(std::mutex& mutex, std::unique_ptr<Reader> reader)
      : m_mutex(mutex), m_reader(std::move(reader)) {}
  ~LockedReader() override {
    const std::scoped_lock lock(m_mutex);
    m_reader.reset();
  }

  [[nodiscard]] Contents contents() const override { return m_reader->contents(); }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::scoped_lock lock(m_mutex);
    m_reader->read(first, frames);
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    const std::scoped_lock lock(m_mutex);
    m_reader->read_rows(frame, first_row, rows);
  }

 private:
  std::mutex& m_mutex;
  std::unique_ptr<Reader> m_reader;
};

class LockedWriter final : public Writer {
 public:
  LockedWriter(std::mutex& mutex, std::unique_ptr<Writer> writer)
      : m_mutex(mutex), m_writer(std::move(writer)) {}

  void append(std::span<const std::byte> frames) override {
    const std::scoped_lock lock(m_mutex);
    m_writer->append(frames);
  }

  void finish() override { m_writer->finish(); }

 private:
  std::mutex& m_mutex;
  std::unique_ptr<Writer> m_writer;
};

}  // namespace

std::unique_ptr<Reader> read_locked(std::mutex& mutex, const std::function<std::unique_ptr<Reader>()>& open) {
  const std::scoped_lock lock(mutex);
  return std::make_unique<LockedReader>(mutex, open());
}

std::unique_ptr<Writer> write_locked(std::mutex& mutex, std::unique_ptr<Writer> writer) {
  return std::make_unique<LockedWriter>(mutex, std::move(writer));
}

}  // namespace kopix::cli
