#include "forms/row.h"

#include "core/base.h"
#include "op/registry.h"
#include "widgets/wording.h"

typedef struct {
  GtkBox *lines;
  GtkBox *first_line;
  GtkLabel *title;
  GtkLabel *unit;
  GtkLabel *help;
} VolscopeRowPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(VolscopeRow, volscope_row, GTK_TYPE_LIST_BOX_ROW)

void volscope_row_describe(VolscopeRow *self, const char *name, const char *help) {
  VolscopeRowPrivate *row = volscope_row_get_instance_private(self);
  g_autofree char *title = volscope_dup_title(name);
  g_autofree char *prose = volscope_dup_prose(vol_translate(help));

  gtk_widget_set_name(GTK_WIDGET(self), name);
  gtk_label_set_text(row->title, title);
  gtk_label_set_text(row->help, prose);
  gtk_widget_set_visible(GTK_WIDGET(row->help), help != NULL);
}

static void label_control(const VolscopeRowPrivate *row, GtkWidget *control) {
  gtk_accessible_update_property(
    GTK_ACCESSIBLE(control), GTK_ACCESSIBLE_PROPERTY_LABEL, gtk_label_get_text(row->title),
    GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, gtk_label_get_text(row->help), -1);
}

void volscope_row_add_beside(VolscopeRow *self, GtkWidget *control) {
  VolscopeRowPrivate *row = volscope_row_get_instance_private(self);

  label_control(row, control);
  gtk_widget_set_valign(control, GTK_ALIGN_CENTER);
  gtk_box_append(row->first_line, control);
}

void volscope_row_add_under(VolscopeRow *self, GtkWidget *control) {
  VolscopeRowPrivate *row = volscope_row_get_instance_private(self);

  label_control(row, control);
  gtk_box_insert_child_after(row->lines, control,
                             gtk_widget_get_prev_sibling(GTK_WIDGET(row->help)));
}

void volscope_row_set_unit(VolscopeRow *self, const char *unit) {
  VolscopeRowPrivate *row = volscope_row_get_instance_private(self);

  gtk_label_set_text(row->unit, unit);
}

void volscope_row_send_changed(VolscopeRow *self) {
  g_signal_emit_by_name(self, "changed");
}

static void volscope_row_class_init(VolscopeRowClass *class) {
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);

  g_signal_new("changed", VOLSCOPE_TYPE_ROW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
               0);
  gtk_widget_class_set_template_from_resource(widget, "/org/volscope/Volscope/forms/row.ui");
  gtk_widget_class_bind_template_child_private(widget, VolscopeRow, lines);
  gtk_widget_class_bind_template_child_private(widget, VolscopeRow, first_line);
  gtk_widget_class_bind_template_child_private(widget, VolscopeRow, title);
  gtk_widget_class_bind_template_child_private(widget, VolscopeRow, unit);
  gtk_widget_class_bind_template_child_private(widget, VolscopeRow, help);
}

static void volscope_row_init(VolscopeRow *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}
