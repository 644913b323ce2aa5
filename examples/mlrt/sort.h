#pragma once

#include <mlrt/host_call.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A host primitive in C. `meeting` is for `meet`. */
const char* demo_sort(const mlrt_host_call* call, void* meeting);

/* Returns 1 once both primitives have called it, or 0 if the other one does not come. */
int meet(void* meeting);

#ifdef __cplusplus
}
#endif
