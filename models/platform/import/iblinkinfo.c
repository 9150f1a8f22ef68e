/* Reads the output of iblinkinfo: a heading for each switch and adapter with a line for each of its
 * ports or, with -l, only a line for each port. A cable's far end is known by its LID. */
#include <math.h>

#include "models/platform/import/import.h"
#include "models/platform/import/subnet.h"

#define SWITCH_HEADING "^Switch:? +0x([0-9a-f]+) *(.*):$"
#define ADAPTER_HEADING "^(?:CA|Router):? +(.*):$"
#define END "(\\d+) +(\\d+)\\[[ \\d]*\\]"
/* The groups are the near end's GUID, description, LID and port; the width, the speed, FDR10 and
 * the state; the far end's LID, port and description; and what the link could be. */
#define PORT                                                                                       \
    "^(?:0x([0-9a-f]+) +)?(?:\" *(.*?)\" +)?" END                                                  \
    " +==\\( *(\\d+)X +([\\d.]+) Gbps( \\(FDR10\\))? +(\\w+)/ *LinkUp[^)]*\\)==> +"                \
    "(?:0x[0-9a-f]+ +)?" END " +\"(.*)\"(?:.*?Could be ([^)]*?) *\\))?"

/* The signalling rate of one lane in each generation. */
static const char *speed_of(double lane_Gbps, bool is_fdr10)
{
    static const struct {
        double lane_Gbps;
        const char *name;
    } speeds[] = {{2.5, "SDR"},      {5, "DDR"},      {10, "QDR"},     {14.0625, "FDR"},
                  {25.78125, "EDR"}, {53.125, "HDR"}, {106.25, "NDR"}, {212.5, "XDR"}};
    for (size_t i = 0; i < G_N_ELEMENTS(speeds); i++)
        if (fabs(lane_Gbps / speeds[i].lane_Gbps - 1) < 0.07)
            return is_fdr10 ? "FDR10" : speeds[i].name;
    return "unknown";
}

static fc_subnet_device *device_at(fc_subnet *self, int lid, const char *description)
{
    g_autofree char *key = g_strdup_printf("lid%d", lid);
    return fc_subnet_device_of(self, "", g_string_chunk_insert_const(self->inventory->strings, key),
                               description);
}

/* A heading has no LID, so it stands apart from the devices until its first port gives one. */
static void read_heading(fc_subnet *self, const GMatchInfo *match)
{
    bool is_switch = g_match_info_get_match_count(match) > 2;
    self->heading = (fc_subnet_device){
        .description = fc_subnet_text(self, match, is_switch ? 2 : 1), .is_switch = is_switch};
}

static void read_port(fc_subnet *self, const GMatchInfo *match)
{
    if (g_ascii_strcasecmp(fc_subnet_text(self, match, 8), "Active") != 0) {
        fc_warn(self->inventory->diagnostics, self->inventory->at,
                "some links are up but not active, and are left out; check the subnet manager");
        return;
    }
    const char *own = fc_subnet_text(self, match, 2);
    if (!*own && !self->heading.description) {
        fc_fail(self->inventory->diagnostics, self->at,
                "this port has no heading of a switch or an adapter above it");
        return;
    }
    int ports[] = {fc_subnet_number(self, match, 4), fc_subnet_number(self, match, 10)};
    fc_subnet_device *near = device_at(self, fc_subnet_number(self, match, 3),
                                       *own ? own : self->heading.description),
                     *far = device_at(self, fc_subnet_number(self, match, 9),
                                      fc_subnet_text(self, match, 11));
    /* Without headings, a switch shows by having several ports under one LID. */
    near->is_switch |= self->heading.is_switch || (near->port && near->port != ports[0]);
    far->is_switch |=
        (far->port && far->port != ports[1]) || g_str_has_prefix(far->description, "MF0;");
    near->port = ports[0];
    far->port = ports[1];
    near->has_record = true;
    const char *could_be = fc_subnet_text(self, match, 12);
    fc_subnet_add_cable(
        self,
        (fc_subnet_cable){{near, far},
                          {ports[0], ports[1]},
                          .lanes = fc_subnet_number(self, match, 5),
                          .speed = speed_of(g_ascii_strtod(fc_subnet_text(self, match, 6), NULL),
                                            *fc_subnet_text(self, match, 7)),
                          .could_be = *could_be ? could_be : NULL});
}

static void read_dump(fc_inventory *inventory, char *text)
{
    static const fc_subnet_line kinds[] = {{PORT, read_port},
                                           {SWITCH_HEADING, read_heading},
                                           {ADAPTER_HEADING, read_heading},
                                           {"==\\( *\\d+X(?!.*Down/)", fc_subnet_refuse_line},
                                           {0}};
    fc_subnet_read(inventory, text, kinds);
}

const fc_import_format fc_import_iblinkinfo = {"iblinkinfo", "\\] +==\\(.*\\)==>",
                                               .read = read_dump};
