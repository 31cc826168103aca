/* Gives each file to the target that its folder is named after, and prints a line for it: the
 * parser's refusal, or "accepted". Paths must be absolute. */
#include "targets.h"

#include <stdio.h>

int main(int argc, char **argv) {
  targets_init();
  for (int i = 1; i < argc; i++) {
    g_autofree char *folder = g_path_get_dirname(argv[i]);
    g_autofree char *target = g_path_get_basename(folder);
    g_autofree char *bytes = NULL;
    g_autoptr(GError) error = NULL;
    size_t length;

    g_assert(g_file_get_contents(argv[i], &bytes, &length, NULL));
    targets_run(target, (const uint8_t *)bytes, length, &error);
    puts(error ? g_strdelimit(error->message, "\n", ' ') : "accepted");
    (void)fflush(stdout);
  }
  return 0;
}
