/* A call's arguments and results. Running it is in run.c. */
#include "op/call.h"

#include "core/base.h"
#include "core/text.h"
#include "model/data.h"

static int count_ports(const VolPort *ports) {
  int count = 0;

  while (ports[count].name)
    count++;
  return count;
}

VolCall *vol_call_new(const VolOp *op) {
  VolCall *call = g_new0(VolCall, 1);
  int params = 0;

  while (op->params[params].name)
    params++;

  call->op = op;
  call->values = g_new0(VolValue, params + 1);
  call->inputs = g_new0(GPtrArray *, count_ports(op->inputs) + 1);
  call->outputs = g_new0(void *, count_ports(op->outputs) + 1);

  /* The registry has made sure that defaults parse. */
  for (int i = 0; i < params; i++)
    if (op->params[i].fallback)
      vol_value_parse(&call->values[i], &op->params[i], op->params[i].fallback, NULL);
  for (int i = 0; op->inputs[i].name; i++)
    call->inputs[i] = g_ptr_array_new_with_free_func(vol_unref);
  return call;
}

void vol_call_free(VolCall *call) {
  const VolOp *op = call->op;

  vol_call_set_state(call, NULL, NULL);
  for (int i = 0; op->params[i].name; i++)
    vol_value_clear(&call->values[i]);
  for (int i = 0; op->inputs[i].name; i++)
    g_ptr_array_unref(call->inputs[i]);
  for (int i = 0; op->outputs[i].name; i++)
    vol_unref(call->outputs[i]);
  g_free(call->values);
  g_free(call->inputs);
  g_free(call->outputs);
  g_free(call);
}

bool vol_call_set(VolCall *call, const char *name, const char *value, GError **error) {
  const VolParam *param = vol_param_find(call->op->params, name);

  if (!param)
    return vol_fail(error, VOL_ERROR_USAGE, _("%s has no parameter '%s'"), call->op->name, name);

  VolValue *slot = &call->values[param - call->op->params];
  g_autofree char *joined = (param->flags & VOL_PARAM_JOINS) && slot->is_given
                              ? g_strconcat(slot->text, "; ", value, NULL)
                              : NULL;

  if (!vol_value_parse(slot, param, joined ?: value, error))
    return false;
  slot->is_given = true;
  return true;
}

static const VolPort *next_by_position(const VolCall *call) {
  for (int i = 0; call->op->inputs[i].name; i++) {
    const VolPort *port = &call->op->inputs[i];

    if (!(port->flags & VOL_PORT_NAMED) &&
        (call->inputs[i]->len == 0 || (port->flags & VOL_PORT_MANY)))
      return port;
  }
  return NULL;
}

bool vol_call_add_input(VolCall *call, const char *port, void *data, GError **error) {
  const VolOp *op = call->op;
  const VolPort *found = port ? vol_port_find(op->inputs, port) : next_by_position(call);

  if (!found && port)
    return vol_fail(error, VOL_ERROR_USAGE, _("%s has no input '%s'"), op->name, port);
  if (!found)
    return vol_fail(error, VOL_ERROR_USAGE, _("%s takes no more inputs"), op->name);

  if (!(found->kinds & vol_data_get_kind(data))) {
    g_autofree char *wanted = vol_kinds_describe(found->kinds);
    g_autofree char *given = vol_kinds_describe(vol_data_get_kind(data));

    return vol_fail(error, VOL_ERROR_USAGE, _("%s needs %s as its %s, not %s"), op->name, wanted,
                    found->name, given);
  }

  GPtrArray *inputs = call->inputs[found - op->inputs];

  vol_ref(data);
  if (!(found->flags & VOL_PORT_MANY))
    g_ptr_array_set_size(inputs, 0);
  g_ptr_array_add(inputs, data);
  return true;
}

static const VolValue *value_of(const VolCall *call, const char *name) {
  const VolParam *param = vol_param_find(call->op->params, name);

  if (!param)
    g_error("%s has no parameter '%s'", call->op->name, name);
  return &call->values[param - call->op->params];
}

static ptrdiff_t port_index(const VolCall *call, const VolPort *ports, const char *name) {
  const VolPort *port = name ? vol_port_find(ports, name) : ports;

  if (!port || !port->name)
    g_error("%s has no port '%s'", call->op->name, name ?: "");
  return port - ports;
}

VolJob *vol_call_get_job(const VolCall *call) {
  return call->job;
}

bool vol_call_has(const VolCall *call, const char *name) {
  return value_of(call, name)->text != NULL;
}

bool vol_call_is_given(const VolCall *call, const char *name) {
  return value_of(call, name)->is_given;
}

double vol_call_get_real(const VolCall *call, const char *name) {
  return value_of(call, name)->real;
}

int64_t vol_call_get_int(const VolCall *call, const char *name) {
  return value_of(call, name)->integer;
}

bool vol_call_get_bool(const VolCall *call, const char *name) {
  return value_of(call, name)->integer != 0;
}

int vol_call_get_choice(const VolCall *call, const char *name) {
  return vol_call_has(call, name) ? (int)value_of(call, name)->integer : -1;
}

const char *vol_call_get_text(const VolCall *call, const char *name) {
  return value_of(call, name)->text;
}

const double *vol_call_get_list(const VolCall *call, const char *name, int *length) {
  const VolValue *value = value_of(call, name);

  if (length)
    *length = value->length;
  return value->list;
}

bool vol_call_get_per_axis(const VolCall *call, const char *name, double values[3],
                           GError **error) {
  const VolValue *value = value_of(call, name);

  if (value->length != 1 && value->length != 3)
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("--%s takes one number, or one for each of the three axes; write decimals "
                      "with a point"),
                    name);
  for (int axis = 0; axis < 3; axis++)
    values[axis] = value->list[axis % value->length];
  return true;
}

int vol_call_count_inputs(const VolCall *call, const char *port) {
  return (int)call->inputs[port_index(call, call->op->inputs, port)]->len;
}

void *vol_call_get_nth_input(const VolCall *call, const char *port, int index) {
  GPtrArray *inputs = call->inputs[port_index(call, call->op->inputs, port)];

  return index >= 0 && index < (int)inputs->len ? inputs->pdata[index] : NULL;
}

void *vol_call_get_input(const VolCall *call, const char *port) {
  return vol_call_get_nth_input(call, port, 0);
}

const VolHeader *vol_call_get_header(const VolCall *call, const char *port) {
  return vol_volume_get_header(vol_call_get_input(call, port));
}

void *vol_call_get_output(const VolCall *call, const char *port) {
  return call->outputs[port_index(call, call->op->outputs, port)];
}

bool vol_call_wants(const VolCall *call, const char *port) {
  return !(call->unwanted >> port_index(call, call->op->outputs, port) & 1);
}

bool vol_call_set_output(VolCall *call, const char *port, void *data) {
  void **slot = &call->outputs[port_index(call, call->op->outputs, port)];

  vol_unref(*slot);
  *slot = data;
  return data != NULL;
}

void vol_call_set_state(VolCall *call, void *state, GDestroyNotify free_state) {
  if (call->free_state)
    call->free_state(call->state);
  call->state = state;
  call->free_state = free_state;
}

void *vol_call_get_state(const VolCall *call) {
  return call->state;
}

bool vol_call_check(const VolCall *call, GError **error) {
  const VolOp *op = call->op;

  for (int i = 0; op->params[i].name; i++)
    if ((op->params[i].flags & VOL_PARAM_REQUIRED) && !call->values[i].text)
      return vol_fail(error, VOL_ERROR_USAGE,
                      op->params[i].flags & VOL_PARAM_INPUT ? _("%s needs a folder as its %s")
                                                            : _("%s needs --%s"),
                      op->name, op->params[i].name);
  return !op->check || op->check(call, error);
}

bool vol_call_require_either(const VolCall *call, const char *one, const char *other,
                             GError **error) {
  if (vol_call_is_given(call, one) != vol_call_is_given(call, other))
    return true;
  return vol_fail(error, VOL_ERROR_USAGE, _("%s needs either --%s or --%s, and not both"),
                  call->op->name, one, other);
}

static void append_option(GString *line, const char *name, const char *value) {
  g_string_append_printf(line, " --%s", name);
  vol_append_word(line, value);
}

char *vol_call_describe(const VolCall *call) {
  const VolOp *op = call->op;
  GString *line = g_string_new(op->name);

  for (int i = 0; op->inputs[i].name; i++)
    for (guint n = i == 0; n < call->inputs[i]->len; n++) {
      const char *path = vol_data_get_path(call->inputs[i]->pdata[n]) ?: "(unsaved)";

      if (op->inputs[i].flags & VOL_PORT_NAMED)
        append_option(line, op->inputs[i].name, path);
      else
        vol_append_word(line, path);
      vol_data_append_options(call->inputs[i]->pdata[n], line);
    }

  for (int i = 0; op->params[i].name; i++) {
    const VolValue *value = &call->values[i];

    if (value->is_given && op->params[i].type == VOL_PARAM_BOOL)
      g_string_append_printf(line, " --%s%s", value->integer ? "" : "no-", op->params[i].name);
    else if (value->is_given)
      append_option(line, op->params[i].name, value->text);
  }
  return g_string_free(line, false);
}
