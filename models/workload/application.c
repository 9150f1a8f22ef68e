/* What the workloads share that run an MPI application: a script, or the trace of a real one. */
#include "models/workload/application.h"

static const fc_key rows[] = {
    {"algorithm", FC_KEY_ANY, .default_text = "the library's choice",
     .schema = "{'type': ['string', 'integer', 'object'], 'additionalProperties': {'type': "
               "['string', 'integer']}}",
     .type_text = "a name, or a mapping",
     .meaning =
         "An algorithm's name or Lua file, which is used for every collective that has such an "
         "algorithm; or a mapping from collectives to algorithms, as in `{allreduce: ring}`"},
    {"compute_scale", FC_KEY_NUMBER, "1", .meaning = "A factor on the time of all computation"},
    {0}};
const fc_key_table fc_application_keys = {"application", "an application", rows,
                                          .summary = "What scripts and traces share."};

const fc_column fc_application_columns[] = {
    FC_TIME_COLUMNS,
    {"compute_s", "compute", FC_SHOW_TIME},
    {"mpi_time_s", "inside MPI", FC_SHOW_TIME},
    {"messages", "messages", FC_SHOW_COUNT},
    {0},
};
