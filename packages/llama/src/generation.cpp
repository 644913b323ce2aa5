// The facet is one translation unit, because every build of an application compiles it and the
// standard headers cost more than most of these files.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "generation/generation.cpp"
#include "generation/chat.cpp"
#include "generation/chat_format.cpp"
#include "generation/conversation.cpp"
#include "generation/decoder.cpp"
#include "generation/jinja/builtins.cpp"
#include "generation/jinja/lexer.cpp"
#include "generation/jinja/parser.cpp"
#include "generation/jinja/renderer.cpp"
#include "generation/jinja/text.cpp"
#include "generation/jinja/value.cpp"
#include "generation/request.cpp"
#include "generation/sampler.cpp"
#include "generation/settings.cpp"
#include "generation/text_stream.cpp"
// NOLINTEND(bugprone-suspicious-include)
