/* Turns YAML into a tree of values, within the limits on size, depth and aliases. */
#include "base/yaml.h"

#include <string.h>
#include <yaml.h>

#include "base/limits.h"
#include "base/names.h"
#include "base/text.h"

/* A finished node, with the size that it has once its aliases are expanded. */
typedef struct {
    fc_value *value;
    int nodes, height;
    size_t bytes; /* of its scalars */
} subtree;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    fc_diagnostics *diagnostics;
    const char *source;
    bool from_file;
    GHashTable *anchors; /* name -> subtree */
    int nodes;
    size_t bytes;
} loader;

static fc_position position(const loader *self, yaml_mark_t mark)
{
    if (!self->from_file)
        return (fc_position){self->source, 0, 0};
    return (fc_position){self->source, (int)mark.line + 1, (int)mark.column + 1};
}

static bool advance(loader *self)
{
    yaml_event_delete(&self->event);
    if (!fc_is_ok(self->diagnostics))
        return false;
    /* A parser that failed to initialise returns empty events for ever. */
    if (yaml_parser_parse(&self->parser, &self->event) && self->event.type != YAML_NO_EVENT)
        return true;
    const yaml_parser_t *parser = &self->parser;
    const char *problem = parser->problem;
    if (!problem) {
        g_set_error(&self->diagnostics->error, FC_ERROR, FC_ERROR_SYSTEM,
                    "out of memory while reading %s", self->source);
        return false;
    }
    const char *advice = "check the indentation, brackets and quotes";
    if (parser->error == YAML_READER_ERROR)
        advice = "save the file as UTF-8 text";
    else if (strstr(problem, "tab") || strstr(problem, "cannot start any token"))
        advice = "indent with spaces, not tabs, and quote a value that starts with a symbol";
    fc_fail(self->diagnostics, position(self, parser->problem_mark), "not valid YAML: %s; %s",
            problem, advice);
    return false;
}

static bool within_limits(loader *self, int added_nodes, size_t added_bytes, int depth,
                          fc_position at)
{
    self->nodes += added_nodes;
    self->bytes += added_bytes;
    if (self->bytes > FC_MAX_YAML_BYTES)
        fc_fail(self->diagnostics, at, "the file is above the limit of %s, with aliases expanded",
                fc_format_size(FC_MAX_YAML_BYTES).text);
    if (self->nodes > FC_MAX_YAML_NODES)
        fc_fail(self->diagnostics, at,
                "the file is above the limit of a million nodes, with aliases expanded");
    if (depth > FC_MAX_YAML_DEPTH)
        fc_fail(self->diagnostics, at, "the nesting is above the limit of %d levels",
                FC_MAX_YAML_DEPTH);
    return fc_is_ok(self->diagnostics);
}

static subtree read_node(loader *self, int depth);

/* Adds the entries that `<<` brought in, unless the mapping has its own. */
static void inherit(loader *self, fc_value *map, const fc_value *from, GHashTable *seen)
{
    if (from->kind == FC_SCALAR)
        fc_fail(self->diagnostics, from->at, "'<<' takes a mapping or a list of them");
    for (guint i = 0; from->items && i < from->items->len; i++) {
        const fc_value *item = fc_value_item(from, i);
        if (from->kind == FC_LIST)
            inherit(self, map, item, seen);
        else if (g_hash_table_add(seen, fc_name_fold(fc_value_key(from, i)->text)))
            fc_value_append(map, fc_value_ref(fc_value_key(from, i)), fc_value_ref(item));
    }
}

static void read_entries(loader *self, subtree *map, int depth)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(fc_value) inherited = NULL;
    while (advance(self) && self->event.type != YAML_MAPPING_END_EVENT) {
        g_autoptr(fc_value) key = read_node(self, depth).value;
        if (key && (!key->text || !*key->text))
            fc_fail(self->diagnostics, key->at, "a key must be a plain name");
        else if (key && !g_hash_table_add(seen, fc_name_fold(key->text)))
            fc_fail(self->diagnostics, key->at, "the key '%s' is given twice; keep one", key->text);
        subtree item = advance(self) ? read_node(self, depth) : (subtree){0};
        if (!key || !item.value)
            return;
        map->height = MAX(map->height, item.height + 1);
        if (g_strcmp0(key->text, "<<") == 0)
            inherited = item.value;
        else
            fc_value_append(map->value, g_steal_pointer(&key), item.value);
    }
    if (inherited)
        inherit(self, map->value, inherited, seen);
}

static void read_items(loader *self, subtree *list, int depth)
{
    while (advance(self) && self->event.type != YAML_SEQUENCE_END_EVENT) {
        subtree item = read_node(self, depth);
        if (item.value)
            fc_value_append(list->value, NULL, item.value);
        list->height = MAX(list->height, item.height + 1);
    }
}

static subtree read_alias(loader *self, int depth, fc_position at)
{
    const char *name = (const char *)self->event.data.alias.anchor;
    const subtree *known = g_hash_table_lookup(self->anchors, name);
    if (!known)
        fc_fail(self->diagnostics, at, "'*%s' names no anchor; define '&%s' above it", name, name);
    if (!known || !within_limits(self, known->nodes, known->bytes, depth + known->height, at))
        return (subtree){0};
    return (subtree){fc_value_ref(known->value), known->nodes, known->height, known->bytes};
}

/* Reads the node that starts at the current event. Its value is NULL after an error. */
static subtree read_node(loader *self, int depth)
{
    const yaml_event_t *event = &self->event;
    fc_position at = position(self, event->start_mark);
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(self, depth, at);
    int nodes_before = self->nodes;
    size_t bytes_before = self->bytes;
    bool scalar = event->type == YAML_SCALAR_EVENT, list = event->type == YAML_SEQUENCE_START_EVENT;
    if (!within_limits(self, 1, scalar ? event->data.scalar.length : 0, depth + !scalar, at))
        return (subtree){0};
    g_autofree char *anchor = g_strdup((const char *)(scalar ? event->data.scalar.anchor
                                                      : list ? event->data.sequence_start.anchor
                                                             : event->data.mapping_start.anchor));
    subtree node = {fc_value_new(scalar ? FC_SCALAR : list ? FC_LIST : FC_MAP, at), 0, !scalar, 0};
    if (scalar)
        node.value->text = g_strstrip(g_strdup((const char *)event->data.scalar.value));
    else if (list)
        read_items(self, &node, depth + 1);
    else
        read_entries(self, &node, depth + 1);
    node.nodes = self->nodes - nodes_before;
    node.bytes = self->bytes - bytes_before;
    if (!fc_is_ok(self->diagnostics))
        g_clear_pointer(&node.value, fc_value_unref);
    else if (anchor && fc_value_ref(node.value))
        g_hash_table_insert(self->anchors, g_steal_pointer(&anchor), g_memdup2(&node, sizeof node));
    return node;
}

static void free_subtree(void *node)
{
    fc_value_unref(((subtree *)node)->value);
    g_free(node);
}

static fc_value *read_stream(loader *self)
{
    g_autoptr(fc_value) root = NULL;
    while (advance(self) && self->event.type != YAML_STREAM_END_EVENT) {
        if (self->event.type != YAML_DOCUMENT_START_EVENT || !advance(self))
            continue;
        g_autoptr(fc_value) document = read_node(self, 0).value;
        if (!document || (document->text && !*document->text))
            continue;
        if (root)
            fc_fail(self->diagnostics, document->at,
                    "a second YAML document starts here; keep one in a file");
        else
            root = g_steal_pointer(&document);
    }
    if (!root)
        fc_fail(self->diagnostics, position(self, (yaml_mark_t){0}),
                self->from_file ? "the file is empty" : "the value is empty");
    return fc_is_ok(self->diagnostics) ? g_steal_pointer(&root) : NULL;
}

/* Appends the `count` characters at `*kept` to `out`, and moves both cursors past them. */
static void copy_characters(GString *out, const char **kept, const char **skipped, size_t count)
{
    const char *start = *kept;
    for (; count > 0 && **kept; count--) {
        *kept = g_utf8_next_char(*kept);
        *skipped = g_utf8_next_char(*skipped);
    }
    g_string_append_len(out, start, *kept - start);
}

/* fc_text_unpaste, except inside quoted strings. Only the cleaned text can be scanned for those,
 * since a no-break space may be part of the indentation; they are then copied from the original. */
static void unpaste_outside_quotes(GString *text)
{
    g_autoptr(GString) cleaned = g_string_new_len(text->str, (gssize)text->len);
    if (!fc_text_unpaste(cleaned) || !g_utf8_validate(text->str, -1, NULL))
        return;
    g_autofree char *original = g_strdup(text->str);
    size_t start = g_str_has_prefix(original, FC_BYTE_ORDER_MARK) ? strlen(FC_BYTE_ORDER_MARK) : 0;
    const char *in_original = original + start, *in_cleaned = cleaned->str + start;
    g_string_truncate(text, 0);

    yaml_parser_t scanner;
    yaml_parser_initialize(&scanner);
    yaml_parser_set_input_string(&scanner, (const unsigned char *)in_cleaned, strlen(in_cleaned));
    size_t copied = 0; /* libyaml's marks count characters, not bytes */
    yaml_token_t token;
    /* Deep nesting makes the scanner slow, and the loader will refuse it anyway. */
    while (scanner.flow_level <= FC_MAX_YAML_DEPTH && yaml_parser_scan(&scanner, &token) &&
           token.type != YAML_NO_TOKEN) {
        if (token.type == YAML_SCALAR_TOKEN &&
            (token.data.scalar.style == YAML_SINGLE_QUOTED_SCALAR_STYLE ||
             token.data.scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE)) {
            copy_characters(text, &in_cleaned, &in_original, token.start_mark.index - copied);
            copy_characters(text, &in_original, &in_cleaned,
                            token.end_mark.index - token.start_mark.index);
            copied = token.end_mark.index;
        }
        yaml_token_delete(&token);
    }
    yaml_parser_delete(&scanner);
    g_string_append(text, in_cleaned);
}

static fc_value *parse(fc_diagnostics *diagnostics, GString *text, const char *source,
                       bool from_file)
{
    unpaste_outside_quotes(text);
    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_subtree);
    loader self = {.diagnostics = diagnostics,
                   .source = g_intern_string(source),
                   .from_file = from_file,
                   .anchors = anchors};
    yaml_parser_initialize(&self.parser);
    yaml_parser_set_input_string(&self.parser, (const unsigned char *)text->str, text->len);
    fc_value *root = read_stream(&self);
    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.parser);
    return root;
}

fc_value *fc_yaml_load(fc_diagnostics *diagnostics, const char *path)
{
    if (!fc_is_ok(diagnostics))
        return NULL;
    g_autoptr(GString) bytes = fc_text_bytes(path, FC_MAX_YAML_BYTES, &diagnostics->error);
    return bytes ? parse(diagnostics, bytes, path, true) : NULL;
}

fc_value *fc_yaml_parse(fc_diagnostics *diagnostics, const char *text, const char *flag)
{
    g_autoptr(GString) bytes = g_string_new(text);
    return parse(diagnostics, bytes, flag, false);
}

fc_value *fc_yaml_parse_as_file(fc_diagnostics *diagnostics, const char *text, const char *name)
{
    g_autoptr(GString) bytes = g_string_new_len(text, (gssize)strnlen(text, FC_MAX_YAML_BYTES + 1));
    if (bytes->len > FC_MAX_YAML_BYTES)
        fc_fail(diagnostics, FC_NOWHERE, "%s: the text is above the limit of %s", name,
                fc_format_size(FC_MAX_YAML_BYTES).text);
    return parse(diagnostics, bytes, name, true);
}
