#include <string.h>
#include <vowels.h>

unsigned vowels_in(const char* text, size_t size) {
  unsigned count = 0;
  for (size_t i = 0; i < size; ++i) count += memchr(LETTERS, text[i], strlen(LETTERS)) != NULL;
  return count;
}
