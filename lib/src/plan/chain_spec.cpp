#include <kopix/detail/plan/chain_spec.hpp>

#include <cmath>
#include <iterator>

#include <kopix/detail/plan/checks.hpp>
#include <kopix/error.hpp>

namespace kopix::detail {

void ChainSpec::count_step(std::string_view operation, int images) {
  if (m_steps == max_chain_steps) fail(operation, "a chain may have at most ", max_chain_steps, " steps");
  if (std::ssize(m_images) + images > max_chain_images)
    fail(operation, "the steps of a chain may take at most ", max_chain_images, " images");
  ++m_steps;
}

void ChainSpec::add(std::string_view operation, const Link& link) {
  const bool is_level = link.kind == Link::Kind::clip || link.kind == Link::Kind::threshold ||
                        link.kind == Link::Kind::logarithm;
  if (is_level && (std::isnan(link.a) || std::isnan(link.b)))
    fail(operation, "a level is NaN, but must be a number");
  if (link.kind == Link::Kind::clip && link.a > link.b)
    fail(operation, "low is ", link.a, ", which is above high, ", link.b);
  count_step(operation, 0);
  m_links.push_back(link);
}

void ChainSpec::add(std::string_view operation, Link link, const Region& image) {
  count_step(operation, 1);
  link.image = static_cast<int>(m_images.size());
  m_links.push_back(link);
  m_images.push_back(image);
  m_working = working_type(m_working, image.type);
}

void ChainSpec::add_correction(const Region& offset, const Region& gain, const CorrectOptions& options) {
  if (gain.empty()) return add("correct", {Link::Kind::sum_with_image, -1}, offset);
  count_step("correct", 2);
  m_links.push_back({Link::Kind::correction, options.fill});
  m_images = {offset, gain};
  m_working = working_type(m_working, offset.type, gain.type);
}

void ChainSpec::add_conversion(ElementType type, const ConvertOptions& options) {
  if (is_complex(type)) fail("convert", "a chain cannot convert to ", type);
  if (!options.channel_scales.values().empty() || !options.channel_offsets.values().empty())
    fail("convert", "a chain takes one scale and one offset for all channels");
  check_finite("convert", "scale", options.scale, ElementType::f64);
  check_finite("convert", "offset", options.offset, ElementType::f64);
  count_step("convert", 0);
  const bool truncates = options.rounding == Rounding::truncate && is_integer(type);
  if (truncates || options.scale != 1 || options.offset != 0)
    m_links.push_back(
        {truncates ? Link::Kind::truncated_affine : Link::Kind::affine, options.scale, options.offset});
  m_links.push_back({.kind = Link::Kind::rounding, .type = type});
  m_working = working_type(m_working, type);
}

std::optional<ConvertOptions> ChainSpec::as_conversion(ElementType destination) const {
  if (m_links.empty()) return ConvertOptions{};
  const Link& first = m_links.front();
  const Link& last = m_links.back();
  if (m_steps > 1 || last.kind != Link::Kind::rounding || last.type != destination) return std::nullopt;
  if (m_links.size() == 1) return ConvertOptions{};
  return ConvertOptions{first.a, first.b,
                        first.kind == Link::Kind::truncated_affine ? Rounding::truncate : Rounding::nearest};
}

}  // namespace kopix::detail
