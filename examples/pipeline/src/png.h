/* Writes PNG files. */
#pragma once

#include <mln/c/sdk.h>

typedef struct png_picture {
  uint32_t width, height;  /* The width is below 65,535. */
  const uint8_t* pixels;   /* Rows from the top, of indices into the palette. */
  const uint8_t* palette;  /* 256 times red, green and blue. */
  const char* description; /* Viewers show it among the file's properties. */
} png_picture;

mln_buffer png_encode(const png_picture* picture);
