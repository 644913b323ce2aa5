/* A PNG file is a signature and chunks. A chunk is a size, a name, the contents, and a CRC of those
 * two. Numbers are big-endian. The pixels are a zlib stream, here with no compression. */

#include "png.h"

#include <string.h>

typedef struct writer {
  uint8_t* bytes;
  size_t size;
  size_t chunk; /* Where the open chunk's name is. */
} writer;

static void put(writer* out, const void* bytes, size_t size) {
  memcpy(out->bytes + out->size, bytes, size);
  out->size += size;
}

static void put_number(writer* out, uint32_t value) {
  put(out, (uint8_t[]){value >> 24, value >> 16, value >> 8, value}, 4);
}

static void open_chunk(writer* out, const char* name) {
  out->chunk = out->size += 4;
  put(out, name, 4);
}

static void close_chunk(writer* out) {
  uint32_t crc = UINT32_MAX;
  for (size_t i = out->chunk; i < out->size; ++i) {
    crc ^= out->bytes[i];
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
  }
  put_number(&(writer){.bytes = out->bytes, .size = out->chunk - 4}, out->size - out->chunk - 4);
  put_number(out, ~crc);
}

/* Each row is a stored block of its own, and starts with the number of its filter: none. */
static void put_pixels(writer* out, const png_picture* picture) {
  const uint16_t length = picture->width + 1;
  uint32_t sum = 1;
  uint32_t sum_of_sums = 0;
  put(out, "\x78\x01", 2);
  for (uint32_t y = 0; y < picture->height; ++y) {
    put(out, (uint8_t[]){y + 1 == picture->height, length, length >> 8, ~length, ~length >> 8, 0},
        6);
    put(out, picture->pixels + y * picture->width, picture->width);
    for (size_t i = out->size - length; i < out->size; ++i) {
      sum = (sum + out->bytes[i]) % 65521;
      sum_of_sums = (sum_of_sums + sum) % 65521;
    }
  }
  put_number(out, sum_of_sums << 16 | sum);
}

mln_buffer png_encode(const png_picture* picture) {
  enum { kPaletteBytes = 256 * 3, kFramingBytes = 128, kBitDepth = 8, kIndexedColor = 3 };
  const size_t description_size = strlen(picture->description);
  const size_t pixel_bytes = (picture->width + 6) * picture->height;
  writer out = {.bytes =
                    mln_alloc(kFramingBytes + kPaletteBytes + description_size + pixel_bytes, 1)};
  put(&out, "\x89PNG\r\n\x1A\n", 8);

  open_chunk(&out, "IHDR");
  put_number(&out, picture->width);
  put_number(&out, picture->height);
  put(&out, (uint8_t[]){kBitDepth, kIndexedColor, 0, 0, 0}, 5);
  close_chunk(&out);

  open_chunk(&out, "PLTE");
  put(&out, picture->palette, kPaletteBytes);
  close_chunk(&out);

  open_chunk(&out, "tEXt");
  put(&out, "Description", sizeof "Description");
  put(&out, picture->description, description_size);
  close_chunk(&out);

  open_chunk(&out, "IDAT");
  put_pixels(&out, picture);
  close_chunk(&out);

  open_chunk(&out, "IEND");
  close_chunk(&out);
  return mln_copy(out.bytes, out.size);
}
