// libFuzzer's hooks for inputs of the form `json_and_tail`. Its own changes mostly break the
// syntax, and so never reach what reads the values. These change one value, and leave the rest as
// it is.

#include <algorithm>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "fuzz/harness.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace Fuzz {
namespace {

using Json = nlohmann::json;
using Random = std::minstd_rand;

constexpr std::size_t kGrowth = 64;
/// About as much of a binary file as its header and tables take.
constexpr std::size_t kHeadBytes = 256;

struct Node {
  std::string_view key;  ///< Of the nearest object around it.
  Json* value;
};

void collect(Node node, std::vector<Node>& nodes) {
  nodes.push_back(node);
  if (!node.value->is_structured()) return;
  for (auto child = node.value->begin(); child != node.value->end(); ++child) {
    collect({node.value->is_object() ? child.key() : node.key, &*child}, nodes);
  }
}

std::vector<Node> nodes_of(Json& root) {
  std::vector<Node> nodes;
  collect({"", &root}, nodes);
  return nodes;
}

std::optional<Json> parsed(std::string_view text) {
  return accepted([&] { return Mln::parse_json(text, "the input"); });
}

std::string mutated(std::string_view original) {
  std::string text(original);
  text.resize(original.size() + kGrowth);
  text.resize(
      LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), original.size(), text.size()));
  return text;
}

Json some_number(Random& random) {
  const std::uint64_t power = std::uint64_t{1} << random() % 64;
  const Json numbers{random() % 4, random() % 300, power, power - 1, ~(power - 1), -1, 0.5, -1e308};
  return numbers[random() % numbers.size()];
}

void change_container(Json& container, Random& random) {
  const auto child = std::next(container.begin(), random() % container.size());
  Json copy = *child;
  if (random() % 3 == 0) {
    container.erase(child);
  } else if (container.is_array()) {
    container.insert(container.begin() + random() % (container.size() + 1), std::move(copy));
  } else {
    container[mutated(child.key())] = std::move(copy);
  }
}

void change_value(Json& root, Random& random) {
  const std::vector<Node> nodes = nodes_of(root);
  Json& value = *nodes[random() % nodes.size()].value;
  if (random() % 8 == 0 || value.empty()) {
    value = random() % 4 == 0 ? Json() : Json(*nodes[random() % nodes.size()].value);
  } else if (value.is_structured()) {
    change_container(value, random);
  } else if (value.is_string()) {
    value = mutated(value.get_ref<const std::string&>());
  } else {
    value = value.is_boolean() ? Json(!value.get<bool>()) : some_number(random);
  }
}

/// Puts a value of `donor` where `root` has the same key, or beside what is there.
void graft(Json& root, Json& donor, Random& random) {
  const std::vector<Node> gifts = nodes_of(donor);
  const Node gift = gifts[random() % gifts.size()];
  std::vector<Node> places = nodes_of(root);
  std::erase_if(places, [&](const Node& place) { return place.key != gift.key; });
  if (places.empty()) {
    if (root.is_object()) root[std::string(gift.key)] = *gift.value;
    return;
  }
  Json& place = *places[random() % places.size()].value;
  if (place.is_array() && !gift.value->is_array()) return place.push_back(*gift.value);
  place = *gift.value;
}

std::string printed(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::ignore);
}

std::size_t store(std::string json, std::string_view tail, std::uint8_t* data, std::size_t room) {
  if (!tail.empty()) json.append(1, '\0').append(tail);
  return json.copy(reinterpret_cast<char*>(data), room);
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  Random random(seed);
  const auto [text, tail] = json_and_tail(text_of({data, size}));
  if (random() % 8 == 0) return LLVMFuzzerMutate(data, size, room);
  if (text.starts_with('{') && !tail.empty() && random() % 3 == 0) {
    return store(std::string(text), mutated(tail), data, room);
  }
  if (auto json = parsed(text)) {
    change_value(*json, random);
    return store(printed(*json), tail, data, room);
  }
  if (size <= kHeadBytes || size > room) return LLVMFuzzerMutate(data, size, room);
  LLVMFuzzerMutate(data, kHeadBytes, kHeadBytes);
  return size;
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t first_size,
                                                 const std::uint8_t* second,
                                                 std::size_t second_size, std::uint8_t* data,
                                                 std::size_t room, unsigned seed) {
  Random random(seed);
  const auto [text, tail] = json_and_tail(text_of({first, first_size}));
  const auto [other_text, other_tail] = json_and_tail(text_of({second, second_size}));
  auto json = parsed(text);
  auto donor = parsed(other_text);
  if (!json || !donor) return 0;
  graft(*json, *donor, random);
  return store(printed(*json), random() % 4 == 0 ? other_tail : tail, data, room);
}

}  // namespace Fuzz
