// Reads the layouts of `packing.hpp` from the binding `weights`, in words of 16 bytes.
//
// A word has `kWordQuads` times four rows, by `kWordInputs` inputs. A slice is the words that hold
// those inputs for all 16 rows of a panel, and a lane is a word's place in its slice.

#if defined(CODEC_f32)
CONSTANT int kWordQuads = 1;
CONSTANT int kWordInputs = 1;
#elif defined(CODEC_f16) || defined(CODEC_bf16)
CONSTANT int kWordQuads = 2;
CONSTANT int kWordInputs = 1;
#else
#define HAS_SCALES
CONSTANT int kWordQuads = 1;
#ifdef CODEC_q8
CONSTANT int kWordInputs = 4;
#else
CONSTANT int kWordInputs = 8;
#endif
#endif

CONSTANT int kWordRows = 4 * kWordQuads;
CONSTANT int kLanes = 16 / kWordRows;

#ifdef HAS_SCALES
VIEW(1, uvec2, weight_scales, weights)

CONSTANT int kBlockSlices = 32 / kWordInputs;
CONSTANT int kCodeWords = kBlockSlices * kLanes;

struct Word {
  uvec4 bits;
  uvec2 scales;
};

// `strip` counts the words of a slice through all panels: it has the rows from `strip * kWordRows`.
// Unsigned numbers are quicker to divide.
Word load_word(uint strip, uint slice, uint width) {
  uint block = (strip / kLanes * ((width + 31) / 32) + slice / kBlockSlices) * (kCodeWords + 2);
  Word word;
  word.bits = weights[block + slice % kBlockSlices * kLanes + strip % kLanes];
  word.scales = weight_scales[2 * (block + kCodeWords) + strip % kLanes];
  return word;
}

vec4 scaled(Word word, vec4 codes) {
  return codes * vec4_of(from_half(word.scales.x), from_half(word.scales.x >> 16),
                         from_half(word.scales.y), from_half(word.scales.y >> 16));
}
#else
struct Word {
  uvec4 bits;
};

Word load_word(uint strip, uint slice, uint width) {
  Word word;
  word.bits = weights[(strip / kLanes * width + slice) * kLanes + strip % kLanes];
  return word;
}

vec4 scaled(Word word, vec4 codes) {
  return codes;
}
#endif

float code_of(Word word, int row, int i) {
#if defined(CODEC_f32)
  return uintBitsToFloat(word.bits[row]);
#elif defined(CODEC_f16)
  return from_half(word.bits[row / 2] >> row % 2 * 16);
#elif defined(CODEC_bf16)
  return uintBitsToFloat(word.bits[row / 2] >> row % 2 * 16 << 16);
#elif defined(CODEC_q8)
  return unbiased_byte(word.bits[row], i, 128);
#else
  return unbiased_byte(word.bits[row] >> i / 4 * 4 & 0x0f0f0f0fu, i % 4, 8);
#endif
}

// Four rows' weights for the word's input `i`, before they are `scaled`.
vec4 codes_of(Word word, int quad, int i) {
  return vec4_of(code_of(word, 4 * quad, i), code_of(word, 4 * quad + 1, i),
                 code_of(word, 4 * quad + 2, i), code_of(word, 4 * quad + 3, i));
}
