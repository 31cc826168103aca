#include "application.h"

#include "core/base.h"
#include "core/exhaustion.h"
#include "core/machine.h"
#include "core/paths.h"

#include <locale.h>
#include <signal.h>

int main(int argc, char **argv) {
  setlocale(LC_ALL, "");
  bindtextdomain(GETTEXT_PACKAGE, vol_paths_get_locale());
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
  textdomain(GETTEXT_PACKAGE);
  g_set_application_name(_("Volscope"));
  vol_exit_on_exhaustion("volscope");
  vol_machine_allow_open_files();

  /* A limit on file size is then an error like any other. */
  sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);

  g_autoptr(VolscopeApplication) application = volscope_application_new();

  return g_application_run(G_APPLICATION(application), argc, argv);
}
