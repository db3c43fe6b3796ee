#include "io/formats/fits/cards.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "common/parse.hpp"

namespace kopix::io::fits {
namespace {

constexpr std::size_t keyword_bytes = 8;
constexpr std::size_t none = std::string_view::npos;

std::string trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  return first == none ? "" : std::string(text.substr(first, text.find_last_not_of(' ') + 1 - first));
}

std::string in_capitals(std::string text) {
  for (char& letter : text) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return text;
}

std::string padded(std::string_view text, std::size_t length) {
  std::string line(text);
  line.resize(length, ' ');
  return line;
}

/// A header holds only printable ASCII, so other bytes are spelled as in C.
std::string escaped(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string plain;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    plain += byte >= ' ' && byte <= '~' ? std::string{letter}
                                        : std::string{'\\', 'x', digits[byte / 16], digits[byte % 16]};
  }
  return plain;
}

bool is_commentary(std::string_view keyword) {
  return keyword.empty() || keyword == "COMMENT" || keyword == "HISTORY";
}

/// What comes before the value.
std::string head_for(std::string_view keyword) {
  return keyword.size() > keyword_bytes ? "HIERARCH " + std::string(keyword) + " = "
                                        : padded(keyword, keyword_bytes) + "= ";
}

std::string line_of(const std::string& start, std::string_view comment) {
  return padded(comment.empty() ? start : start + " / " + std::string(comment), card_bytes);
}

/// What follows the equals sign in one line.
struct Field {
  std::string value;
  std::string comment;
  bool is_quoted = false;
  /// Whether its quotes are in order.
  bool is_sound = true;
};

Field field_in(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  const auto comment_from = [&](std::size_t slash) {
    return slash == none ? "" : trimmed(text.substr(slash + 1));
  };
  if (first == none || text[first] != '\'')
    return {.value = trimmed(text.substr(0, text.find('/'))), .comment = comment_from(text.find('/'))};
  Field field{.value = {}, .comment = {}, .is_quoted = true};
  for (std::size_t at = first + 1; at < text.size(); ++at) {
    if (text.substr(at).starts_with("''")) {
      ++at;
    } else if (text[at] == '\'') {
      const std::size_t next = text.find_first_not_of(' ', at + 1);
      if (next == none || text[next] == '/') {
        field.comment = comment_from(next);
        return field;
      }
      field.is_sound = false;
      // An apostrophe inside a word was not doubled. Any other ends the value.
      if (next > at + 1) return field;
    }
    field.value += text[at];
  }
  field.is_sound = false;
  return field;
}

}  // namespace

Card::Card(std::string_view line) : m_lines(padded(line, card_bytes)) {
  for (char& letter : m_lines) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < ' ' || byte > '~') letter = byte < ' ' ? ' ' : '?';
  }
  m_keyword = in_capitals(trimmed(m_lines.substr(0, keyword_bytes)));
  const std::size_t equals = m_lines.find('=');
  if (equals == none || is_commentary(m_keyword) || m_keyword == "CONTINUE") return;
  const std::size_t start = m_lines.starts_with("HIERARCH ") ? keyword_bytes : 0;
  std::string name = in_capitals(trimmed(m_lines.substr(start, equals - start)));
  if (name.empty() || (start == 0 && (name.size() > keyword_bytes || name.find(' ') != none))) return;
  m_keyword = std::move(name);
  m_value_at = equals + 1;
}

Card Card::of_number(std::string_view keyword, double number, std::string_view comment, bool is_real) {
  std::array<char, 32> buffer{};
  const bool is_whole = std::abs(number) < 1e15 && number == std::round(number);
  // Adding 0 turns -0 into 0.
  char* const end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), number + 0.0,
                                  is_whole ? std::chars_format::fixed : std::chars_format::general)
                        .ptr;
  std::string digits = in_capitals({buffer.data(), end});
  if (digits.find('.') == none && (is_real || !is_whole))
    digits.insert(std::min(digits.find('E'), digits.size()), ".0");
  constexpr std::size_t fixed_width = 20;
  if (keyword.size() <= keyword_bytes)
    digits.insert(0, fixed_width - std::min(digits.size(), fixed_width), ' ');
  return Card(line_of(head_for(keyword) + digits, comment));
}

Card Card::of_text(std::string_view keyword, std::string_view text, std::string_view comment) {
  const std::string plain = padded(escaped(text), std::max(escaped(text).size(), keyword_bytes));
  std::string lines;
  std::string line = head_for(keyword) + "'";
  for (const char letter : plain) {
    // There must be room for a doubled quote, the sign of more to come, and the last quote.
    if (line.size() + 4 > card_bytes) lines += padded(std::exchange(line, "CONTINUE  '") + "&'", card_bytes);
    line.append(letter == '\'' ? 2 : 1, letter);
  }
  lines += line_of(line + "'", comment);
  Card card(lines);
  card.m_lines = lines;
  return card;
}

std::string Card::value() const {
  std::string whole;
  for (std::size_t at = 0; has_value() && at < m_lines.size(); at += card_bytes) {
    if (whole.ends_with('&')) whole.pop_back();
    whole += field_in(m_lines.substr(at, card_bytes).substr(at == 0 ? m_value_at : keyword_bytes)).value;
  }
  return trimmed(whole);
}

std::string Card::word() const {
  return in_capitals(value());
}

std::optional<double> Card::number() const {
  std::string digits = word();
  // FITS allows Fortran's exponents.
  std::ranges::replace(digits, 'D', 'E');
  std::ranges::replace(digits, ',', '.');
  return parse_number(digits);
}

std::string Card::comment() const {
  return field_in(m_lines.substr(m_value_at, card_bytes - m_value_at)).comment;
}

bool Card::is(std::string_view patterns) const {
  return has_value() &&
         fnmatch(("@(" + std::string(patterns) + ")").c_str(), m_keyword.c_str(), FNM_EXTMATCH) == 0;
}

bool Card::absorb(const Card& next) {
  if (!has_value() || next.m_keyword != "CONTINUE") return false;
  m_lines += next.m_lines;
  return true;
}

Card Card::renamed(std::string_view keyword) const {
  if (keyword == m_keyword) return *this;
  const Field field = field_in(m_lines.substr(m_value_at, card_bytes - m_value_at));
  if (field.is_quoted) return of_text(keyword, value(), field.comment);
  return Card(line_of(head_for(keyword) + field.value, field.comment));
}

std::string Card::standard_lines() const {
  if (is_commentary(m_keyword)) return padded(m_keyword, keyword_bytes) + m_lines.substr(keyword_bytes);
  if (has_value() && m_lines.starts_with("HIERARCH ")) return m_lines;
  if (!has_value() || m_keyword.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != none)
    return commentary("COMMENT", trimmed(m_lines));
  const Field field = field_in(m_lines.substr(m_value_at, card_bytes - m_value_at));
  const std::string& bare = field.value;
  const bool is_in_place = m_lines.starts_with(head_for(m_keyword));
  if (field.is_quoted && field.is_sound && is_in_place) return m_lines;
  const std::optional<double> amount = field.is_quoted ? std::nullopt : number();
  if (amount && bare.find_first_of("de,") != none)
    return of_number(m_keyword, *amount, field.comment).m_lines;
  if (field.is_quoted || !(amount || bare.empty() || bare == "T" || bare == "F" || bare.starts_with('(')))
    return of_text(m_keyword, value(), field.comment).m_lines;
  return is_in_place ? m_lines.substr(0, card_bytes) : line_of(head_for(m_keyword) + bare, field.comment);
}

std::string commentary(std::string_view keyword, std::string_view text) {
  constexpr std::size_t room = card_bytes - keyword_bytes;
  const std::string plain = escaped(text);
  std::string lines;
  for (std::string_view rest = plain; !rest.empty();) {
    const std::size_t blank = rest.size() > room ? rest.substr(0, room + 1).rfind(' ') : none;
    lines += padded(keyword, keyword_bytes) + padded(rest.substr(0, blank == none ? room : blank), room);
    rest.remove_prefix(blank == none ? std::min(room, rest.size()) : blank + 1);
  }
  return lines;
}

const Card* Cards::find(std::string_view keyword) const {
  const auto found = std::ranges::find_if(
      m_cards, [&](const Card& card) { return card.has_value() && card.keyword() == keyword; });
  return found == m_cards.end() ? nullptr : &*found;
}

std::string Cards::word(std::string_view keyword) const {
  const Card* const card = find(keyword);
  return card == nullptr ? "" : card->word();
}

std::optional<double> Cards::number(std::string_view keyword) const {
  const Card* const card = find(keyword);
  return card == nullptr ? std::nullopt : card->number();
}

bool Cards::has(std::string_view patterns) const {
  return std::ranges::any_of(m_cards, [&](const Card& card) { return card.is(patterns); });
}

void Cards::add(Card card) {
  if (m_cards.empty() || !m_cards.back().absorb(card)) m_cards.push_back(std::move(card));
}

void Cards::add(const Cards& cards) {
  m_cards.insert(m_cards.end(), cards.begin(), cards.end());
}

void Cards::set(Card card) {
  const auto place = std::ranges::find(m_cards, card.keyword(), &Card::keyword) - m_cards.begin();
  std::erase_if(m_cards, [&](const Card& old) { return old.keyword() == card.keyword(); });
  m_cards.insert(m_cards.begin() + place, std::move(card));
}

void Cards::set_number(std::string_view keyword, double number, bool is_real) {
  const Card* const old = find(keyword);
  if (!std::isfinite(number)) {
    std::erase_if(m_cards, [&](const Card& card) { return card.keyword() == keyword; });
  } else if (old == nullptr || old->number() != number) {
    set(Card::of_number(keyword, number, old == nullptr ? "" : old->comment(), is_real));
  }
}

Cards Cards::take_if(const std::function<bool(const Card&)>& unwanted) {
  Cards taken;
  std::erase_if(m_cards, [&](const Card& card) {
    if (!unwanted(card)) return false;
    taken.m_cards.push_back(card);
    return true;
  });
  return taken;
}

Cards Cards::take(std::string_view patterns) {
  return take_if([&](const Card& card) { return card.is(patterns); });
}

}  // namespace kopix::io::fits
