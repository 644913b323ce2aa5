// One layer of the KV cache of `layout.hpp`, as words of 32 bits. Offsets are in elements.

#ifdef CODEC_f16
CONSTANT int kWordElements = 2;
#else
CONSTANT int kWordElements = 1;
#endif

CONSTANT int kKeyBlock = 16;

int keys_of(int kv_head) {
  return kv_head * 2 * capacity * head_size;
}

int values_of(int kv_head) {
  return keys_of(kv_head) + capacity * head_size;
}

int key_offset(int at, int i) {
  return (at / kKeyBlock * head_size + i) * kKeyBlock + at % kKeyBlock;
}
