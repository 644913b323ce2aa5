/* A WAV file in, and its spectrogram out as a PNG file: time across, and frequency up. */

#include <mln/c/sdk.h>

#include "png.h"
#include "sizes.h"
#include "wav.h"

/* The power of each frequency in each column. A column is the mean of as many windows as it takes
 * for them to overlap by half, so that no sound falls between two. */
static mln_buffer measure(const wav* sound) {
  const size_t windows_in_column = (sound->length - 1) / (kWidth * kWindow / 2) + 1;
  const size_t windows_in_call = windows_in_column * kColumnsInCall;
  const uint64_t window_count = windows_in_column * kWidth;
  float samples[kWindow];
  mln_buffer windows = mln_zeros(windows_in_call * sizeof samples);
  float(*power)[kBins] = mln_alloc(kWidth, sizeof *power);

  for (size_t column = 0; column < kWidth; column += kColumnsInCall) {
    for (size_t i = 0; i < windows_in_call; ++i) {
      const uint64_t window = column * windows_in_column + i;
      const int64_t middle = (2 * window + 1) * sound->length / (2 * window_count);
      wav_read(sound, middle - kWindow / 2, samples, kWindow);
      mln_write(windows, i * sizeof samples, samples, sizeof samples);
    }
    mln_buffer columns = mln_invoke("spectrum.forward", windows);
    mln_read(columns, 0, power[column], mln_size(columns));
    mln_release(columns);
  }
  return mln_copy(power, kWidth * sizeof *power);
}

/* From black through purple and orange to nearly white, brighter at every step. */
static const uint8_t* palette(void) {
  static const int stops[6][3] = {{0, 0, 0},     {50, 15, 100},  {145, 35, 115},
                                  {225, 85, 65}, {250, 170, 45}, {255, 250, 200}};
  uint8_t* colors = mln_alloc(256, 3);
  for (int i = 0; i < 256 * 3; ++i) {
    const int position = i / 3 * 5;
    const int low = stops[position / 256][i % 3];
    const int high = stops[position / 256 + 1][i % 3];
    colors[i] = low + (high - low) * (position % 256) / 256;
  }
  return colors;
}

static mln_buffer forward(mln_buffer input) {
  const wav sound = wav_open(input);
  mln_buffer shades = mln_invoke("shades.forward", measure(&sound));
  mln_buffer description =
      mln_format("0 to %g s across, 0 to %g Hz up, %d dB deep", (double)sound.length / sound.rate,
                 sound.rate / 2.0, kDecibels);
  return png_encode(&(png_picture){.width = kWidth,
                                   .height = kBins,
                                   .pixels = mln_contents(shades),
                                   .palette = palette(),
                                   .description = mln_contents(description)});
}
MLN_ENTRYPOINT(forward);
