/* Usage: monkey ACTIONS SEED [OPTION OF THE APP...]
 *
 * It prints a line for each action. Every so often it starts afresh with an empty window, and
 * prints the bytes that are then allocated and resident. The seed settles the choices, but not how
 * far the app's threads have come when each is made. */
#include "monkey.h"

#include "application.h"
#include "core/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUND = 500, MOST_WINDOWS = 2 };

/* In milliseconds. */
enum { FRAME = 17, PATIENCE = 1000, DEADLINE = 10000 };

static GRand *dice;
static GHashTable *survivors; /* the sessions and our widgets of windows that have closed */

int monkey_roll(int count) {
  return g_rand_int_range(dice, 0, count);
}

static void set_true(void *flag) {
  *(bool *)flag = true;
}

void monkey_pause(int milliseconds) {
  bool is_over = false;

  gdk_display_sync(gdk_display_get_default());
  g_timeout_add_once(milliseconds, set_true, &is_over);
  while (!is_over)
    g_main_context_iteration(NULL, true);
}

void monkey_say(const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  putchar(' ');
  vprintf(format, arguments);
  va_end(arguments);
}

static void forget(void *unused, GObject *object) {
  g_hash_table_remove(survivors, object);
}

static void await_end(void *object) {
  if (g_str_has_prefix(G_OBJECT_TYPE_NAME(object), "Volscope") &&
      g_hash_table_add(survivors, object))
    g_object_weak_ref(object, forget, NULL);
  if (!GTK_IS_WIDGET(object))
    return;
  for (GtkWidget *child = gtk_widget_get_first_child(object); child;
       child = gtk_widget_get_next_sibling(child))
    await_end(child);
}

static void on_window_removed(GtkApplication *application, VolscopeWindow *window) {
  await_end(window);
  await_end(volscope_window_get_session(window));
}

static void name_survivor(void *object, void *value, void *unused) {
  monkey_say("%s", G_OBJECT_TYPE_NAME(object));
}

/* The newest dialog, or else the newest window; or NULL. */
static GtkWindow *find_front(void) {
  GListModel *windows = gtk_window_get_toplevels();
  GtkWindow *front = NULL;

  for (guint i = 0; i < g_list_model_get_n_items(windows); i++) {
    g_autoptr(GtkWindow) window = g_list_model_get_item(windows, i);

    if (gtk_widget_get_visible(GTK_WIDGET(window)) &&
        (!front || VOLSCOPE_IS_WINDOW(front) || !VOLSCOPE_IS_WINDOW(window)))
      front = window;
  }
  return front;
}

static bool is_busy(void) {
  GtkWindow *front = find_front();

  return VOLSCOPE_IS_WINDOW(front) &&
         volscope_session_is_busy(volscope_window_get_session(VOLSCOPE_WINDOW(front)));
}

/* More often than not, the next action comes before the work is done or a frame is drawn. */
static void wait_or_not(void) {
  if (monkey_roll(3)) {
    monkey_pause(0);
    return;
  }

  for (int waited = 0; waited < PATIENCE && is_busy(); waited += FRAME)
    monkey_pause(FRAME);
  if (is_busy())
    gtk_widget_activate_action(GTK_WIDGET(find_front()), "win.cancel", NULL);
  monkey_pause(FRAME);
}

static void act(GtkApplication *application) {
  GtkWindow *front = find_front();

  if (!front) {
    monkey_say("new window");
    g_action_group_activate_action(G_ACTION_GROUP(application), "new-window", NULL);
    return;
  }

  monkey_focus(front);
  front = find_front();

  GList *windows = gtk_application_get_windows(application);

  if (front && !VOLSCOPE_IS_WINDOW(front))
    monkey_answer(front);
  else if (g_list_length(windows) > MOST_WINDOWS)
    gtk_window_close(g_list_last(windows)->data);
  else if (front)
    monkey_act(VOLSCOPE_WINDOW(front));
}

static void close_all(void) {
  monkey_let_go();
  for (GtkWindow *front; (front = find_front()); monkey_pause(FRAME)) {
    if (ADW_IS_MESSAGE_DIALOG(front))
      adw_message_dialog_response(ADW_MESSAGE_DIALOG(front), "discard");
    if (front == find_front())
      gtk_window_close(front);
  }
}

static bool is_anything_left(void) {
  return g_hash_table_size(survivors) > 0 || vol_memory_get_used() > 0;
}

/* Our widgets, the sessions and all their data must go. GTK may keep the last widget that it gave
 * input to, so there is some for a new window. */
static void start_afresh(GtkApplication *application) {
  close_all();
  g_action_group_activate_action(G_ACTION_GROUP(application), "new-window", NULL);
  monkey_focus(find_front());
  for (int waited = 0; waited < DEADLINE && is_anything_left(); waited += FRAME) {
    monkey_drag(GTK_WIDGET(find_front()), GDK_BUTTON_MIDDLE, 1);
    monkey_pause(FRAME);
  }

  if (is_anything_left()) {
    printf("\nleft behind: %zu bytes of data", (size_t)vol_memory_get_used());
    g_hash_table_foreach(survivors, name_survivor, NULL);
  }
}

#ifdef __SANITIZE_ADDRESS__
size_t __sanitizer_get_current_allocated_bytes(void);
#define count_allocated __sanitizer_get_current_allocated_bytes
#else
static size_t count_allocated(void) {
  return mallinfo2().uordblks + mallinfo2().hblkhd;
}
#endif

static size_t count_resident(void) {
  g_autofree char *pages = NULL;

  g_file_get_contents("/proc/self/statm", &pages, NULL, NULL);
  return strtoull(strchr(pages, ' '), NULL, 10) * getpagesize();
}

static void run(GtkApplication *application, const int *count) {
  g_application_hold(G_APPLICATION(application));
  for (int done = 1; done <= *count; done++) {
    printf("%d", done);
    act(application);
    putchar('\n');
    wait_or_not();

    if (done % ROUND == 0 || done == *count) {
      start_afresh(application);
      printf("\nmemory %d %zu %zu\n", done, count_allocated(), count_resident());
    }
  }
  close_all();
  g_application_release(G_APPLICATION(application));
}

/* Every warning is fatal but one: GTK 4.8 loses count of presses when the widget under a button
 * that is held goes away. */
static GLogWriterOutput write_log(GLogLevelFlags level, const GLogField *fields, gsize count,
                                  void *unused) {
  g_autofree char *text = g_log_writer_format_fields(level, fields, count, false);

  if (strstr(text, "Broken accounting of active state"))
    return G_LOG_WRITER_HANDLED;
  g_log_writer_default(level, fields, count, NULL);
  if (level & (G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL))
    abort();
  return G_LOG_WRITER_HANDLED;
}

int main(int argc, char **argv) {
  if (argc < 3)
    return 2;

  g_autoptr(VolscopeApplication) application = volscope_application_new();
  int count = (int)strtol(argv[1], NULL, 10);

  dice = g_rand_new_with_seed(strtoul(argv[2], NULL, 10));
  survivors = g_hash_table_new(NULL, NULL);
  g_log_set_writer_func(write_log, NULL, NULL);
  setvbuf(stdout, NULL, _IONBF, 0);
  g_signal_connect(application, "window-removed", G_CALLBACK(on_window_removed), NULL);
  g_signal_connect_after(application, "activate", G_CALLBACK(run), &count);
  argv[2] = argv[0];

  Display *manager = monkey_offer_to_drag_windows();
  int status = g_application_run(G_APPLICATION(application), argc - 2, argv + 2);

  XCloseDisplay(manager);
  return status;
}
