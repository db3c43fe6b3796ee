#pragma once

#include <cstdint>
#include <string_view>

#include <kopix/image_view.hpp>
#include <kopix/registration.hpp>

// The two halves of find_shifts for one frame, between which its features may be changed.

namespace kopix::detail {

/// Gives the frame's features, which lie in the registration's workspace.
template <class Exec>
ImageView<float, typename Exec::memory_space> extract_features(const Exec& exec,
                                                               const Registration<Exec>& registration,
                                                               const Region& frame);

/// Compares whatever those features hold now with the reference's. It also counts the stars that both have.
template <class Exec>
void match_features(const Exec& exec, const Registration<Exec>& registration, std::int64_t rounds,
                    Shift* shift, double* quality, int* shared_stars);

/// Throws for options that a plan cannot take.
const RegistrationOptions& checked(const RegistrationOptions& options);
/// Throws unless the stack's frames have the size of the reference's.
void check_like_reference(std::string_view operation, const Shape& stack, const Shape& reference);
/// Throws unless the View of that name has one element for each frame.
void check_room(std::string_view operation, std::string_view name, std::int64_t room, const Shape& stack);

}  // namespace kopix::detail
