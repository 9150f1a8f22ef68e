/* Turns a tree of values into YAML. */
#include "base/yaml_write.h"

#include <yaml.h>

static int append(void *text, unsigned char *bytes, size_t count)
{
    g_string_append_len(text, (const char *)bytes, (gssize)count);
    return 1;
}

/* A few short scalars read best on one line, and so does an item of a list. */
static bool suits_one_line(const fc_value *value, bool is_item)
{
    enum { LONGEST = 60 };
    for (guint i = 0; i < fc_value_count(value); i++)
        if (!fc_value_item(value, i)->text)
            return false;
    g_autofree char *text = fc_value_text(value);
    return is_item || strlen(text) <= LONGEST;
}

static int add_node(yaml_document_t *document, const fc_value *value, bool is_item)
{
    if (value->text) {
        g_autofree char *valid = g_utf8_make_valid(value->text, -1);
        return yaml_document_add_scalar(document, NULL, (yaml_char_t *)valid, -1,
                                        YAML_ANY_SCALAR_STYLE);
    }
    bool flows = suits_one_line(value, is_item);
    int node =
        value->keys
            ? yaml_document_add_mapping(document, NULL,
                                        flows ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE)
            : yaml_document_add_sequence(
                  document, NULL, flows ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
    for (guint i = 0; i < fc_value_count(value); i++) {
        int item = add_node(document, fc_value_item(value, i), !value->keys);
        if (value->keys)
            yaml_document_append_mapping_pair(
                document, node, add_node(document, fc_value_key(value, i), false), item);
        else
            yaml_document_append_sequence_item(document, node, item);
    }
    return node;
}

GString *fc_yaml_write(const fc_value *tree)
{
    GString *text = g_string_new(NULL);
    yaml_document_t document;
    yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
    add_node(&document, tree, false);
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
