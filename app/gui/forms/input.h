/* The row that chooses one input of an operation: a layer or a file. */
#pragma once

#include "forms/row.h"
#include "session/session.h"

#include <vol/op.h>

#define VOLSCOPE_TYPE_INPUT (volscope_input_get_type())
G_DECLARE_FINAL_TYPE(VolscopeInput, volscope_input, VOLSCOPE, INPUT, VolscopeRow)

/* An operation's first input follows the selected layer. */
VolscopeInput *volscope_input_new(VolscopeSession *session, const VolPort *port, bool is_first);

const VolPort *volscope_input_get_port(VolscopeInput *self);

/* NULL unless a layer is chosen. */
VolLayer *volscope_input_get_layer(VolscopeInput *self);

/* What stands for the input among the words of a step; NULL if none is chosen. */
const char *volscope_input_get_word(VolscopeInput *self);
