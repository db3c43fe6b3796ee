#pragma once

#include <string_view>

#include "io/input.hpp"

// Which existing files an output may take the place of. The checks throw if it may not.

namespace kopix::cli {

/// Those that an output stands for: one, or one for each frame.
std::vector<Path> files_of(const io::Output& output, const Contents& result);

/// For a source that the job needs again, or that holds more than one result could. `role` is what it is to
/// the job, such as "dark".
void require_apart(const io::Input& source, std::string_view role, const Path& output);

/// For two outputs of one job, which need not exist yet.
void require_two_files(const Path& output, const Path& other);

/// The output may be the input itself, if the result keeps all that the file holds besides pixels.
void require_input_kept(const io::Input& input, const io::Output& output, const Contents& result);

/// A shell pattern with the output forgotten makes its last file the output. For a command that needs several
/// frames, an input of one frame gives that away.
void require_no_forgotten_output(std::string_view command, const io::Input& input, const io::Output& output);

/// For a result of one frame.
void require_no_stack_replaced(const io::Input& input, const io::ReadOptions& options,
                               const io::Output& output, const Contents& result);

}  // namespace kopix::cli
