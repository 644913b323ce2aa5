#include "settings.hpp"

#include <nlohmann/json.hpp>

#include <mln/sdk/text.hpp>

#include "buffers.hpp"

namespace Llama {

Settings::Settings(Mln::Runtime::Session& session)
    : sizes(read_object<Sizes>(session.asset(LLAMA_GRAPH "/sizes"))) {
  const std::string text = Mln::Sdk::read_bytes(session.asset(LLAMA_GRAPH "/generation"));
  const auto packed = nlohmann::json::parse(text.data(), text.data() + text.size());
  const auto& fields = packed.get_ref<const nlohmann::json::object_t&>();
  const auto field = [&](const char* key) -> const nlohmann::json& { return fields.at(key); };

  sampling = {.repetition_penalty = field("repetition_penalty").get<double>(),
              .temperature = field("temperature").get<double>(),
              .top_k = field("top_k").get<std::uint64_t>(),
              .top_p = field("top_p").get<double>()};
  max_new_tokens = field("max_new_tokens").get<std::uint64_t>();
  max_length = field("max_length").get<std::uint64_t>();
  for (const auto& token : field("stop_tokens").get_ref<const nlohmann::json::array_t&>()) {
    stop_tokens.push_back(static_cast<std::int32_t>(token.get<std::uint64_t>()));
  }
  for (const auto& [name, token] :
       field("special_tokens").get_ref<const nlohmann::json::object_t&>()) {
    special_tokens.emplace_back(name, token.get_ref<const std::string&>());
  }
  if (field("adds_bos").is_boolean()) adds_bos = field("adds_bos").get<bool>();
  chat_template = field("chat_template").get_ref<const std::string&>();
}

}  // namespace Llama
