/* The workload of one collective on all ranks. */
#include "base/names.h"
#include "models/collective/registry.h"
#include "models/collective/run.h"
#include "models/workload/workload.h"

#define USUAL_SIZES "8..64MiB"

typedef struct {
    const fc_collective *collective;
    const fc_algorithm *algorithm;
    fc_call call;
    uint64_t bytes;
} point;

static const fc_collective *read_collective(fc_reader *reader, const fc_value *workload)
{
    return fc_collective_read(reader,
                              fc_read_required(reader, workload, "collective", "allreduce"));
}

static void imply(fc_reader *reader G_GNUC_UNUSED, const fc_platform *platform, fc_value **scenario)
{
    const fc_value *name = fc_value_get(fc_value_get(*scenario, "workload"), "collective");
    const fc_collective *collective = name && name->text ? fc_collective_find(name->text) : NULL;
    if (collective && collective->paired)
        fc_workload_imply_pair(platform, scenario);
}

static fc_value *read_algorithms(fc_reader *reader, const fc_value *workload,
                                 const fc_collective *collective)
{
    g_autoptr(fc_value) names = fc_series_read(reader, fc_value_get(workload, "algorithm"), NULL);
    if (!names)
        return NULL;
    fc_value *list = fc_value_new(FC_LIST, names->at);
    for (guint i = 0; i < fc_value_count(names); i++) {
        const fc_value *name = fc_value_item(names, i);
        if (!fc_name_equal(name->text, "all")) {
            fc_value_append(list, NULL, fc_value_ref(name));
            continue;
        }
        for (const fc_algorithm *const *row = fc_algorithms; *row; row++)
            if ((*row)->collective == fc_collective_id_of(collective))
                fc_value_append(list, NULL, fc_value_scalar((*row)->name, name->at));
    }
    return list;
}

static void expand_one(fc_reader *reader, const fc_value *workload, GPtrArray *points)
{
    const fc_collective *collective = read_collective(reader, workload);
    if (!collective)
        return;
    const char *key = fc_value_get(workload, "total_size") ? "total_size" : "size";
    g_autoptr(fc_value) usual = fc_value_scalar(USUAL_SIZES, workload->at);
    const fc_value *given = fc_value_get(workload, key);
    g_autoptr(fc_value) sizes = fc_series_read(reader, given ? given : usual, fc_parse_size);
    g_autoptr(fc_value) algorithms = read_algorithms(reader, workload, collective);
    g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func(fc_value_unref);
    g_ptr_array_add(own, fc_value_ref(workload));
    if (collective->size != FC_SIZE_NONE)
        fc_points_multiply(reader, own, key, sizes);
    fc_points_multiply(reader, own, "algorithm", algorithms);
    g_ptr_array_extend_and_steal(points, g_steal_pointer(&own));
}

static void expand(fc_reader *reader, const fc_value *workload,
                   const fc_setting *setting G_GNUC_UNUSED, GPtrArray *points)
{
    g_autoptr(fc_value) names =
        fc_series_read(reader, fc_read_required(reader, workload, "collective", "allreduce"), NULL);
    for (guint i = 0; i < fc_value_count(names); i++) {
        g_autoptr(fc_value) one = fc_value_ref(workload);
        fc_value_set(&one, "collective", fc_value_item(names, i));
        expand_one(reader, one, points);
    }
}

static uint64_t read_bytes(fc_reader *reader, const fc_value *workload, const point *self)
{
    if (self->collective->size == FC_SIZE_NONE) {
        fc_read_unused(reader, workload, "size total_size datatype", "on a barrier");
        return 0;
    }
    const fc_value *total = fc_value_get(workload, "total_size");
    if (!total)
        return fc_read_size(reader, workload, "size", 0);
    if (fc_value_get(workload, "size"))
        fc_reader_fail(reader, total->at, "both size and total_size are given; keep one");
    uint64_t bytes = fc_read_size(reader, total, NULL, 0);
    return self->collective->size == FC_SIZE_BLOCK ? bytes / self->call.ranks : bytes;
}

/* A size that is no whole number of the default float32 is taken as smaller elements, as the
 * benchmarks that start from one byte do. */
static void read_data(fc_reader *reader, const fc_value *workload, point *self)
{
    static const uint64_t element_bytes[] = {1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2,
                                             4, 4, 4, 4, 4, 4, 8, 8, 8, 8, 8};
    int type =
        fc_read_choice(reader, workload, "datatype",
                       "byte char int8 uint8 fp8 float16 bfloat16 half fp16 bf16 int16 float32 "
                       "float fp32 int int32 uint32 float64 double fp64 int64 uint64",
                       -1);
    uint64_t bytes = read_bytes(reader, workload, self);
    uint64_t element = type >= 0 ? element_bytes[type] : bytes % 4 == 0 ? 4 : 2 - bytes % 2;
    if (fc_value_get(workload, "total_size") && self->collective->size == FC_SIZE_BLOCK)
        bytes -= bytes % element;
    if (bytes % element)
        fc_reader_fail(reader, fc_value_get(workload, "datatype")->at,
                       "a size of %s is no whole number of %d-byte elements; change one of them",
                       fc_format_size(bytes).text, (int)element);
    uint64_t blocks = self->collective->size == FC_SIZE_BLOCK ? self->call.ranks : 1;
    if (bytes > (UINT64_C(1) << 62) / blocks)
        fc_reader_fail(reader, workload->at,
                       "the blocks add up to more than the limit of 2^62 bytes");
    self->bytes = bytes;
    self->call.element_bytes = element;
    self->call.count = bytes / element * blocks;
}

static bool read_point(fc_reader *reader, const fc_value *workload, const fc_setting *setting,
                       point *self)
{
    int ranks = setting->placement->ranks;
    *self = (point){.collective = read_collective(reader, workload), .call.ranks = ranks};
    if (!self->collective)
        return false;
    if (self->collective->rooted)
        self->call.root = fc_read_int(reader, workload, "root", 0, ranks - 1, 0);
    else
        fc_read_unused(reader, workload, "root", "on a collective that has none");
    if (self->collective->paired && ranks % 2)
        fc_reader_fail(reader, fc_value_get(workload, "collective")->at,
                       "%s runs on pairs; give an even number of ranks, not %d",
                       self->collective->name, ranks);
    read_data(reader, workload, self);
    g_autoptr(fc_value) automatic = fc_value_scalar("auto", workload->at);
    const fc_value *name = fc_read_scalar(reader, workload, "algorithm");
    self->algorithm = fc_algorithm_read(reader, self->collective, name ? name : automatic);
    return fc_reader_ok(reader);
}

static void describe(fc_reader *reader, const fc_value *workload, const fc_setting *setting,
                     json_t *result)
{
    point self;
    if (!read_point(reader, workload, setting, &self))
        return;
    json_object_update_new(
        result, json_pack("{sssssIsI}", "collective", self.collective->name, "algorithm",
                          self.algorithm->name, "bytes", (json_int_t)self.bytes, "total_bytes",
                          (json_int_t)(self.call.count * self.call.element_bytes)));
}

static fc_program *build(fc_reader *reader, const fc_value *workload, const fc_setting *setting)
{
    point self;
    if (!read_point(reader, workload, setting, &self))
        return NULL;
    return fc_collective_program(self.algorithm, &self.call,
                                 setting->platform->node.reduction_Bps > 0);
}

static void conclude(json_t *result, double baseline_s G_GNUC_UNUSED)
{
    const fc_collective *collective = fc_collective_find(fc_json_get_text(result, "collective"));
    static const char *const times[] = {"time_s", "time_min_s", "time_max_s", "mean_rank_time_s"};
    for (size_t i = 0; collective->legs && i < G_N_ELEMENTS(times); i++)
        if (json_object_get(result, times[i]))
            json_object_set_new(result, times[i],
                                json_real(fc_json_get_number(result, times[i]) / collective->legs));
    double time_s = fc_json_get_number(result, "time_s");
    double algbw_Bps = time_s > 0 ? fc_json_get_number(result, "total_bytes") / time_s : 0;
    double factor = fc_collective_bus_factor(collective, (int)fc_json_get_number(result, "ranks"));
    json_object_update_new(
        result, json_pack("{sfsf}", "algbw_Bps", algbw_Bps, "busbw_Bps", algbw_Bps * factor));
}

const fc_workload_kind fc_workload_collective = {
    .name = "collective",
    .summary = "one collective or point-to-point pattern on all ranks",
    .keys = "kind collective algorithm size total_size datatype root",
    .imply = imply,
    .expand = expand,
    .describe = describe,
    .build = build,
    .conclude = conclude,
};
