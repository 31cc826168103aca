#include "monkey.h"

#include "op/registry.h"
#include "views/view.h"

enum { MOST_LAYERS = 5 };

typedef bool (*Test)(GtkWidget *widget);

static void collect(GtkWidget *widget, Test suits, GPtrArray *found) {
  if (!gtk_widget_get_mapped(widget) || !gtk_widget_is_sensitive(widget))
    return;
  if (suits(widget))
    g_ptr_array_add(found, widget);
  for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
       child = gtk_widget_get_next_sibling(child))
    collect(child, suits, found);
}

/* One of the widgets on show; or NULL. */
static void *pick_widget(void *within, Test suits) {
  g_autoptr(GPtrArray) found = g_ptr_array_new();

  collect(within, suits, found);
  return found->len > 0 ? found->pdata[monkey_roll((int)found->len)] : NULL;
}

static bool is_control(GtkWidget *widget) {
  return gtk_widget_get_focusable(widget) || GTK_IS_DRAWING_AREA(widget);
}

static bool is_view(GtkWidget *widget) {
  return VOLSCOPE_IS_VIEW(widget);
}

static bool is_popover(GtkWidget *widget) {
  return GTK_IS_POPOVER(widget);
}

static bool is_spin_button(GtkWidget *widget) {
  return GTK_IS_SPIN_BUTTON(widget);
}

static bool is_page(GtkWidget *widget) {
  return ADW_IS_VIEW_STACK(widget);
}

static bool is_operation(GtkWidget *widget) {
  return g_object_get_data(G_OBJECT(widget), "op");
}

static VolscopeSession *get_session(void *window) {
  return volscope_window_get_session(window);
}

static guint count_layers(void *window) {
  return volscope_session_get_scene(get_session(window))->layers->len;
}

static void activate(void *window, const char *name, const char *target) {
  monkey_say("%s %s", name, target ?: "");
  g_action_group_activate_action(window, name, target ? g_variant_new_string(target) : NULL);
}

static void use_control(void *within) {
  static const char *const texts[] = {"",    "0",     "1", "2", "3",  "-1",  "0.5",
                                      "nan", "1,2,3", "x", "9", "50", "1e9", "<é&"};
  static const char *const keys[] = {"space", "Return", "Down", "Right", "End", "Delete"};
  GtkWidget *control = pick_widget(pick_widget(within, is_popover) ?: within, is_control);

  if (!control)
    return;

  monkey_say("%s", G_OBJECT_TYPE_NAME(control));
  gtk_widget_grab_focus(control);
  if (GTK_IS_TEXT(control) && !GTK_IS_SPIN_BUTTON(gtk_widget_get_parent(control))) {
    const char *text = PICK(texts);

    monkey_say("'%s'", text);
    gtk_editable_set_text(GTK_EDITABLE(control), text);
    monkey_press(monkey_roll(2) ? "Return" : "Tab");
  } else if (monkey_roll(2)) {
    monkey_drag(control, 1, monkey_roll(2));
  } else {
    monkey_press(PICK(keys));
  }
}

static void use_sidebar(void *window) {
  use_control(pick_widget(window, is_page) ?: window);
}

static void press_key(void *window) {
  static const char *const keys[] = {
    "Escape",      "Return",
    "Tab",         "Left",
    "Up",          "Page_Up",
    "Page_Down",   "<Shift>Right",
    "<Control>Up", "equal",
    "minus",       "r",
    "v",           "p",
    "comma",       "period",
    "g",           "q",
    "e",           "f",
    "<Alt>Up",     "<Alt>Down",
    "<Alt>1",      "<Alt>2",
    "<Alt>4",      "<Alt><Shift>Up",
    "<Alt>a",      "<Control>l",
    "<Control>z",
  };

  monkey_press(PICK(keys));
}

/* Any that takes no target: saving, exporting, showing a dialog, moving a layer. */
static void use_menu(void *window) {
  g_auto(GStrv) names = g_action_group_list_actions(window);
  const char *name;

  do
    name = names[monkey_roll((int)g_strv_length(names))];
  while (g_action_group_get_action_parameter_type(window, name));
  activate(window, name, NULL);
}

static void open_file(void *window) {
  if (count_layers(window) >= MOST_LAYERS) {
    activate(window, "remove-layer", NULL);
    return;
  }

  g_autofree char *path = monkey_pick_file();

  volscope_window_open(window, path);
}

static void close_window(void *window) {
  gtk_window_close(window);
}

static void undo(void *window) {
  activate(window, "undo", NULL);
}

static void redo(void *window) {
  activate(window, "redo", NULL);
}

static void resize(void *window) {
  gtk_window_set_default_size(window, 400 + monkey_roll(320), 300 + monkey_roll(240));
}

static void switch_view(void *window) {
  static const char *const targets[][2] = {
    {"view", "quad"},
    {"view", "ortho"},
    {"view", "axial"},
    {"view", "sagittal"},
    {"view", "volume"},
    {"view", "mosaic"},
    {"mode", "volume"},
    {"mode", "mip"},
    {"mode", "iso"},
    {"mode", "planes"},
    {"page", "layers"},
    {"page", "view"},
    {"page", "history"},
    {"convention", "neurological"},
    {"convention", "radiological"},
  };
  const char *const *target = PICK(targets);

  activate(window, target[0], target[1]);
}

static void run_step(void *window) {
  static const char *const steps[] = {
    "smooth --sigma 1",
    "median",
    "normalize",
    "threshold --method otsu",
    "components",
    "resample --spacing 3",
    "isosurface --level 0.5",
    "label-surfaces",
    "label-stats",
    "stats",
    "histogram",
    "tsnr",
  };
  VolLayer *layer = volscope_session_get_selected(get_session(window));
  const char *step = PICK(steps);
  g_auto(GStrv) words = g_strsplit(step, " ", -1);
  bool has_room = count_layers(window) < MOST_LAYERS;

  monkey_say("%s", step);
  if (layer)
    volscope_session_run(get_session(window), layer, (const char *const *)words,
                         has_room && monkey_roll(2) ? VOLSCOPE_NEW_LAYER : VOLSCOPE_REPLACE_LAYER);
}

static void cancel_step(void *window) {
  run_step(window);
  activate(window, "cancel", NULL);
}

static void remove_while_filtering(void *window) {
  run_step(window);
  activate(window, "remove-layer", NULL);
}

static void open_form(void *window) {
  activate(window, "page", "operations");

  GtkWidget *row = pick_widget(window, is_operation);

  if (!row)
    return;
  monkey_say("%s", gtk_widget_get_name(row));
  gtk_widget_activate(row);
}

static void use_view(void *window) {
  GtkWidget *view = pick_widget(window, is_view);
  int button = 1 + monkey_roll(5);

  if (view)
    monkey_drag(view, button, button <= 3 ? monkey_roll(3) : 0);
}

static void use_tool(void *window) {
  static const char *const tools[] = {"crosshair", "ruler", "angle", "profile", "region",
                                      "brush",     "brush", "brush", "eraser",  "fill"};

  activate(window, "tool", PICK(tools));

  GtkWidget *view = pick_widget(window, is_view);

  if (view)
    monkey_drag(view, 1, 1 + monkey_roll(3));
}

/* Walks, digs and builds if there is a world; or else makes one. */
static void explore(void *window) {
  static const char *const gaits[] = {"orbit", "walk", "walk", "fly"};
  static const char *const keys[] = {"w", "a", "space", "Down", "Left"};
  bool has_world = vol_scene_find_world(volscope_session_get_scene(get_session(window)));

  if (!has_world && monkey_roll(4)) {
    use_view(window);
    return;
  }

  activate(window, "gait", PICK(gaits));
  monkey_hold(PICK(keys));
  monkey_pause(20);
  monkey_press(monkey_roll(2) ? "q" : "e");
}

static void spoil_file(void *window) {
  monkey_spoil_file();
}

void monkey_act(VolscopeWindow *window) {
  static const struct {
    int weight;
    const char *name;
    void (*act)(void *window);
  } actions[] = {
    {14, "open", open_file},      {1, "close", close_window},
    {12, "undo", undo},           {8, "redo", redo},
    {6, "cancel", cancel_step},   {5, "resize", resize},
    {18, "run", run_step},        {5, "remove", remove_while_filtering},
    {8, "form", open_form},       {14, "switch", switch_view},
    {18, "tool", use_tool},       {12, "view", use_view},
    {5, "explore", explore},      {18, "key", press_key},
    {10, "menu", use_menu},       {22, "sidebar", use_sidebar},
    {14, "control", use_control}, {2, "spoil", spoil_file},
  };
  int total = 0;
  size_t i = 0;

  for (size_t n = 0; n < G_N_ELEMENTS(actions); n++)
    total += actions[n].weight;

  /* An empty window has little else to offer. */
  if (count_layers(window) > 0 || monkey_roll(2))
    for (int roll = monkey_roll(total); roll >= actions[i].weight; i++)
      roll -= actions[i].weight;
  monkey_say("%s", actions[i].name);
  actions[i].act(window);
}

/* The sizes of worlds and figures are kept small. */
static void shrink_numbers(GtkWindow *dialog) {
  g_autoptr(GPtrArray) buttons = g_ptr_array_new();

  collect(GTK_WIDGET(dialog), is_spin_button, buttons);
  for (guint i = 0; i < buttons->len; i++)
    gtk_spin_button_spin(buttons->pdata[i], GTK_SPIN_HOME, 0);
}

/* The toolkit's own dialogs are only closed: some have links to the web. */
void monkey_answer(GtkWindow *dialog) {
  bool is_ours =
    g_str_has_prefix(G_OBJECT_TYPE_NAME(dialog), "Volscope") || ADW_IS_MESSAGE_DIALOG(dialog);

  monkey_say("dialog %s", G_OBJECT_TYPE_NAME(dialog));
  shrink_numbers(dialog);
  if (is_ours && monkey_roll(6))
    use_control(dialog);
  else
    gtk_window_close(dialog);
}
