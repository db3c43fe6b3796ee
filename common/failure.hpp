#pragma once

#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <string>

namespace kopix {

/// The command was sound but could not be carried out: exit status 1.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The machine has too little memory for it.
class MemoryFailure : public Failure {
 public:
  using Failure::Failure;
};

/// The command itself is wrong or incomplete: exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream joined;
  (joined << ... << parts);
  return joined.str();
}

// The library has a `fail` of its own. Declared directly in kopix, this one would compete with it wherever an
// argument is a Shape.
namespace of_files {

/// Throws "file: parts...".
template <class Kind = Failure, class... Parts>
[[noreturn]] void fail(const std::filesystem::path& file, const Parts&... parts) {
  throw Kind(text(file.string(), ": ", parts...));
}

}  // namespace of_files
using namespace of_files;

}  // namespace kopix
