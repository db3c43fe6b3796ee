#pragma once

#include <string_view>
#include <type_traits>

#include <kopix/calibration.hpp>
#include <kopix/detail/plan/chain_spec.hpp>
#include <kopix/options/levels.hpp>

// Several pointwise operations in one precompiled kernel, with no image in between.

namespace kopix {
namespace detail {

template <class Exec>
void run_chain(const Exec& exec, std::string_view operation, const Region& source, const Region& destination,
               const ChainSpec& chain);
template <class Exec>
void run_pipeline(const Exec& exec, const Region& source, const Region& destination, const ChainSpec& before,
                  const FilterOptions& filter, const ChainSpec& after);

}  // namespace detail

/// A list of up to max_chain_steps pointwise steps. Each does what the operation of its name does. The chain
/// does not own the images that its steps take, of which there may be max_chain_images.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Chain {
 public:
  /// These four take a number or an image.
  template <class Operand>
  Chain& add(const Operand& operand) {
    return sum("add", 1, operand);
  }

  template <class Operand>
  Chain& subtract(const Operand& operand) {
    return sum("subtract", -1, operand);
  }

  template <class Operand>
  Chain& multiply(const Operand& operand) {
    if constexpr (std::is_arithmetic_v<Operand>) {
      return with("multiply", detail::Link::product(static_cast<double>(operand)));
    } else {
      return with("multiply", {Kind::product_with_image}, detail::readable<Exec>(operand));
    }
  }

  template <class Operand>
  Chain& divide(const Operand& operand) {
    if constexpr (std::is_arithmetic_v<Operand>) {
      return with("divide", {Kind::quotient, static_cast<double>(operand)});
    } else {
      return with("divide", {Kind::quotient_by_image}, detail::readable<Exec>(operand));
    }
  }

  /// It takes one image, or two with a flat.
  Chain& correct(const CalibrationView<Exec>& view, const CorrectOptions& options = {}) {
    m_spec.add_correction(region_of(view.offset), region_of(view.gain), options);
    return *this;
  }

  Chain& correct(const CalibrationPlan<Exec>& plan, const CorrectOptions& options = {}) {
    return correct(CalibrationView<Exec>{plan.offset(), plan.gain()}, options);
  }

  Chain& clip(const ClipOptions& options) { return with("clip", {Kind::clip, options.low, options.high}); }
  Chain& threshold(const ThresholdOptions& options) {
    return with("threshold", {Kind::threshold, options.above});
  }
  Chain& logarithm(const LogarithmOptions& options = {}) {
    return with("logarithm", {Kind::logarithm, options.floor, 1});
  }
  Chain& minus_log(const MinusLogOptions& options = {}) {
    return with("minus_log", {Kind::logarithm, options.floor, -1});
  }

  /// The values go on as an image of that type would hold them.
  Chain& convert(ElementType type, const ConvertOptions& options = {}) {
    m_spec.add_conversion(type, options);
    return *this;
  }

 private:
  using Kind = detail::Link::Kind;

  friend const detail::ChainSpec& spec_of(const Chain& chain) { return chain.m_spec; }

  template <class... Images>
  Chain& with(std::string_view operation, const detail::Link& link, const Images&... images) {
    m_spec.add(operation, link, images...);
    return *this;
  }

  template <class Operand>
  Chain& sum(std::string_view operation, double sign, const Operand& operand) {
    if constexpr (std::is_arithmetic_v<Operand>) {
      return with(operation, detail::Link::sum(sign * static_cast<double>(operand)));
    } else {
      return with(operation, {Kind::sum_with_image, sign}, detail::readable<Exec>(operand));
    }
  }

  detail::ChainSpec m_spec;
};

/// Passes each pixel through the chain. All steps run in the working type of the images and of the types that
/// the chain converts to. The destination is exactly one of the images, or disjoint from all.
template <class Exec, class Source, class Destination>
void pointwise(const Exec& exec, const Source& source, const Destination& destination,
               const Chain<Exec>& chain) {
  detail::run_chain(detail::precompiled(exec), "pointwise", detail::readable<Exec>(source),
                    detail::writable<Exec>(destination), spec_of(chain));
}

/// destination = after(filter(before(source))), in that same working type. Only `before` may take images.
template <class Exec, class Source, class Destination>
void pipeline(const Exec& exec, const Source& source, const Destination& destination,
              const Chain<Exec>& before, const FilterOptions& filter, const Chain<Exec>& after) {
  detail::run_pipeline(detail::precompiled(exec), detail::readable<Exec>(source),
                       detail::writable<Exec>(destination), spec_of(before), filter, spec_of(after));
}

}  // namespace kopix
