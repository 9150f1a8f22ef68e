/* Streams a profiler's file through YAJL. It holds one event at a time, and of that only the values
 * that are used. The small objects beside the events are built whole, with Jansson. */
#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/limits.h"
#include "base/text.h"
#include "models/workload/replay/gpu/pytorch/profile.h"
#include "models/workload/replay/gpu/trace/input.h"

/* How many objects and arrays are open around a key or a value. */
enum { IN_FILE = 1, IN_EVENTS, IN_EVENT, IN_ARGUMENTS, IN_LIST };

enum { MOST_HEADER_VALUES = 1 << 22 };

#define KEY(text)                                                                                  \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }
static const struct {
    const char *text;
    size_t length;
} keys[FC_EVENT_FIELDS] = {
    [FC_EVENT_PHASE] = KEY("ph"),
    [FC_EVENT_CATEGORY] = KEY("cat"),
    [FC_EVENT_NAME] = KEY("name"),
    [FC_EVENT_PROCESS] = KEY("pid"),
    [FC_EVENT_THREAD] = KEY("tid"),
    [FC_EVENT_TIME] = KEY("ts"),
    [FC_EVENT_DURATION] = KEY("dur"),
    [FC_EVENT_CORRELATION] = KEY("correlation"),
    [FC_EVENT_STREAM] = KEY("stream"),
    [FC_EVENT_AWAITED_STREAM] = KEY("wait_on_stream"),
    [FC_EVENT_AWAITED_RECORD] = KEY("wait_on_cuda_event_record_corr_id"),
    [FC_EVENT_COLLECTIVE] = KEY("Collective name"),
    [FC_EVENT_ELEMENTS_IN] = KEY("In msg nelems"),
    [FC_EVENT_ELEMENTS_OUT] = KEY("Out msg nelems"),
    [FC_EVENT_DATATYPE] = KEY("dtype"),
    [FC_EVENT_GROUP_NAME] = KEY("Process Group Name"),
    [FC_EVENT_GROUP_DESCRIPTION] = KEY("Process Group Description"),
    [FC_EVENT_GROUP_RANKS] = KEY("Process Group Ranks"),
    [FC_EVENT_GROUP_SIZE] = KEY("Group size"),
    [FC_EVENT_PEER_POSITION] = KEY("Rank"),
    [FC_EVENT_SOURCE] = KEY("Src Rank"),
    [FC_EVENT_DESTINATION] = KEY("Dst Rank"),
    [FC_EVENT_INPUT_TYPE] = KEY("Input type"),
    [FC_EVENT_CONCRETE_INPUT] = KEY("Concrete Inputs"),
    [FC_EVENT_INPUT_DIMS] = KEY("Input Dims"),
};

typedef struct {
    fc_profile *profile;
    bool only_header;
    int depth;
    enum { OTHER, HEADER, EVENTS } section; /* what the file's current key holds */
    uint64_t tokens;

    fc_profiler_event event;
    bool is_in_arguments;
    int field; /* that the current value belongs to, or FC_NONE */
    /* Of the innermost list of "Input Dims": the product of its numbers, or -1 once it has ended,
     * and how many of them are above 1. */
    double product;
    int dimensions;

    json_t *open[FC_MAX_TRACE_DEPTH + 1]; /* of the header, by depth */
    GString *key;
    int header_values;
} parser;

static bool is_text(const unsigned char *text, size_t length, const char *wanted)
{
    return length == strlen(wanted) && memcmp(text, wanted, length) == 0;
}

static void assign(GString *string, const char *text, size_t length)
{
    g_string_append_len(g_string_truncate(string, 0), text, (gssize)length);
}

/* Takes the value. */
static bool add_to_header(parser *self, json_t *value)
{
    json_t *parent = self->open[self->depth];
    if (json_is_array(parent))
        json_array_append_new(parent, value);
    else
        json_object_set_new_nocheck(parent, self->key->str, value);
    if (++self->header_values > MOST_HEADER_VALUES)
        fc_fail(self->profile->diagnostics, self->profile->at,
                "its list of groups and devices is above the limit of 2^22 values");
    return fc_is_ok(self->profile->diagnostics);
}

static void add_to_event(parser *self, const char *text, size_t length)
{
    fc_profiler_event *event = &self->event;
    if (self->field == FC_EVENT_INPUT_DIMS) {
        assign(event->texts[self->field], text, length);
        double extent = g_ascii_strtod(event->texts[self->field]->str, NULL);
        self->product *= extent;
        self->dimensions += extent > 1;
        return;
    }
    if (self->field == FC_EVENT_INPUT_TYPE && event->present & 1U << self->field)
        return;
    event->concrete_inputs += self->field == FC_EVENT_CONCRETE_INPUT;
    event->present |= 1U << self->field;
    assign(event->texts[self->field], text, length);
}

static int on_number(void *context, const char *text, size_t length)
{
    parser *self = context;
    self->tokens++;
    if (self->section == HEADER) {
        g_autofree char *copy = g_strndup(text, length);
        double number = g_ascii_strtod(copy, NULL);
        return add_to_header(self, json_integer((json_int_t)CLAMP(number, INT_MIN, INT_MAX)));
    }
    if (self->field != FC_NONE)
        add_to_event(self, text, length);
    return true;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    parser *self = context;
    self->tokens++;
    if (self->section == HEADER) {
        g_autofree char *printable = fc_trace_printable((const char *)text, length);
        return add_to_header(self, json_string(printable));
    }
    if (self->field != FC_NONE)
        add_to_event(self, (const char *)text, length);
    return true;
}

static int find_field(const unsigned char *text, size_t length, int first, int end)
{
    for (int field = first; field < end; field++)
        if (keys[field].length == length && memcmp(keys[field].text, text, length) == 0)
            return field;
    return FC_NONE;
}

/* Returns false if the rest of the file is not wanted. */
static bool begin_section(parser *self, const unsigned char *key, size_t length)
{
    self->field = FC_NONE;
    self->section =
        is_text(key, length, "traceEvents") ? EVENTS
        : is_text(key, length, "distributedInfo") || is_text(key, length, "deviceProperties")
            ? HEADER
            : OTHER;
    self->profile->has_events |= self->section == EVENTS;
    if (self->only_header && self->section == EVENTS)
        self->section = OTHER;
    return !self->only_header || !json_object_get(self->profile->header, "distributedInfo");
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    parser *self = context;
    self->tokens++;
    if (self->depth == IN_FILE && !begin_section(self, text, length))
        return false;
    if (self->section == HEADER) {
        assign(self->key, (const char *)text, length);
    } else if (self->section == EVENTS && self->depth == IN_EVENT) {
        self->is_in_arguments = is_text(text, length, "args");
        self->field = find_field(text, length, 0, FC_EVENT_FIRST_ARGUMENT);
    } else {
        self->field =
            self->section == EVENTS && self->depth == IN_ARGUMENTS && self->is_in_arguments
                ? find_field(text, length, FC_EVENT_FIRST_ARGUMENT, FC_EVENT_FIELDS)
                : FC_NONE;
    }
    return true;
}

static bool enter(parser *self, json_t *(*make)(void))
{
    self->tokens++;
    if (self->depth == FC_MAX_TRACE_DEPTH) {
        fc_fail(self->profile->diagnostics, self->profile->at,
                "its JSON is nested deeper than the limit of %d levels", FC_MAX_TRACE_DEPTH);
        return false;
    }
    if (self->section == HEADER && !add_to_header(self, self->open[self->depth + 1] = make()))
        return false;
    self->depth++;
    return true;
}

static int on_object(void *context)
{
    parser *self = context;
    if (self->depth == IN_EVENTS) {
        self->event.present = 0;
        self->event.elements = self->event.dimensions = self->event.concrete_inputs = 0;
    }
    return enter(self, json_object);
}

static int on_object_end(void *context)
{
    parser *self = context;
    self->field = FC_NONE;
    if (self->depth-- == IN_EVENT && self->section == EVENTS)
        fc_profile_add_event(self->profile, &self->event);
    return fc_is_ok(self->profile->diagnostics);
}

static int on_array(void *context)
{
    parser *self = context;
    self->product = 1;
    self->dimensions = 0;
    return enter(self, json_array);
}

/* "Input Dims" has a list of extents for each tensor. That of a single number is empty. */
static int on_array_end(void *context)
{
    parser *self = context;
    fc_profiler_event *event = &self->event;
    if (self->depth-- > IN_LIST && self->field == FC_EVENT_INPUT_DIMS && self->product >= 0) {
        event->dimensions =
            event->present & 1U << self->field ? event->dimensions : self->dimensions;
        event->present |= 1U << self->field;
        event->elements += self->product;
        self->product = -1;
    }
    return true;
}

static void fail_on_syntax(const parser *self, yajl_handle handle, uint64_t offset)
{
    unsigned char *text = yajl_get_error(handle, false, NULL, 0);
    fc_fail(self->profile->diagnostics, self->profile->at,
            "this is not valid JSON near byte %" G_GUINT64_FORMAT " (%s)", offset,
            g_strchomp((char *)text));
    yajl_free_error(handle, text);
}

/* YAJL keeps an unfinished value in memory, so its length is limited. Returns false if it stopped
 * before the end of the file. */
static bool feed(parser *self, yajl_handle handle)
{
    enum { CHUNK_BYTES = 1 << 18 };
    fc_diagnostics *diagnostics = self->profile->diagnostics;
    g_auto(fc_trace_input) input = fc_trace_input_open(diagnostics, self->profile->at.source);
    g_autofree unsigned char *chunk = g_malloc(CHUNK_BYTES);
    uint64_t last_token_at = 0;
    for (size_t count; (count = fc_trace_input_read(&input, chunk, CHUNK_BYTES)) > 0;) {
        size_t mark = strlen(FC_BYTE_ORDER_MARK);
        if (input.bytes == count && count >= mark && memcmp(chunk, FC_BYTE_ORDER_MARK, mark) == 0)
            memset(chunk, ' ', mark);
        uint64_t tokens = self->tokens;
        yajl_status status = yajl_parse(handle, chunk, count);
        if (status == yajl_status_error)
            fail_on_syntax(self, handle, input.bytes - count + yajl_get_bytes_consumed(handle));
        if (status != yajl_status_ok)
            return false;
        last_token_at = self->tokens > tokens ? input.bytes : last_token_at;
        if (input.bytes - last_token_at > FC_MAX_TRACE_VALUE_BYTES)
            fc_fail(diagnostics, input.at,
                    "one value in it, or the space between two, is above the limit of 16 MiB");
    }
    return fc_is_ok(diagnostics);
}

void fc_profile_parse(fc_profile *profile, bool only_header)
{
    static const yajl_callbacks callbacks = {.yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_object_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_array_end};
    g_autoptr(GString) key = g_string_new(NULL);
    parser self = {profile, only_header, .field = FC_NONE, .open[IN_FILE] = profile->header,
                   .key = key};
    for (int field = 0; field < FC_EVENT_FIELDS; field++)
        self.event.texts[field] = g_string_new(NULL);
    yajl_handle handle = yajl_alloc(&callbacks, NULL, &self);
    /* The profiler copies names as they are, and they need not be UTF-8. */
    yajl_config(handle, yajl_dont_validate_strings, 1);
    if (feed(&self, handle)) {
        if (yajl_complete_parse(handle) != yajl_status_ok)
            fc_fail(profile->diagnostics, profile->at, "%s",
                    self.tokens ? "this trace is cut short, in the middle of its JSON; let the "
                                  "profiler finish writing it, or copy it again"
                                : "this file is empty");
        if (!profile->has_events)
            fc_fail(profile->diagnostics, profile->at,
                    "this JSON has no 'traceEvents', so it is not from torch.profiler");
    }
    yajl_free(handle);
    for (int field = 0; field < FC_EVENT_FIELDS; field++)
        g_string_free(self.event.texts[field], TRUE);
}
