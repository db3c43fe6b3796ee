#include "io/file/in_turns.hpp"

#include <utility>

namespace kopix::cli {
namespace {

class ReaderInTurns final : public Reader {
 public:
  ReaderInTurns(std::mutex& turn, std::unique_ptr<Reader> reader)
      : m_turn(turn), m_reader(std::move(reader)) {}
  ~ReaderInTurns() override {
    const std::scoped_lock lock(m_turn);
    m_reader.reset();
  }

  [[nodiscard]] Contents contents() const override { return m_reader->contents(); }

  void read(std::int64_t first, std::span<std::byte> frames) override {
    const std::scoped_lock lock(m_turn);
    m_reader->read(first, frames);
  }

  void read_rows(std::int64_t frame, std::int64_t first_row, std::span<std::byte> rows) override {
    const std::scoped_lock lock(m_turn);
    m_reader->read_rows(frame, first_row, rows);
  }

 private:
  std::mutex& m_turn;
  std::unique_ptr<Reader> m_reader;
};

class WriterInTurns final : public Writer {
 public:
  WriterInTurns(std::mutex& turn, std::unique_ptr<Writer> writer)
      : m_turn(turn), m_writer(std::move(writer)) {}

  void append(std::span<const std::byte> frames) override {
    const std::scoped_lock lock(m_turn);
    m_writer->append(frames);
  }

  void finish() override { m_writer->finish(); }

 private:
  std::mutex& m_turn;
  std::unique_ptr<Writer> m_writer;
};

}  // namespace

std::unique_ptr<Reader> read_in_turns(std::mutex& turn,
                                      const std::function<std::unique_ptr<Reader>()>& open) {
  const std::scoped_lock lock(turn);
  return std::make_unique<ReaderInTurns>(turn, open());
}

std::unique_ptr<Writer> write_in_turns(std::mutex& turn, std::unique_ptr<Writer> writer) {
  return std::make_unique<WriterInTurns>(turn, std::move(writer));
}

}  // namespace kopix::cli
