// Virtual calls, exceptions, lambdas and small templates, with light headers.
#include <cmath>
#include <cstdio>
#include <new>
#include <utility>

template <class T> class Owner {
public:
  explicit Owner(T *pointer = nullptr) : pointer(pointer) {}
  Owner(Owner &&other) noexcept : pointer(std::exchange(other.pointer, nullptr)) {}
  ~Owner() { delete pointer; }
  T *operator->() const { return pointer; }

private:
  T *pointer;
};

struct Degenerate { const char *why; };

struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
};

struct Circle final : Shape {
  explicit Circle(double radius) : radius(radius) {}
  double area() const override { return M_PI * radius * radius; }
  double radius;
};

struct Triangle final : Shape {
  Triangle(double a, double b, double c) : sides{a, b, c} {
    if (a + b <= c) throw Degenerate{"the sides do not meet"};
  }
  double area() const override {
    double half = (sides[0] + sides[1] + sides[2]) / 2, product = half;
    for (double side : sides) product *= half - side;
    return std::sqrt(product);
  }
  double sides[3];
};

template <class Range, class Measure> double total(const Range &items, Measure measure) {
  double sum = 0;
  for (const auto &item : items) sum += measure(item);
  return sum;
}

int main(int argc, char **) try {
  Owner<Shape> shapes[] = {Owner<Shape>(new Circle(argc)), Owner<Shape>(new Triangle(3, 4, argc))};
  std::printf("%f\n", total(shapes, [](const auto &shape) { return shape->area(); }));
} catch (const Degenerate &failure) {
  std::puts(failure.why);
  return 1;
}
