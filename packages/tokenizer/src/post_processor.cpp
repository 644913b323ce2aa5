#include "post_processor.hpp"

#include <tokenizer/stages.hpp>

#include "errors.hpp"

namespace Tokenizers {
namespace {

/// Each piece of a template may name the same long list of ids.
constexpr std::size_t MaxTemplateSize = 256;

void check_template_size(std::size_t count) {
  if (count <= MaxTemplateSize) return;
  Mln::raise(Errors::PastLimit, "the length of the post-processor's template", MaxTemplateSize);
}

TokenId id_of_pair(const Setting& pair) {
  const std::vector<Setting> items = pair.items();
  if (items.size() != 2) pair.reject("must be a token and its id");
  return items[1].id();
}

PostProcessor read_template(const Setting& setting) {
  PostProcessor result;
  int sequences = 0;
  const std::vector<Setting> pieces = setting["single"].items();
  check_template_size(pieces.size());
  for (const Setting& piece : pieces) {
    if (const Setting sequence = piece["Sequence"]; !sequence.is_null()) {
      if (sequence["id"].text() != "A") sequence["id"].reject("must be `A`");
      ++sequences;
      continue;
    }
    const Setting token = setting["special_tokens"][piece["SpecialToken"]["id"].text()];
    for (const Setting& id : token["ids"].items()) {
      (sequences == 0 ? result.before : result.after).push_back(id.id());
    }
    check_template_size(result.before.size() + result.after.size());
  }
  if (sequences != 1) setting["single"].refuse("it must have the text, `$A`, exactly once");
  return result;
}

}  // namespace

PostProcessor read_post_processor(const Setting& setting) {
  PostProcessor result;
  for (const Setting& step : steps_of(setting, "processors")) {
    const std::string_view type = step["type"].text();
    if (type == "ByteLevel") continue;  // It changes only offsets.
    if (!result.before.empty() || !result.after.empty()) {
      step["type"].refuse("only one step of a post-processor may add tokens");
    }
    if (type == "TemplateProcessing") {
      result = read_template(step);
    } else if (type == "RobertaProcessing" || type == "BertProcessing") {
      result = {{id_of_pair(step["cls"])}, {id_of_pair(step["sep"])}};
    } else {
      step["type"].refuse(kPostProcessors.help());
    }
  }
  return result;
}

}  // namespace Tokenizers
