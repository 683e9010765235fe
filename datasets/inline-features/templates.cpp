// Instantiates much of the standard library, as a source of template-heavy IR.
// It is compiled, and never run.

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <regex>
#include <sstream>
#include <stdexcept>
#include <unordered_map>
#include <variant>

using Value = std::variant<long, double, std::string>;
using Settings = std::map<std::string, Value>;

Settings parse(const std::string &text) {
  static const std::regex assignment(R"((\w+)\s*=\s*(?:(\d+)|(\d*\.\d+)|(\S+)))");
  Settings settings;
  for (std::sregex_iterator at(text.begin(), text.end(), assignment), end; at != end; ++at) {
    const std::smatch &match = *at;
    if (match[2].matched)
      settings[match[1]] = std::stol(match[2]);
    else if (match[3].matched)
      settings[match[1]] = std::stod(match[3]);
    else
      settings[match[1]] = match[4].str();
  }
  return settings;
}

std::string print(const Settings &settings) {
  std::ostringstream out;
  for (const auto &[name, value] : settings)
    std::visit([&, key = name](const auto &held) { out << key << '=' << held << '\n'; }, value);
  return out.str();
}

std::optional<double> simulate(const Settings &settings) try {
  std::mt19937_64 random(std::get<long>(settings.at("seed")));
  std::normal_distribution<> noise(0, std::get<double>(settings.at("spread")));
  auto samples = std::make_shared<std::deque<double>>();
  std::generate_n(std::back_inserter(*samples), 101, [&] { return noise(random); });
  std::stable_sort(samples->begin(), samples->end(), std::greater<>());

  std::unordered_map<std::string, std::function<double()>> statistics{
      {"median", [samples] { return (*samples)[samples->size() / 2]; }},
      {"sum", [samples] { return std::accumulate(samples->begin(), samples->end(), 0.0); }}};
  return statistics.at(std::get<std::string>(settings.at("statistic")))();
} catch (const std::exception &) {
  return std::nullopt;
}
