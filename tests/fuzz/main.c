/* libFuzzer's entry. FC_PARSER names the parser, and the current folder is a scratch one. */
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/parsers.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

/* A finding must not depend on files outside the folder. */
static bool leaves_folder(const fc_fuzzed *parser, const char *bytes, size_t count)
{
    g_autofree char *text = g_utf8_make_valid(bytes, (gssize)count);
    bool names_files = g_str_has_suffix(parser->file, ".yaml") || !strcmp(parser->name, "trace");
    return names_files && g_regex_match_simple("(^|[^\\w ]|\\W )[/\\\\][^ ]", text, 0, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    const fc_fuzzed *parser = fc_fuzzed_parsers;
    while (parser->name && g_strcmp0(parser->name, g_getenv("FC_PARSER")) != 0)
        parser++;
    if (!parser->name)
        g_error("FC_PARSER names no parser");
    g_auto(fc_diagnostics) diagnostics = {0};
    if (!leaves_folder(parser, (const char *)bytes, count))
        fc_fuzzed_feed(&diagnostics, parser, (const char *)bytes, count);
    return 0;
}
