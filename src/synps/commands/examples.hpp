#pragma once

// What `synps help` shows below a command's options.

#include <array>

#include "base/help_examples.hpp"

namespace Synps {

/// The overview's have no command.
inline constexpr auto kExamples = std::to_array<Mln::HelpExample>({
    {"", "synps new app --template chat && cd app"},
    {"", R"(synps run -- --input "Why is the sky blue?")"},
    {"new", "synps new app"},
    {"new", "synps new search --template embed"},
    {"init", "synps init --name app"},
    {"add", "synps add tokenizer"},
    {"add", "synps add filters --path ../filters"},
    {"remove", "synps remove tokenizer"},
    {"install", "synps install"},
    {"install", "synps install --locked"},
    {"update", "synps update"},
    {"graph", "synps graph --dot > packages.dot"},
    {"inspect", "synps inspect --release --json"},
    {"build", "synps build --release"},
    {"build", "synps build --explain --jobs 2"},
    {"run", "synps run -- --input Hello"},
    {"test", "synps test"},
    {"clean", "synps clean"},
    {"doctor", "synps doctor"},
    {"completion", "source <(synps completion bash)"},
    {"completion", "synps completion fish > synps.fish"},
    {"help", "synps help build"},
});

}  // namespace Synps
