/* A tree of scalars, lists and mappings that remembers where each node was written. */
#include "base/value.h"

#include <string.h>

#include "base/names.h"
#include "base/units.h"

static void clear(void *memory)
{
    fc_value *value = memory;
    g_free(value->text);
    g_clear_pointer(&value->keys, g_ptr_array_unref);
    g_clear_pointer(&value->items, g_ptr_array_unref);
}

fc_value *fc_value_new(fc_value_kind kind, fc_position at)
{
    fc_value *value = g_atomic_rc_box_new0(fc_value);
    value->kind = kind;
    value->at = at;
    if (kind != FC_SCALAR)
        value->items = g_ptr_array_new_with_free_func(fc_value_unref);
    if (kind == FC_MAP)
        value->keys = g_ptr_array_new_with_free_func(fc_value_unref);
    return value;
}

fc_value *fc_value_scalar(const char *text, fc_position at)
{
    fc_value *value = fc_value_new(FC_SCALAR, at);
    value->text = g_strdup(text);
    return value;
}

fc_value *fc_value_number(double number)
{
    fc_value *value = fc_value_scalar("(a computed number)", (fc_position){0});
    value->is_number = true;
    value->number = number;
    return value;
}

fc_value *fc_value_ref(const fc_value *value)
{
    return value ? g_atomic_rc_box_acquire((fc_value *)value) : NULL;
}

void fc_value_unref(void *value)
{
    if (value)
        g_atomic_rc_box_release_full(value, clear);
}

void fc_value_append(fc_value *parent, fc_value *key, fc_value *item)
{
    if (key)
        g_ptr_array_add(parent->keys, key);
    g_ptr_array_add(parent->items, item);
}

guint fc_value_count(const fc_value *value)
{
    return !value ? 0 : value->items ? value->items->len : 1;
}

const fc_value *fc_value_item(const fc_value *value, guint index)
{
    return value->items ? value->items->pdata[index] : value;
}

const fc_value *fc_value_key(const fc_value *map, guint index)
{
    return map->keys->pdata[index];
}

static int find(const fc_value *map, const char *key)
{
    for (guint i = 0; map && map->keys && i < map->keys->len; i++)
        if (fc_name_equal(key, fc_value_key(map, i)->text))
            return (int)i;
    return -1;
}

const fc_value *fc_value_get(const fc_value *map, const char *key)
{
    int index = find(map, key);
    return index < 0 ? NULL : fc_value_item(map, (guint)index);
}

const fc_value *fc_value_at(const fc_value *map, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    for (char **key = keys; *key; key++)
        map = fc_value_get(map, *key);
    return map;
}

/* An unshared copy of the mapping `base`, which the caller may change. */
static fc_value *editable(const fc_value *base, fc_position at)
{
    fc_value *map = fc_value_new(FC_MAP, base ? base->at : at);
    if (base && base->kind == FC_SCALAR && *base->text)
        fc_value_append(map, fc_value_scalar(FC_BASE_KEY, base->at), fc_value_ref(base));
    for (guint i = 0; base && base->keys && i < base->keys->len; i++)
        fc_value_append(map, fc_value_ref(fc_value_key(base, i)),
                        fc_value_ref(fc_value_item(base, i)));
    return map;
}

/* Takes `item`; NULL removes the key. */
static void put(fc_value *map, const fc_value *key, fc_value *item)
{
    int index = find(map, key->text);
    if (index >= 0 && item) {
        fc_value_unref(map->items->pdata[index]);
        map->items->pdata[index] = item;
    } else if (index >= 0) {
        g_ptr_array_remove_index(map->keys, (guint)index);
        g_ptr_array_remove_index(map->items, (guint)index);
    } else if (item) {
        fc_value_append(map, fc_value_ref(key), item);
    }
}

static bool replaces(const fc_value *base, const fc_value *over)
{
    /* No valid mapping has this many keys, and merging it would take quadratic time. */
    enum { WIDEST_MERGED = 1000 };
    if (over->kind != FC_MAP || fc_value_count(over) > WIDEST_MERGED ||
        fc_value_get(over, "preset"))
        return true;
    const fc_value *old = fc_value_get(base, "kind"), *new = fc_value_get(over, "kind");
    return old && new && old->text &&new->text && !fc_name_equal(old->text, new->text);
}

fc_value *fc_value_merge(const fc_value *base, const fc_value *over)
{
    if (!base || !over || replaces(base, over))
        return fc_value_ref(over ? over : base);
    fc_value *map = editable(base, over->at);
    map->at = over->at;
    for (guint i = 0; i < over->keys->len; i++) {
        const fc_value *key = fc_value_key(over, i);
        put(map, key, fc_value_merge(fc_value_get(map, key->text), fc_value_item(over, i)));
    }
    return map;
}

/* A copy of `tree` with `item` at `path`, which shares every subtree that is off the path. */
static fc_value *with(const fc_value *tree, char *const *path, const fc_value *item)
{
    if (!*path)
        return fc_value_ref(item);
    guint64 index = 0;
    if (item && tree && tree->kind == FC_LIST &&
        g_ascii_string_to_unsigned(*path, 10, 0, G_MAXUINT, &index, NULL) &&
        index < tree->items->len) {
        fc_value *list = fc_value_new(FC_LIST, tree->at);
        for (guint i = 0; i < tree->items->len; i++)
            fc_value_append(list, NULL,
                            i == index ? with(fc_value_item(tree, i), path + 1, item)
                                       : fc_value_ref(fc_value_item(tree, i)));
        return list;
    }
    if (!item && !fc_value_get(tree, *path))
        return fc_value_ref(tree);
    fc_position at = item ? item->at : tree->at;
    fc_value *map = editable(tree, at);
    g_autoptr(fc_value) key = fc_value_scalar(*path, at);
    put(map, key, with(fc_value_get(map, *path), path + 1, item));
    return map;
}

void fc_value_set(fc_value **tree, const char *path, const fc_value *item)
{
    enum { DEEPEST_PATH = 16 };
    g_auto(GStrv) keys = g_strsplit(path, ".", DEEPEST_PATH);
    fc_value *changed = with(*tree, *path ? keys : (char *[]){FC_BASE_KEY, NULL}, item);
    fc_value_unref(*tree);
    *tree = changed;
}

void fc_value_set_text(fc_value **tree, const char *path, const char *text, fc_position at)
{
    g_autoptr(fc_value) item = fc_value_scalar(text, at);
    fc_value_set(tree, path, item);
}

void fc_value_set_figure(fc_value **tree, const char *path, double figure, const char *unit)
{
    g_autoptr(fc_value) item = fc_value_number(figure);
    g_free(item->text);
    item->text = g_strconcat(fc_format_exact(figure).text, unit, NULL);
    fc_value_set(tree, path, item);
}

char *fc_value_path(const fc_value *scalar)
{
    if (scalar->at.line == 0 || g_path_is_absolute(scalar->text))
        return g_strdup(scalar->text);
    /* A file written on Windows separates its folders with backslashes. */
    g_autofree char *relative = g_strdelimit(g_strdup(scalar->text), "\\", '/');
    g_autofree char *folder = g_path_get_dirname(scalar->at.source);
    return strcmp(folder, ".") ? g_build_filename(folder, relative, NULL) : g_strdup(relative);
}

char *fc_value_text(const fc_value *value)
{
    if (value->kind == FC_SCALAR)
        return g_strdup(value->text);
    GString *text = g_string_new(value->keys ? "{" : "[");
    for (guint i = 0; i < value->items->len; i++) {
        g_autofree char *item = fc_value_text(fc_value_item(value, i));
        g_string_append_printf(text, "%s%s%s%s", i ? ", " : "",
                               value->keys ? fc_value_key(value, i)->text : "",
                               value->keys ? ": " : "", item);
    }
    return g_string_free(g_string_append_c(text, value->keys ? '}' : ']'), FALSE);
}

/* Packed strings are escaped, so that any file name arrives unchanged. */
static json_t *pack_string(const char *text)
{
    g_autofree char *escaped = g_strescape(text, NULL);
    return json_string(escaped);
}

/* A node is [kind, source, line, column, text or children]; the source is null for that of the
 * parent, and false for none. */
static json_t *pack(const fc_value *value, const char *parent_source)
{
    const char *source = value->at.source;
    json_t *content = value->text ? pack_string(value->text) : json_array();
    for (guint i = 0; value->items && i < value->items->len; i++) {
        if (value->keys)
            json_array_append_new(content, pack(fc_value_key(value, i), source));
        json_array_append_new(content, pack(fc_value_item(value, i), source));
    }
    return json_pack("[ioiio]", value->kind,
                     source == parent_source ? json_null()
                     : source                ? pack_string(source)
                                             : json_false(),
                     value->at.line, value->at.column, content);
}

json_t *fc_value_pack(const fc_value *value)
{
    return pack(value, NULL);
}

static fc_value *unpack(const json_t *packed, const char *parent_source)
{
    fc_position at = {json_is_null(json_array_get(packed, 1)) ? parent_source : NULL,
                      (int)json_integer_value(json_array_get(packed, 2)),
                      (int)json_integer_value(json_array_get(packed, 3))};
    const char *escaped_source = json_string_value(json_array_get(packed, 1));
    if (escaped_source) {
        g_autofree char *source = g_strcompress(escaped_source);
        at.source = g_intern_string(source);
    }
    fc_value *value = fc_value_new(json_integer_value(json_array_get(packed, 0)), at);
    const json_t *content = json_array_get(packed, 4);
    if (value->kind == FC_SCALAR)
        value->text = g_strcompress(json_string_value(content));
    for (size_t i = 0; i < json_array_size(content);) {
        fc_value *key = value->keys ? unpack(json_array_get(content, i++), at.source) : NULL;
        fc_value_append(value, key, unpack(json_array_get(content, i++), at.source));
    }
    return value;
}

fc_value *fc_value_unpack(const json_t *packed)
{
    return unpack(packed, NULL);
}
