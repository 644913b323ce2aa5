/* A WAV file is "RIFF", a size, "WAVE" and then chunks. A chunk is a name of four letters, a size,
 * that many bytes, and one more if they are odd. Numbers are little-endian, as Wasm's are. */

#include "wav.h"

#include <math.h>
#include <string.h>

static const mln_error kNotWav = {
    .domain = "pipeline",
    .code = 1,
    .help = "convert it to PCM, as `ffmpeg -i <file> sound.wav` does"};
static const mln_error kDamaged = {
    .domain = "pipeline", .code = 2, .help = "copy or export the recording again"};

enum { kPcm = 1, kFloat = 3, kExtensible = 0xFFFE };

/* Some editors save floats at the scale of 32-bit integers. Far above that, their power overflows.
 */
static const double kLoudest = 1e12;

static uint64_t number_at(mln_buffer file, size_t offset, size_t bytes) {
  uint64_t value = 0;
  mln_read(file, offset, &value, bytes);
  return value;
}

static bool has_name(mln_buffer file, size_t offset, const char* name) {
  char found[4];
  if (offset + sizeof found > mln_size(file)) return false;
  mln_read(file, offset, found, sizeof found);
  return memcmp(found, name, sizeof found) == 0;
}

static void read_format(wav* sound, size_t start, size_t size) {
  if (size < 16) mln_raise(kDamaged, "the WAV file's `fmt` chunk is cut short");
  unsigned encoding = number_at(sound->file, start, 2);
  if (encoding == kExtensible) {
    if (size < 40) mln_raise(kDamaged, "the WAV file's `fmt` chunk is cut short");
    encoding = number_at(sound->file, start + 24, 2);
  }
  if (encoding != kPcm && encoding != kFloat) {
    mln_raise(kNotWav, "the WAV file is compressed, with the encoding 0x%04X", encoding);
  }
  sound->is_float = encoding == kFloat;
  sound->channels = number_at(sound->file, start + 2, 2);
  sound->rate = number_at(sound->file, start + 4, 4);
  const size_t frame_bytes = number_at(sound->file, start + 12, 2);
  const size_t bits = number_at(sound->file, start + 14, 2);
  /* A sample of 12 or 20 bits is at the top of its bytes, so only their number matters. */
  sound->sample_bytes = (bits + 7) / 8;
  if (sound->rate == 0 || frame_bytes == 0 ||
      frame_bytes != sound->channels * sound->sample_bytes) {
    mln_raise(kDamaged, "the WAV file claims %zu channels of %zu bits in %zu bytes, at %u Hz",
              sound->channels, bits, frame_bytes, sound->rate);
  }
  if (sound->is_float ? bits != 32 && bits != 64 : bits > 32) {
    mln_raise(kNotWav, "the WAV file has %s samples of %zu bits", sound->is_float ? "float" : "PCM",
              bits);
  }
}

/* How many of the `left` bytes are samples, if the `data` chunk claims `size`. */
static size_t data_size(mln_buffer file, uint64_t size, size_t left) {
  /* A program that writes to a pipe, or is stopped, never fills in the sizes. It leaves zero, or a
   * number near 2 or 4 GiB. */
  const bool is_finished = number_at(file, 4, 4) + 8 == mln_size(file);
  if ((size == 0 && !is_finished) || (size > left && size >= 0x7FFF0000)) return left;
  if (size <= left) return size;
  mln_warn(kDamaged, "the WAV file is cut short: it has %zu of its %zu bytes of samples", left,
           (size_t)size);
  return left;
}

wav wav_open(mln_buffer file) {
  const bool is_large = has_name(file, 0, "RF64") || has_name(file, 0, "BW64");
  if (has_name(file, 0, "RIFX")) mln_raise(kNotWav, "the WAV file is big-endian");
  if (!(has_name(file, 0, "RIFF") || is_large) || !has_name(file, 8, "WAVE")) {
    mln_raise(kNotWav, "the input is not a WAV file");
  }
  wav sound = {.file = file};
  uint64_t large_size = UINT32_MAX;
  size_t data_bytes = 0;
  size_t chunk = 12;
  while (mln_size(file) - chunk >= 8 && (sound.rate == 0 || sound.start == 0)) {
    const size_t start = chunk + 8;
    const size_t left = mln_size(file) - start;
    const size_t claimed = number_at(file, chunk + 4, 4);
    size_t size = claimed < left ? claimed : left;
    if (has_name(file, chunk, "fmt ")) read_format(&sound, start, size);
    if (has_name(file, chunk, "ds64") && size >= 16) large_size = number_at(file, start + 8, 8);
    if (has_name(file, chunk, "data")) {
      sound.start = start;
      size = data_bytes = data_size(file, claimed == UINT32_MAX ? large_size : claimed, left);
    }
    chunk = start + size;
    /* Some editors forget the padding, and the next name starts at once. */
    if (size % 2 != 0 && size < left && number_at(file, chunk, 1) <= ' ') ++chunk;
  }
  if (sound.rate == 0 || sound.start == 0) {
    mln_raise(kDamaged, "the WAV file has no `%s` chunk", sound.rate == 0 ? "fmt" : "data");
  }
  sound.length = data_bytes / (sound.channels * sound.sample_bytes);
  if (sound.length == 0) mln_raise(kDamaged, "the WAV file has no samples");
  return sound;
}

static double decode(const wav* sound, const uint8_t* bytes) {
  if (sound->is_float && sound->sample_bytes == sizeof(float)) {
    float value;
    memcpy(&value, bytes, sizeof value);
    return value;
  }
  if (sound->is_float) {
    double value;
    memcpy(&value, bytes, sizeof value);
    return value;
  }
  if (sound->sample_bytes == 1) return (bytes[0] - 128) / 128.0;
  uint32_t bits = 0;
  for (size_t i = 0; i < sound->sample_bytes; ++i) bits = bits >> 8 | (uint32_t)bytes[i] << 24;
  return (int32_t)bits / 0x1p31;
}

void wav_read(const wav* sound, int64_t first, float* samples, size_t count) {
  memset(samples, 0, count * sizeof *samples);
  const int64_t begin = first < 0 ? 0 : first;
  const int64_t end = first + count < sound->length ? first + count : sound->length;
  if (begin >= end) return;
  const size_t frame_bytes = sound->channels * sound->sample_bytes;
  uint8_t* bytes = mln_alloc(end - begin, frame_bytes);
  mln_read(sound->file, sound->start + begin * frame_bytes, bytes, (end - begin) * frame_bytes);
  const uint8_t* next = bytes;
  for (int64_t i = begin; i < end; ++i) {
    double sum = 0;
    for (size_t channel = 0; channel < sound->channels; ++channel, next += sound->sample_bytes) {
      sum += decode(sound, next);
    }
    const double mean = sum / sound->channels;
    if (!(fabs(mean) <= kLoudest)) {
      mln_raise(kDamaged, "the WAV file has the sample %g at %.3f s", mean,
                (double)i / sound->rate);
    }
    samples[i - first] = mean;
  }
  mln_free(bytes);
}
