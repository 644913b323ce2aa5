#pragma once

#include <stddef.h>

__attribute__((visibility("default"))) unsigned vowels_in(const char* text, size_t size);
