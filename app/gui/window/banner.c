#include "window/banner.h"

enum { MOST_MESSAGES = 4 };

struct _VolscopeBanner {
  AdwBin parent;
  GtkWidget *messages;
};

G_DEFINE_FINAL_TYPE(VolscopeBanner, volscope_banner, ADW_TYPE_BIN)

static void keep_newest(VolscopeBanner *self, int count) {
  GtkWidget *label = gtk_widget_get_last_child(self->messages);

  for (GtkWidget *older; label; label = older) {
    older = gtk_widget_get_prev_sibling(label);
    if (count-- <= 0)
      gtk_box_remove(GTK_BOX(self->messages), label);
  }
}

void volscope_banner_hide(VolscopeBanner *self) {
  gtk_widget_set_visible(GTK_WIDGET(self), false);
  gtk_widget_remove_css_class(GTK_WIDGET(self), "failure");
  keep_newest(self, 0);
}

void volscope_banner_show(VolscopeBanner *self, const char *text, bool is_error) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);

  for (GtkWidget *label = gtk_widget_get_first_child(self->messages); label;
       label = gtk_widget_get_next_sibling(label))
    if (g_str_equal(gtk_label_get_text(GTK_LABEL(label)), valid))
      return;

  keep_newest(self, MOST_MESSAGES - 1);
  gtk_box_append(GTK_BOX(self->messages),
                 g_object_new(GTK_TYPE_LABEL, "label", valid, "xalign", 0.0, "wrap", true,
                              "wrap-mode", PANGO_WRAP_WORD_CHAR, "selectable", true, NULL));
  if (is_error)
    gtk_widget_add_css_class(GTK_WIDGET(self), "failure");
  gtk_widget_set_visible(GTK_WIDGET(self), true);
}

static void volscope_banner_class_init(VolscopeBannerClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/org/volscope/Volscope/window/banner.ui");
  gtk_widget_class_bind_template_child(widget_class, VolscopeBanner, messages);
  gtk_widget_class_bind_template_callback(widget_class, volscope_banner_hide);
  gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_ALERT);
}

static void volscope_banner_init(VolscopeBanner *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}
