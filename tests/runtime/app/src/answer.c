/* A library that is on no search path, so that the provider loads only if it is bundled. */
int bundled_answer(void) {
  return 42;
}
