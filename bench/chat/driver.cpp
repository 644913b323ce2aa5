// The main program of both sides of the chat benchmark, so that one piece of code times both.
//
// It loads a model and describes it, then answers each line of JSON with a line of JSON:
//   {"prompt": ..., "max_tokens": ...}  ->  the text and when it came, on CLOCK_MONOTONIC
//   {"score": [ids], "into": path}      ->  {}, once the file has f32 logits for each id

#include <chrono>
#include <exception>
#include <fstream>
#include <iostream>
#include <vector>

#include <nlohmann/json.hpp>

#include "engine.hpp"

namespace Bench {
namespace {

using Json = nlohmann::json;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Json generate(Engine& engine, const Request& request) {
  std::vector<std::string> chunks;
  double first_chunk = 0;
  const double start = now();
  engine.generate(request, [&](std::string_view chunk) {
    if (chunk.empty()) return;
    if (chunks.empty()) first_chunk = now();
    chunks.emplace_back(chunk);
  });
  const double end = now();
  Json reply{{"chunks", chunks}, {"start", start}, {"first_chunk", first_chunk}, {"end", end}};
  if (const auto count = engine.count_tokens(request.prompt)) reply["prompt_tokens"] = *count;
  return reply;
}

Json score(Engine& engine, const std::vector<std::int32_t>& tokens, const std::string& path) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  engine.score(tokens, [&](std::span<const float> logits) {
    file.write(reinterpret_cast<const char*>(logits.data()), logits.size_bytes());
  });
  file.close();
  return Json::object();
}

void send(const Json& reply) {
  std::cout << reply.dump(-1, ' ', true, Json::error_handler_t::replace) << '\n' << std::flush;
}

void serve(Engine& engine) {
  send({{"description", engine.description()}, {"context", engine.context()}});
  for (std::string line; std::getline(std::cin, line);) {
    const Json request = Json::parse(line);
    send(request.contains("score")
             ? score(engine, request.at("score"), request.at("into"))
             : generate(engine, {line, request.at("prompt"), request.at("max_tokens")}));
  }
}

}  // namespace
}  // namespace Bench

int main(int count, char** arguments) {
  try {
    Bench::serve(*Bench::open_engine({arguments + 1, arguments + count}));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
