// Test workload: concepts and constant evaluation, with a few warnings.
#include <array>
#include <concepts>
#include <ratio>

template <int Metres, int Seconds, std::floating_point Number = double> struct Quantity {
  Number value;
  constexpr auto operator<=>(const Quantity &) const = default;
  template <int M, int S> constexpr auto operator/(Quantity<M, S, Number> other) const {
    return Quantity<Metres - M, Seconds - S, Number>{value / other.value};
  }
};

template <class T>
concept Speed = requires(T speed) { { speed } -> std::convertible_to<Quantity<1, -1>>; };

constexpr Quantity<1, 0> operator""_km(long double n) { return {double(n * std::kilo::num)}; }
constexpr Quantity<0, 1> operator""_h(long double n) { return {double(n * 3600)}; }

template <std::size_t N> consteval std::array<int, N> primes() {
  std::array<int, N> found{};
  int count = 0;
  for (int candidate = 2; count < N; candidate++) {
    bool divisible = false;
    for (int i = 0; i < count; i++) divisible |= candidate % found[i] == 0;
    if (!divisible) found[count++] = candidate;
  }
  return found;
}

static_assert(primes<20>().back() == 71);
static_assert(Speed<decltype(90.0_km / 1.0_h)>);
static_assert(90.0_km / 1.0_h < 60.0_km / 0.5_h);

bool too_fast(Speed auto speed, int margin) { return speed.value > 36; }
bool check() { return too_fast(140.0_km / 1.0_h, 0); }
