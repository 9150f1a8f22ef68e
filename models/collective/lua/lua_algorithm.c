/* Loads a Lua algorithm, and answers for its steps from recordings of the file. */
#include "models/collective/lua/lua_algorithm.h"

#include <string.h>

#include "base/formula.h"
#include "base/limits.h"
#include "models/collective/check/checker.h"
#include "models/collective/lua/recording.h"
#include "models/collective/patterns.h"

typedef struct {
    fc_algorithm algorithm; /* first, so that a pointer to it is one to the file */
    char *name;
    fc_declaration declared;
    fc_diagnostics
        diagnostics; /* keeps errors until they are forwarded, since a step function cannot fail */
    fc_sandbox *sandbox;
    GHashTable *recordings; /* by ranks and root; NULL where the file fails */
    fc_fault fault;
    int fault_ranks;
} lua_file;

bool fc_is_lua_file(const fc_value *name)
{
    size_t length = name && name->text ? strlen(name->text) : 0;
    return length >= 4 && g_ascii_strcasecmp(name->text + length - 4, ".lua") == 0;
}

fc_call fc_lua_algorithm_unit_call(const fc_lua_algorithm *algorithm, int ranks, int root)
{
    bool has_data = fc_collectives[algorithm->collective].size != FC_SIZE_NONE;
    return (fc_call){&algorithm->defaults, .ranks = ranks, .root = root,
                     .count = has_data ? ranks : 0, .element_bytes = 1};
}

/* Records and checks the file on first use. The check replays the recording, so that is stored
 * first. */
static const fc_recording *recording_for(const fc_algorithm *algorithm, int ranks, int root)
{
    lua_file *self = (lua_file *)algorithm;
    void *key = GSIZE_TO_POINTER((gsize)ranks * FC_MAX_RANKS + root), *recording = NULL;
    if (g_hash_table_lookup_extended(self->recordings, key, NULL, &recording) || self->fault.text)
        return recording;
    if (ranks > FC_MAX_LUA_ALGORITHM_RANKS)
        fc_fail(&self->diagnostics, FC_NOWHERE,
                "%s: %d ranks are above the limit of %d for an algorithm in Lua; give fewer "
                "with --ranks",
                self->name, ranks, FC_MAX_LUA_ALGORITHM_RANKS);
    if (!fc_is_ok(&self->diagnostics))
        return NULL;
    self->fault_ranks = ranks;
    recording =
        fc_recording_new(self->sandbox, self->declared.collective, ranks, root, &self->fault);
    g_hash_table_insert(self->recordings, key, recording);
    fc_call call = fc_lua_algorithm_unit_call(algorithm, ranks, root);
    if (recording)
        fc_check_call(&self->diagnostics, &call, NULL, &self->fault);
    if (recording && self->fault.text)
        fc_recording_advise(recording, &self->fault);
    return recording;
}

static fc_span span_of(const fc_call *call, fc_block_run run)
{
    if (!fc_collectives[call->method->algorithm->collective].personal || call->starts)
        return fc_blocks(call, run.first, run.first + run.count);
    uint64_t bytes = fc_parcel(call, 0, 0).bytes;
    return (fc_span){run.first * bytes, run.count * bytes};
}

static bool replay_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    const fc_algorithm *algorithm = call->method->algorithm;
    const fc_collective *collective = &fc_collectives[algorithm->collective];
    const fc_recording *recording =
        recording_for(algorithm, call->ranks, collective->rooted ? call->root : 0);
    const fc_posting *first = NULL;
    int count = recording ? fc_recording_step(recording, rank, step, &first) : 0;
    for (int i = 0; i < count; i++) {
        fc_step_add_message(out, first[i].action, first[i].peer, 0);
        for (const fc_block_run *run = fc_posting_runs(recording, &first[i]);
             run < fc_posting_runs(recording, &first[i + 1]); run++) {
            fc_span span = span_of(call, *run);
            out->messages[i].bytes += span.bytes;
            /* A composed all-to-all translates each parcel separately, so each is a piece of its
             * own. */
            for (int j = 0; out->pieces && collective->personal && j < run->count; j++)
                fc_step_add_piece(out, span_of(call, (fc_block_run){run->first + j, 1}));
            if (!collective->personal)
                fc_step_add_piece(out, span);
        }
    }
    return count > 0;
}

static int line_of(const fc_call *call, int rank, int step, int message)
{
    const fc_posting *first = NULL;
    const fc_recording *recording = recording_for(call->method->algorithm, call->ranks, call->root);
    return step > 0 && message < fc_recording_step(recording, rank, step - 1, &first)
               ? first[message].line
               : 0;
}

/* The warnings are what the file has printed. */
static void forward_diagnostics(fc_diagnostics *diagnostics, lua_file *self)
{
    for (guint i = 0; self->diagnostics.warnings && i < self->diagnostics.warnings->len; i++)
        fc_warn(diagnostics, FC_NOWHERE, "%s", (char *)self->diagnostics.warnings->pdata[i]);
    fc_diagnostics_take_error(diagnostics, &self->diagnostics);
}

static void check_declaration(lua_file *self, const fc_collective *wanted)
{
    const fc_declaration *declared = &self->declared;
    fc_position at = {self->sandbox->path, declared->line, 1};
    if (wanted && wanted != declared->collective)
        fc_fail(&self->diagnostics, at, "this is an algorithm for %s, and one for %s is wanted",
                declared->collective->name, wanted->name);
    g_auto(fc_terms) terms = {.diagnostics = &self->diagnostics};
    fc_terms_set(&terms, "P", 1);
    fc_terms_set(&terms, "root", 0);
    if (declared->needs)
        fc_formula(&terms, declared->needs, at);
}

fc_algorithm *fc_lua_algorithm_load(fc_diagnostics *diagnostics, const fc_value *name,
                                    const fc_collective *wanted)
{
    lua_file *self = g_new0(lua_file, 1);
    self->name = g_utf8_make_valid(name->text, -1);
    self->recordings = g_hash_table_new_full(NULL, NULL, NULL, fc_recording_free);
    g_autofree char *path = fc_value_path(name);
    self->sandbox = fc_recording_open(&self->diagnostics, path, &self->declared);
    if (self->sandbox)
        check_declaration(self, wanted);
    if (!fc_is_ok(&self->diagnostics)) {
        forward_diagnostics(diagnostics, self);
        fc_lua_algorithm_free(self);
        return NULL;
    }
    self->algorithm = (fc_algorithm){.collective = fc_collective_id_of(self->declared.collective),
                                     .name = self->name,
                                     .idea = self->declared.idea,
                                     .needs = self->declared.needs,
                                     .defaults = {.algorithm = &self->algorithm},
                                     .step = replay_step,
                                     .line_of = line_of};
    return &self->algorithm;
}

const fc_collective *fc_lua_file_collective(fc_diagnostics *diagnostics, const fc_value *name)
{
    g_autoptr(fc_lua_algorithm) algorithm = fc_lua_algorithm_load(diagnostics, name, NULL);
    return algorithm ? &fc_collectives[algorithm->collective] : NULL;
}

void fc_lua_algorithm_free(void *algorithm)
{
    lua_file *self = algorithm;
    g_clear_pointer(&self->sandbox, fc_sandbox_free);
    g_hash_table_unref(self->recordings);
    fc_diagnostics_clear(&self->diagnostics);
    fc_fault_clear(&self->fault);
    g_free(self->declared.needs);
    g_free(self->declared.idea);
    g_free(self->name);
    g_free(self);
}

const fc_fault *fc_lua_algorithm_prove(fc_diagnostics *diagnostics, const fc_algorithm *algorithm,
                                       int ranks, int root)
{
    lua_file *self = (lua_file *)algorithm;
    recording_for(algorithm, ranks, root);
    forward_diagnostics(diagnostics, self);
    return self->fault.text ? &self->fault : NULL;
}

/* A dry run of the call makes each phase record and check its algorithm. A call without phases has
 * one group, so one rank is enough. */
void fc_lua_algorithms_prove_in_call(fc_diagnostics *diagnostics, const GPtrArray *algorithms,
                                     const fc_call *call)
{
    fc_step step = {0};
    for (int rank = 0; rank < (call->method->parts[0] ? call->ranks : 1); rank++)
        for (int64_t at = 0; fc_call_step(call, rank, at, &step);)
            at = step.next;
    g_free(step.messages);
    for (guint i = 0; i < algorithms->len; i++) {
        lua_file *self = algorithms->pdata[i];
        forward_diagnostics(diagnostics, self);
        if (self->fault.text && fc_is_ok(diagnostics))
            g_set_error(&diagnostics->error, FC_ERROR, FC_ERROR_CHECK,
                        "%s is wrong on %d ranks, so it is not timed: %s", self->name,
                        self->fault_ranks, self->fault.text->str);
    }
}
