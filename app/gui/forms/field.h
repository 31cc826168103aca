/* The row that edits one parameter of an operation or of a format. */
#pragma once

#include "forms/row.h"
#include "session/session.h"

#include <vol/op.h>

#define VOLSCOPE_TYPE_FIELD (volscope_field_get_type())
G_DECLARE_FINAL_TYPE(VolscopeField, volscope_field, VOLSCOPE, FIELD, VolscopeRow)

VolscopeField *volscope_field_new(VolscopeSession *session, const VolParam *param);

const VolParam *volscope_field_get_param(VolscopeField *self);

/* As it would be typed; NULL while it is unset or the default. */
const char *volscope_field_get_text(VolscopeField *self);
void volscope_field_set_text(VolscopeField *self, const char *text);

/* Takes the unit of distances, and the span of a slider over values, from the operation's input,
 * which may be NULL. */
void volscope_field_suit(VolscopeField *self, const VolLayer *input);

/* For a place: keeps it at the crosshair, until the user types another. */
void volscope_field_follow_crosshair(VolscopeField *self);

void volscope_field_add_words(VolscopeField *self, GStrvBuilder *words);
