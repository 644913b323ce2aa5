/* Preloaded into a build and all that it starts, this counts their steps on the disk in the file
 * FAULT_COUNTER. At step FAULT_AT it kills the build's process group, which the test has made for
 * it; or, if FAULT is "disk", that step and all later ones find the disk full.
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int must_fail(void) {
  const int counter = open(getenv("FAULT_COUNTER"), O_WRONLY | O_APPEND | O_CLOEXEC);
  REAL(write)(counter, ".", 1);
  const off_t step = lseek(counter, 0, SEEK_CUR);
  close(counter);
  if (step < atol(getenv("FAULT_AT"))) return 0;
  if (strcmp(getenv("FAULT"), "disk") != 0) kill(0, SIGKILL);
  errno = ENOSPC;
  return 1;
}

/* A file in memory has no name. */
static int is_on_disk(int file) {
  struct stat status;
  return fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 0;
}

ssize_t write(int file, const void* bytes, size_t size) {
  return is_on_disk(file) && must_fail() ? -1 : REAL(write)(file, bytes, size);
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return is_on_disk(file) && must_fail() ? -1 : REAL(pwrite)(file, bytes, size, offset);
}

int ftruncate(int file, off_t size) {
  return is_on_disk(file) && must_fail() ? -1 : REAL(ftruncate)(file, size);
}

int rename(const char* from, const char* to) {
  return must_fail() ? -1 : REAL(rename)(from, to);
}
