// Test workload: type erasure, multiple inheritance and variadic templates.
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <type_traits>

namespace events {

template <class... Arguments> class Signal {
  struct Listener {
    virtual ~Listener() {}
    virtual void notify(Arguments...) = 0;
    Listener *next = nullptr;
  };
  template <class Callback> struct Adapter : Listener, Callback {
    explicit Adapter(Callback callback) : Callback(callback) {}
    void notify(Arguments... arguments) override { (*this)(arguments...); }
  };
  Listener *first = nullptr;

public:
  ~Signal() {
    while (Listener *gone = first) {
      first = gone->next;
      delete gone;
    }
  }
  template <class Callback> Signal &operator+=(Callback &&callback) {
    Listener *added = new Adapter<std::decay_t<Callback>>(callback);
    added->next = first;
    first = added;
    return *this;
  }
  void operator()(Arguments... arguments) const {
    for (Listener *listener = first; listener; listener = listener->next) listener->notify(arguments...);
  }
};

enum class Key : unsigned char { Up, Down, Enter };

std::size_t replay(std::initializer_list<Key> keys, const char *label) {
  static std::size_t replays;
  std::size_t cursor = 0;
  Signal<Key, const char *> pressed;
  pressed += [&](Key key, const char *) { cursor += key == Key::Down; };
  pressed += [&](Key key, const char *text) {
    if (key == Key::Enter) cursor += std::strlen(text);
  };
  for (Key key : keys) pressed(key, label);
  return cursor + ++replays;
}

} // namespace events
