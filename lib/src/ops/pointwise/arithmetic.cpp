#include <kopix/arithmetic.hpp>

#include <kopix/detail/map/map.hpp>

#include "backend/dispatch.hpp"

namespace kopix::detail {
namespace {

/// Adds or subtracts in one kernel. Multiplying by a sign of 1 or -1 is exact.
template <class Working>
struct SignedSum {
  Working sign;

  KOPIX_INLINE Working operator()(Working left, Working right) const {
    return multiply_add(right, sign, left);
  }
};

struct Multiplication {
  template <class Working>
  KOPIX_INLINE Working operator()(Working left, Working right) const {
    return left * right;
  }
};

struct Ratio {
  template <class Working>
  KOPIX_INLINE Working operator()(Working left, Working right) const {
    return left / right;
  }
};

template <class Operands>
using Binary = Signature<Operands, Operands, Operands>;

template <class Working, class Exec, class Functor>
void run_binary(const Exec& exec, std::string_view operation, const Walk& walk, const Functor& functor) {
  using Mixed = Binary<AnyTypeAs<Working>>;
  if constexpr (std::is_same_v<Working, float>) {
    // The mixed kernel's packs are sized for f32. If all operands have one narrower type, a kernel of that
    // type makes full 16-byte accesses.
    const ElementType type = walk.operands[0].type;
    if (type != ElementType::f32 && walk.operands[1].type == type && walk.operands[2].type == type) {
      return with_type_in(SmallTypes{}, type, [&](auto zero) {
        run_map<Binary<Access<float, decltype(zero)>>, Mixed>(exec, operation, walk, functor);
      });
    }
  }
  run_map<Mixed>(exec, operation, walk, functor);
}

struct Names {
  std::string_view operation;
  std::string_view left = "left";
  std::string_view right = "right";
};

/// In the order of Arithmetic.
constexpr std::array<Names, 6> all_names{
    {{"add"}, {"subtract"}, {"multiply"}, {"divide"}, {"correct", "raw", "dark"}, {"tophat", "source"}}};

}  // namespace

template <class Exec>
void run_arithmetic(const Exec& exec, Arithmetic kind, const Region& left, const Region& right,
                    const Region& destination) {
  const Names& names = all_names.at(static_cast<std::size_t>(kind));
  const Walk walk = pointwise_walk(names.operation, {{names.left, left}, {names.right, right}}, destination);
  with_working_type(working_type(left.type, right.type, destination.type), [&](auto zero) {
    using Working = decltype(zero);
    if (kind == Arithmetic::multiply) {
      run_binary<Working>(exec, names.operation, walk, Multiplication{});
    } else if (kind == Arithmetic::divide) {
      run_binary<Working>(exec, names.operation, walk, Ratio{});
    } else {
      run_binary<Working>(exec, names.operation, walk,
                          SignedSum<Working>{kind == Arithmetic::add ? Working{1} : Working{-1}});
    }
  });
}

#define KOPIX_INSTANTIATE(Exec) \
  template void run_arithmetic(const Exec&, Arithmetic, const Region&, const Region&, const Region&);
KOPIX_FOR_EACH_SPACE(KOPIX_INSTANTIATE)
#undef KOPIX_INSTANTIATE

}  // namespace kopix::detail
