/* What libFuzzer calls. VOL_FUZZ_TARGET names the target. */
#include "targets.h"

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  targets_init();
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  g_autoptr(GError) error = NULL;

  targets_run(g_getenv("VOL_FUZZ_TARGET"), bytes, length, &error);
  return 0;
}
