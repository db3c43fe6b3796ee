#pragma once

#include <sstream>
#include <stdexcept>
#include <string_view>

namespace kopix {

/// Thrown for bad arguments, before anything is launched or written.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// Throws an Error that reads "kopix::operation: parts...".
template <class Kind = Error, class... Parts>
[[noreturn]] void fail(std::string_view operation, const Parts&... parts) {
  std::ostringstream message;
  message << "kopix::" << operation << ": ";
  (message << ... << parts);
  throw Kind(message.str());
}

}  // namespace detail
}  // namespace kopix
