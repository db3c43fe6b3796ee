#pragma once

#include <cstddef>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kopix {

/// Thrown for bad arguments, before anything is launched or written.
class Error : public std::runtime_error {
 public:
  /// what() reads "kopix::operation: reason".
  Error(std::string_view operation, const std::string& reason)
      : std::runtime_error("kopix::" + std::string(operation) + ": " + reason),
        m_reason_size(reason.size()) {}

  /// The message without the name of the operation.
  [[nodiscard]] std::string_view reason() const {
    const std::string_view message = what();
    return message.substr(message.size() - m_reason_size);
  }

 private:
  std::size_t m_reason_size;
};

/// Thrown where an Image or a plan cannot get its memory.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

namespace detail {

/// Throws an Error whose reason is the parts, joined.
template <class Kind = Error, class... Parts>
[[noreturn]] void fail(std::string_view operation, const Parts&... parts) {
  std::ostringstream reason;
  (reason << ... << parts);
  throw Kind(operation, reason.str());
}

}  // namespace detail
}  // namespace kopix
