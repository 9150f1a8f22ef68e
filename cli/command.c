/* What the commands share: their flags, and their warnings and errors. */
#include "cli/command.h"

#include <string.h>

#include "base/names.h"
#include "base/yaml.h"
#include "cli/workload_flags.h"

const fc_flag fc_platform_flags[] = {
    {"platform", "P", "A platform's name or file", "platform"},
    {"set", "KEY=VALUE", "Set any key of the scenario or the platform; may be repeated", NULL},
    {0},
};

const fc_flag fc_simulation_flags[] = {
    {"link-model", "M", NULL /* from the table of link models */, "link_model"},
    {"solver", "S", "What shares the links under flow: incremental (the default) or simgrid",
     "solver"},
    {"tolerance", "0.5%", "The error that shortcuts may add; 0 for none", "tolerance"},
    {"placement", "P", "block (the default), cyclic, random or a host file", "placement"},
    {"seed", "N", "For hashed routes, random placement and noise (default 1)", "seed"},
    {"repeat", "N", "Run N seeds, and give the median and the range", "repeat"},
    FC_JOBS_FLAG,
    {0},
};

/* Parses "KEY=VALUE", where the value is YAML, and adds it to `map`. With `list`, as for --vary,
 * the value is a list whose brackets may be left out. */
static void add_assignment(fc_diagnostics *diagnostics, fc_value *map, const char *flag,
                           const char *text, bool list)
{
    g_auto(GStrv) halves = g_strsplit(text, "=", 2);
    g_autofree char *source = g_strdup_printf("--%s %.60s", flag, *text ? halves[0] : "");
    fc_position at = {g_intern_string(source), 0, 0};
    if (g_strv_length(halves) < 2) {
        fc_fail(diagnostics, at, "write it as %s", list ? "KEY=A,B" : "KEY=VALUE");
        return;
    }
    bool bare = list && *g_strstrip(halves[1]) != '[';
    g_autofree char *yaml = g_strconcat(bare ? "[" : "", halves[1], bare ? "]" : "", NULL);
    fc_value *value = fc_yaml_parse(diagnostics, yaml, source);
    if (value)
        fc_value_append(map, fc_value_scalar(g_strstrip(halves[0]), at), value);
}

static void take_flag(fc_invocation *invocation, const fc_flag *flag, GStrv texts)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    bool sets = strcmp(flag->name, "set") == 0, varies = strcmp(flag->name, "vary") == 0;
    g_autofree char *source = g_strconcat("--", flag->name, NULL);
    fc_position at = {g_intern_string(source), 0, 0};
    for (char **text = texts; (sets || varies) && *text; text++)
        add_assignment(diagnostics, sets ? invocation->settings : invocation->varied, flag->name,
                       *text, varies);
    if (sets || varies)
        return;
    if (texts[1])
        fc_fail(diagnostics, at, "this flag is given twice; keep one");
    fc_value *value = *texts[0] == '[' ? fc_yaml_parse(diagnostics, texts[0], source)
                                       : fc_value_scalar(texts[0], at);
    if (!value)
        return;
    fc_value_append(invocation->flags, fc_value_scalar(flag->name, at), value);
    if (flag->key)
        fc_value_append(invocation->settings, fc_value_scalar(flag->key, at), fc_value_ref(value));
}

/* Turns an error of GLib's parser into ours. For an unknown flag, it suggests the nearest known
 * one. */
static void explain_usage(fc_invocation *invocation, const fc_command *command,
                          const GPtrArray *flags, char **arguments, const GError *cause)
{
    g_autoptr(GString) known = g_string_new("--help");
    for (guint i = 0; i < flags->len; i++)
        g_string_append_printf(known, " --%s", ((const fc_flag *)flags->pdata[i])->name);
    for (; *arguments && cause->code == G_OPTION_ERROR_UNKNOWN_OPTION; arguments++) {
        g_autofree char *name = g_strndup(*arguments, strcspn(*arguments, "="));
        g_autoptr(fc_value) flag = fc_value_scalar(name, FC_NOWHERE);
        if (g_str_has_prefix(name, "--") && fc_name_index(name, known->str) < 0)
            fc_fail_unknown(&invocation->diagnostics, flag, "flag", known->str);
    }
    fc_fail(&invocation->diagnostics, FC_NOWHERE, "%s; see 'fabricast %s --help'", cause->message,
            command->name);
}

static GPtrArray *list_flags(const fc_command *command)
{
    GPtrArray *flags = g_ptr_array_new();
    for (const fc_flag *const *group = command->flags; *group; group++)
        if (*group == fc_workload_flags)
            fc_workload_flags_append(flags);
        else
            for (const fc_flag *flag = *group; flag->name; flag++)
                g_ptr_array_add(flags, (void *)flag);
    return flags;
}

/* All arguments are declared as file names, which GLib passes on byte for byte in any locale. */
static void parse(fc_invocation *invocation, const fc_command *command, char **arguments)
{
    g_autoptr(GPtrArray) flags = list_flags(command);
    g_autofree GStrv *texts = g_new0(GStrv, flags->len);
    g_autofree char *link_models = fc_link_model_help();
    g_autofree GOptionEntry *entries = g_new0(GOptionEntry, flags->len + 2);
    for (guint i = 0; i < flags->len; i++) {
        const fc_flag *flag = flags->pdata[i];
        entries[i] = (GOptionEntry){flag->name,
                                    strcmp(flag->name, "output") ? '\0' : 'o',
                                    0,
                                    G_OPTION_ARG_FILENAME_ARRAY,
                                    &texts[i],
                                    strcmp(flag->name, "link-model") ? flag->help : link_models,
                                    flag->argument};
    }
    entries[flags->len] = (GOptionEntry){
        G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &invocation->operands, NULL,
        command->operands};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, command->examples);
    g_option_context_add_main_entries(context, entries, NULL);
    g_auto(GStrv) copy = g_strdupv(arguments);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &copy, &cause)) {
        explain_usage(invocation, command, flags, arguments, cause);
        return;
    }
    /* --set comes last, so that it can adjust what another flag has chosen. */
    for (int pass = 0; pass < 2; pass++)
        for (guint i = 0; i < flags->len; i++)
            if (texts[i] && (strcmp(entries[i].long_name, "set") == 0) == pass)
                take_flag(invocation, flags->pdata[i], texts[i]);
    for (guint i = 0; i < flags->len; i++)
        g_strfreev(texts[i]);
    if (!command->has_own_formats)
        fc_command_check_format(invocation);
}

void fc_command_warn(fc_invocation *invocation)
{
    g_autoptr(GPtrArray) warnings = g_steal_pointer(&invocation->diagnostics.warnings);
    for (guint i = 0; warnings && i < warnings->len; i++)
        fc_command_complain("warning: ", warnings->pdata[i]);
}

int fc_command_main(const fc_command *command, char **arguments)
{
    g_autofree char *program = g_strconcat("fabricast ", command->name, NULL);
    g_set_prgname(program);
    fc_invocation invocation = {.flags = fc_value_new(FC_MAP, FC_NOWHERE),
                                .settings = fc_value_new(FC_MAP, FC_NOWHERE),
                                .varied = fc_value_new(FC_MAP, FC_NOWHERE)};
    const fc_diagnostics *diagnostics = &invocation.diagnostics;
    g_auto(GStrv) translated =
        command->translate ? command->translate(&invocation.diagnostics, arguments) : NULL;
    parse(&invocation, command, translated ? translated : arguments);
    if (!invocation.operands)
        invocation.operands = g_new0(char *, 1);
    fc_command_check_outputs(&invocation, command);
    if (fc_is_ok(diagnostics))
        command->run(&invocation);
    fc_command_warn(&invocation);
    if (diagnostics->error)
        fc_command_complain("", diagnostics->error->message);
    if (invocation.stopped_by)
        fc_command_complain(
            "",
            "interrupted; only what had finished is given, and no file that was named is replaced");
    int status = invocation.stopped_by ? FC_EXIT_SIGNAL + invocation.stopped_by
                 : diagnostics->error  ? diagnostics->error->code
                                       : invocation.status;
    g_free(invocation.partial);
    fc_diagnostics_clear(&invocation.diagnostics);
    g_strfreev(invocation.operands);
    fc_value_unref(invocation.flags);
    fc_value_unref(invocation.settings);
    fc_value_unref(invocation.varied);
    return status;
}

bool fc_command_expect(fc_invocation *invocation, guint least, guint most, const char *what)
{
    guint count = g_strv_length(invocation->operands);
    if (count < least)
        fc_fail(&invocation->diagnostics, FC_NOWHERE, "%s needs %s; see '%s --help'",
                g_get_prgname(), what, g_get_prgname());
    if (count > most)
        fc_fail(&invocation->diagnostics, FC_NOWHERE, "'%s' is one argument too many; %s takes %s",
                invocation->operands[most], g_get_prgname(), what);
    return fc_is_ok(&invocation->diagnostics);
}

int fc_command_jobs(fc_invocation *invocation)
{
    return fc_read_int(&invocation->diagnostics, invocation->flags, "jobs", 1, FC_MOST_JOBS,
                       fc_sweep_usual_jobs());
}

fc_value *fc_command_operand(const fc_invocation *invocation, guint index)
{
    return fc_value_scalar(invocation->operands[index], FC_NOWHERE);
}
