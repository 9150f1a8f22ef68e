/* Chooses what fabricast-derive does. */
#include "validate/accuracy/derive/derive.h"

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(fc_diagnostics *diagnostics, char **paths);
    } commands[] = {{"costs", fc_derive_costs},
                    {"ranges", fc_derive_ranges},
                    {"coverage", fc_derive_coverage},
                    {"verdicts", fc_derive_verdicts}};
    for (size_t i = 0; count > 2 && i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(arguments[1], commands[i].name)) {
            g_auto(fc_diagnostics) diagnostics = {0};
            commands[i].run(&diagnostics, arguments + 2);
            if (diagnostics.error)
                g_printerr("%s\n", diagnostics.error->message);
            return diagnostics.error ? diagnostics.error->code : 0;
        }
    g_printerr("Usage: fabricast-derive costs PLATFORM... | ranges CSV... | coverage CSV... | "
               "verdicts CSV...\n");
    return FC_ERROR_INPUT;
}
