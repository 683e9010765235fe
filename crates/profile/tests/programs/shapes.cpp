// Overloads, templates, operators, lambdas and destructors, for demangling.
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace {
struct Shape {
    virtual ~Shape() = default;
    virtual long area() const = 0;
};

template <typename T, unsigned N> struct Box : Shape {
    std::vector<T> sides = std::vector<T>(N, T(2));
    long area() const override { return sides.size() * sides[0]; }
    bool operator<(const Box &other) const { return area() < other.area(); }
};
}  // namespace

long twice(int value) { return value * 2; }
long twice(const std::string &text) { return text.size() * 2; }
long countdown(long from) { return from ? countdown(from - 1) + 1 : 0; }

int main(int argc, char **) {
    std::map<std::string, std::unique_ptr<Shape>> shapes;
    shapes["int"] = std::make_unique<Box<int, 3>>();
    if (argc > 1) shapes["char"] = std::make_unique<Box<char, 4>>();
    long total = countdown(4) + (argc > 1 ? twice("text") : twice(argc));
    auto add = [&](const Shape &shape) { total += shape.area(); };
    for (auto &entry : shapes) add(*entry.second);
    return total < 0 || Box<long, 1>() < Box<long, 1>();
}
