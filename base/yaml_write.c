/* Turns a tree of values into YAML. */
#include "base/yaml_write.h"

#include <yaml.h>

#include "base/names.h"
#include "base/text.h"

static int append(void *text, unsigned char *bytes, size_t count)
{
    g_string_append_len(text, (const char *)bytes, (gssize)count);
    return 1;
}

static bool has_only_scalars(const fc_value *value)
{
    for (guint i = 0; i < fc_value_count(value); i++)
        if (!fc_value_item(value, i)->text)
            return false;
    return true;
}

/* A few short scalars read best on one line. So does an item of a list, if it holds nothing but
 * scalars and lists of them. */
static bool suits_one_line(const fc_value *value, bool is_item)
{
    enum { LONGEST = 60 };
    for (guint i = 0; i < fc_value_count(value); i++) {
        const fc_value *part = fc_value_item(value, i);
        if (!part->text && !(is_item && part->kind == FC_LIST && has_only_scalars(part)))
            return false;
    }
    g_autofree char *text = is_item ? NULL : fc_value_text(value);
    return is_item || strlen(text) <= LONGEST;
}

/* Without quotes, a no-break space would be read back as a plain one. */
static int add_scalar(yaml_document_t *document, const char *text, bool is_quoted)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return yaml_document_add_scalar(document, NULL, (yaml_char_t *)valid, -1,
                                    is_quoted || strstr(valid, FC_NO_BREAK_SPACE)
                                        ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                        : YAML_ANY_SCALAR_STYLE);
}

/* `key` is that of the value, or of the list that it is in. */
static int add_node(yaml_document_t *document, const fc_value *value, const char *key, bool is_item,
                    const char *quoted_keys)
{
    if (value->text)
        return add_scalar(document, value->text, fc_name_index(key, quoted_keys) >= 0);
    bool flows = suits_one_line(value, is_item);
    int node =
        value->keys
            ? yaml_document_add_mapping(document, NULL,
                                        flows ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE)
            : yaml_document_add_sequence(
                  document, NULL, flows ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
    for (guint i = 0; i < fc_value_count(value); i++) {
        const char *own_key = value->keys ? fc_value_key(value, i)->text : key;
        int item = add_node(document, fc_value_item(value, i), own_key, !value->keys, quoted_keys);
        if (value->keys)
            yaml_document_append_mapping_pair(document, node, add_scalar(document, own_key, false),
                                              item);
        else
            yaml_document_append_sequence_item(document, node, item);
    }
    return node;
}

GString *fc_yaml_write(const fc_value *tree)
{
    return fc_yaml_write_quoting(tree, "");
}

GString *fc_yaml_write_quoting(const fc_value *tree, const char *keys)
{
    GString *text = g_string_new(NULL);
    yaml_document_t document;
    yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
    add_node(&document, tree, "", false, keys);
    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, append, text);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_dump(&emitter, &document);
    yaml_emitter_close(&emitter);
    yaml_emitter_delete(&emitter);
    return text;
}
