/* Key tables: the one declaration of each key of a YAML mapping.
 *
 * The loader, its suggestions for a misspelt key, the JSON Schemas and docs/keys.md all come from
 * these tables. After changing one, run `make reference`.
 *
 *     static const fc_key cache_rows[] = {
 *         {"size", FC_KEY_SIZE, "32MiB", FC_FIELD(cache, bytes), .meaning = "What it holds"},
 *         {"ways", FC_KEY_INT, "8", FC_FIELD(cache, ways), .least = 1, .most = 64,
 *          .meaning = "Its associativity"},
 *         {0}};
 *     static const fc_key_table cache_keys = {"cache", "a cache", cache_rows,
 *                                             .summary = "The last-level cache of a CPU."};
 *
 *     cache settings = {0};
 *     fc_keys_read(diagnostics, map, &cache_keys, &settings);
 */
#pragma once

#include <stddef.h>

#include "base/diagnostics.h"

typedef enum {
    FC_KEY_ANY, /* no one type describes it; see `schema` */
    FC_KEY_TEXT,
    FC_KEY_BOOL,
    FC_KEY_CHOICE, /* one of `choices`; its field gets the position among them */
    FC_KEY_INT,    /* from `least` to `most` */
    FC_KEY_NUMBER,
    FC_KEY_FRACTION, /* 25% or 0.25 */
    FC_KEY_RATIO,    /* 2 or 2:1 */
    FC_KEY_SIZE,
    FC_KEY_TIME,
    FC_KEY_TIME_PER_BYTE,
    FC_KEY_BANDWIDTH,
    FC_KEY_MAPPING, /* with the keys of `table`, or with any keys if that is NULL */
    FC_KEY_INCLUDE, /* not a key: see FC_INCLUDE */
} fc_key_type;

/* How many values of its type a key takes. */
typedef enum {
    FC_ONE,
    FC_ONE_OR_LIST,
    FC_LIST_ONLY,
    FC_BY_NAME, /* a mapping from names that the user chooses to such values */
    FC_SWEEP,   /* one, a list, "a,b" or a doubling range such as 8..1GiB: a run for each value */
} fc_key_shape;

/* The C type of the field that a key fills. FC_FIELD deduces it. */
typedef enum {
    FC_FIELD_NONE, /* hand-written code reads the key */
    FC_FIELD_BOOL,
    FC_FIELD_INT, /* or an enum */
    FC_FIELD_UINT64,
    FC_FIELD_DOUBLE,
    FC_FIELD_OWNED_TEXT, /* char *: a copy, which replaces and frees the text that was there */
    FC_FIELD_TEXT,       /* const char *: points into the tree */
    FC_FIELD_VALUE,      /* const fc_value *: the key's subtree, for hand-written code */
    FC_FIELD_STRUCT,     /* filled from the row's `table` */
} fc_field_type;

typedef struct fc_key_table fc_key_table;

typedef struct {
    const char *name;
    fc_key_type type;
    /* The default, as a user would write it. Without one, a missing key leaves its field as it
     * was, so a caller can put a computed default there first. */
    const char *fallback;
    size_t offset;
    fc_field_type field;

    fc_key_shape shape;
    int least, most; /* a `most` of 0 stands for INT_MAX */

    const char *meaning;      /* Markdown, with no full stop at the end */
    const char *default_text; /* for the reference only: a default that code computes or applies */
    const char *required;     /* the key must be given; this is the example in the error */
    const char *choices;      /* space-separated; for FC_KEY_TEXT, what an editor suggests */
    char *(*list_choices)(void); /* the same from a registry; the caller frees the result */
    const fc_key_table *table;

    /* For a key that `type` and `shape` cannot describe: the JSON Schema of a value, with ' for ",
     * and its type in words. With a `table` too, this is the key's other form, as a name is for a
     * mapping or a count for a list of mappings. */
    const char *schema, *type_text;
} fc_key;

/* A table that is only included in others needs nothing but its `rows`. */
struct fc_key_table {
    const char *id;     /* unique: names its definition in the schemas and its section in keys.md */
    const char *what;   /* for errors: "unknown key 'x' in `what`" */
    const fc_key *rows; /* ends with {0} */
    const char *summary; /* Markdown sentences that open its section in keys.md */
    const char *schema;  /* further rules for the JSON Schema, with ' for "; usually NULL */
    /* A plain name may stand for the mapping, as the value of its first key: `link: ndr` means
     * {preset: ndr}. */
    bool may_be_name;
    const char *presets; /* the catalogue's folder of such names, for fc_preset_expand */
    /* For a mapping whose first key, `kind`, decides its other keys: the table for each of that
     * key's choices, in their order, and NULL after the last. */
    const fc_key_table *(*kind_table)(int index);
};

/* In a row: the key fills `member` of the struct `type`. */
#define FC_FIELD(type, member)                                                                     \
    .offset = offsetof(type, member), .field = _Generic(((type *)0)->member,                       \
        bool: FC_FIELD_BOOL,                                                                       \
        int: FC_FIELD_INT,                                                                         \
        unsigned: FC_FIELD_INT,                                                                    \
        uint64_t: FC_FIELD_UINT64,                                                                 \
        double: FC_FIELD_DOUBLE,                                                                   \
        char *: FC_FIELD_OWNED_TEXT,                                                               \
        const char *: FC_FIELD_TEXT,                                                               \
        const fc_value *: FC_FIELD_VALUE,                                                          \
        default: FC_FIELD_STRUCT)

/* In a row with a `table`: that table's fields belong to the same struct as this table's. */
#define FC_SAME_STRUCT .field = FC_FIELD_STRUCT

/* A row that stands for all rows of another table: {FC_INCLUDE(fc_call_keys)}. Its keys are allowed
 * here, but are read only if the row also has FC_FIELD or FC_SAME_STRUCT. */
#define FC_INCLUDE(other) .name = "", .type = FC_KEY_INCLUDE, .table = &(other)

/* `version`, `description` and `source`, which every file of the catalogue may have. */
extern const fc_key_table fc_file_keys;

/* The row of a key, or NULL. This and the next three look into included tables too. */
const fc_key *fc_keys_find(const fc_key_table *table, const char *name);

/* The names of the keys, space-separated. The caller frees them. */
char *fc_keys_names(const fc_key_table *table);

/* Checks that `map`, unless NULL, is a mapping with only the table's keys and with all that are
 * required. Values and nested mappings are not checked. Returns fc_is_ok(). */
bool fc_keys_check(fc_diagnostics *diagnostics, const fc_value *map, const fc_key_table *table);

/* Reads each key that has a field into the struct at `out`, and ignores all other keys. A nested
 * mapping that has a field is checked and read. A NULL `map` gives the defaults. A list or a sweep
 * must be down to one value by now, unless its field is a `const fc_value *`. */
bool fc_keys_fill(fc_diagnostics *diagnostics, const fc_value *map, const fc_key_table *table,
                  void *out);

/* fc_keys_check, then fc_keys_fill. */
bool fc_keys_read(fc_diagnostics *diagnostics, const fc_value *map, const fc_key_table *table,
                  void *out);

/* Checks a value of a table that `may_be_name`, and returns the name, or NULL if it has none. */
const fc_value *fc_keys_read_name(fc_diagnostics *diagnostics, const fc_value *value,
                                  const fc_key_table *table);

/* Warns about each of the table's keys that `map` has: "'key' has no effect `why`". */
void fc_keys_warn_unused(fc_diagnostics *diagnostics, const fc_value *map,
                         const fc_key_table *table, const char *why);

/* The parser of a quantity's type; NULL for other types. */
fc_parser *fc_key_parser(const fc_key *key);

/* A key's choices, space-separated, or NULL. The caller frees them. */
char *fc_key_choices(const fc_key *key);
