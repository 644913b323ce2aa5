/* What the orchestration and the graphs agree on. */
#pragma once

enum {
  kWindow = 512,           /* Samples in one transform. */
  kBins = kWindow / 2 + 1, /* Its frequencies, and the picture's height. */
  kWidth = 1024,
  kColumnsInCall = 32,
  kDecibels = 90, /* From the brightest shade to the darkest. */
};
