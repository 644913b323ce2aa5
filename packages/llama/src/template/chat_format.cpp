#include "chat_format.hpp"

#include <mln/error.hpp>

#include "jinja/renderer.hpp"

namespace Llama {
namespace {

constexpr Mln::Error kNoTemplate{"llama", 4233, "the model has no chat template"};
constexpr Mln::Error kNoMessages{"llama", 4202, "`messages` must hold at least one message"};
constexpr Mln::Error kUnknownRole{
    "llama", 4202, "`messages[{}].role` must be `system`, `user` or `assistant`, but is `{}`"};

/// The build runs a template too, with no sandbox to stop it. A real one does at most a little for
/// each pair of messages.
std::uint64_t max_steps(std::span<const Message> messages) {
  std::uint64_t size = messages.size();
  for (const Message& message : messages) size += message.content.size();
  return 1'000'000 + 256 * size * messages.size();
}

}  // namespace

using Jinja::Value;

ChatFormat::ChatFormat(std::string_view source,
                       std::span<const std::pair<std::string, std::string>> special_tokens)
    : root_(Jinja::parse(source)) {
  if (source.empty()) {
    Mln::raise(Mln::diagnostic(kNoTemplate)
                   .with_help(R"(send {"prompt": "..."}, or build with a model tuned for chat)"));
  }
  for (const auto& [name, token] : special_tokens) {
    set_member(variables_, name, Value::string(token));
  }
  set_member(variables_, "add_generation_prompt", Value::boolean(true));
  set_member(variables_, "tools", Value::none());
  set_member(variables_, "documents", Value::none());
}

ChatFormat::Prompt ChatFormat::apply(std::span<const Message> messages) const {
  if (messages.empty()) Mln::raise(kNoMessages);
  std::vector<Value> values;
  for (const auto& [role, content] : messages) {
    // Templates spell special tokens with the role, as in `<|user|>`, so it cannot be free text.
    if (role != "system" && role != "user" && role != "assistant") {
      Mln::raise(kUnknownRole, values.size(), role);
    }
    Jinja::Members fields;
    set_member(fields, "role", Value::string(role));
    set_member(fields, "content", Value::string(Jinja::Text(content, Jinja::Origin::Message)));
    values.push_back(Value::mapping(std::move(fields)));
  }
  Jinja::Members variables = variables_;
  set_member(variables, "messages", Value::list(std::move(values)));
  const Jinja::Text text = Jinja::render(root_, std::move(variables), max_steps(messages));

  Prompt prompt{std::string(text.view()), {}};
  for (std::uint32_t offset = 0; offset < prompt.text.size(); ++offset) {
    if (text.origin(offset) != Jinja::Origin::Message) continue;
    if (prompt.contents.empty() || prompt.contents.back().end != offset) {
      prompt.contents.push_back({offset, offset});
    }
    ++prompt.contents.back().end;
  }
  return prompt;
}

}  // namespace Llama
