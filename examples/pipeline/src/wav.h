/* Reads the samples of a WAV file in place. */
#pragma once

#include <stdbool.h>

#include <mln/c/sdk.h>

typedef struct wav {
  mln_buffer file;
  size_t start;  /* Of the samples, in the file. */
  size_t length; /* Samples in each channel: at least one. */
  uint32_t rate;
  size_t channels;
  size_t sample_bytes;
  bool is_float;
} wav;

/* Fails the invocation unless `file` is a WAV file of PCM or float samples. */
wav wav_open(mln_buffer file);

/* The mean of the channels from the sample `first` on, with full scale at 1. There is silence
 * before the start and after the end. */
void wav_read(const wav* sound, int64_t first, float* samples, size_t count);
