#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The text of FITS headers. Reading is lenient, since few cameras keep to the standard, and writing is
// strict.

namespace kopix::io::fits {

inline constexpr std::size_t card_bytes = 80;

/// One keyword, with the CONTINUE lines of its value.
class Card {
 public:
  /// From a line of a header.
  explicit Card(std::string_view line);
  /// A whole number gets no decimal point, unless `is_real`.
  static Card of_number(std::string_view keyword, double number, std::string_view comment = {},
                        bool is_real = true);
  /// The text may hold any bytes.
  static Card of_text(std::string_view keyword, std::string_view text, std::string_view comment = {});

  /// In capitals, and without HIERARCH.
  [[nodiscard]] const std::string& keyword() const { return m_keyword; }
  /// Each has 80 printable characters.
  [[nodiscard]] const std::string& lines() const { return m_lines; }
  [[nodiscard]] bool has_value() const { return m_value_at > 0; }
  /// Without quotes and the blanks around it.
  [[nodiscard]] std::string value() const;
  /// The value in capitals.
  [[nodiscard]] std::string word() const;
  /// Also if it is quoted, or has a decimal comma.
  [[nodiscard]] std::optional<double> number() const;
  [[nodiscard]] std::string comment() const;
  /// Whether the keyword fits a pattern of the shell, in which | separates choices.
  [[nodiscard]] bool is(std::string_view patterns) const;

  /// Takes in the next card if that continues this one.
  bool absorb(const Card& next);
  [[nodiscard]] Card renamed(std::string_view keyword) const;
  /// Its lines as the standard wants them. One with a forbidden keyword becomes a comment.
  [[nodiscard]] std::string standard_lines() const;

 private:
  std::string m_lines;
  std::string m_keyword;
  std::size_t m_value_at = 0;
};

/// The lines of a COMMENT or HISTORY, for text of any bytes and length.
std::string commentary(std::string_view keyword, std::string_view text);

class Cards {
 public:
  [[nodiscard]] auto begin() const { return m_cards.begin(); }
  [[nodiscard]] auto end() const { return m_cards.end(); }
  [[nodiscard]] bool empty() const { return m_cards.empty(); }

  /// The first with this keyword and a value, or null.
  [[nodiscard]] const Card* find(std::string_view keyword) const;
  /// The value in capitals. Empty if there is none.
  [[nodiscard]] std::string word(std::string_view keyword) const;
  [[nodiscard]] std::optional<double> number(std::string_view keyword) const;
  [[nodiscard]] bool has(std::string_view patterns) const;

  void add(Card card);
  void add(const Cards& cards);
  /// In the place of all with its keyword, or else at the end.
  void set(Card card);
  /// Keeps the comment. A number that is not finite removes the card.
  void set_number(std::string_view keyword, double number, bool is_real = true);
  /// Removes cards and returns them.
  Cards take_if(const std::function<bool(const Card&)>& unwanted);
  Cards take(std::string_view patterns);

 private:
  std::vector<Card> m_cards;
};

}  // namespace kopix::io::fits
