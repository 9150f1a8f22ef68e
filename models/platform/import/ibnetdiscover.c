/* Reads the output of ibnetdiscover: a record for each switch and adapter with a line for each of
 * its ports or, with -p, only a line for each port. Both ends list every cable. */
#include "models/platform/import/import.h"
#include "models/platform/import/subnet.h"

#define RECORD "^[ \\t]*(Switch|Ca|Rt)\\s+\\d+\\s+\"\\w-([0-9a-f]+)\"(?:\\s*#\\s*\"(.*)\")?"
#define RECORD_PORT                                                                                \
    "^\\[(\\d+)\\]\\S*\\s*\"(\\w)-([0-9a-f]+)\"\\[(\\d+)\\][^#]*#.*\"(.*)\".*?(?:\\b(\\d+)x(\\w+)" \
    ".*)?$"
#define END "(SW|CA|RT)\\s+\\d+\\s+(\\d+)\\s+0x([0-9a-f]+)"
#define REPORT_START "^[ \\t]*" END "\\s+(\\d+)x\\s+(\\S+)"
#define REPORT_PORT REPORT_START "\\s+(?:-\\s+" END "\\s+\\(\\s*'(.*)' - '(.*)'\\s*\\)|'(.*)')"

static void read_record(fc_subnet *self, const GMatchInfo *match)
{
    self->current =
        fc_subnet_device_of(self, fc_subnet_text(self, match, 1), fc_subnet_text(self, match, 2),
                            fc_subnet_text(self, match, 3));
    self->current->has_record = true;
}

static void read_record_port(fc_subnet *self, const GMatchInfo *match)
{
    if (!self->current) {
        fc_fail(
            self->inventory->diagnostics, self->at,
            "this port belongs to no Switch or Ca record; the start of the file may be missing");
        return;
    }
    fc_subnet_device *far =
        fc_subnet_device_of(self, fc_subnet_text(self, match, 2), fc_subnet_text(self, match, 3),
                            fc_subnet_text(self, match, 5));
    fc_subnet_add_cable(self, (fc_subnet_cable){{self->current, far},
                                                {fc_subnet_number(self, match, 1),
                                                 fc_subnet_number(self, match, 4)},
                                                .lanes = fc_subnet_number(self, match, 6),
                                                .speed = fc_subnet_text(self, match, 7)});
}

static void read_report_port(fc_subnet *self, const GMatchInfo *match)
{
    bool connected = *fc_subnet_text(self, match, 6);
    fc_subnet_device *near =
        fc_subnet_device_of(self, fc_subnet_text(self, match, 1), fc_subnet_text(self, match, 3),
                            fc_subnet_text(self, match, connected ? 9 : 11));
    near->has_record = true;
    if (!connected)
        return;
    fc_subnet_device *far =
        fc_subnet_device_of(self, fc_subnet_text(self, match, 6), fc_subnet_text(self, match, 8),
                            fc_subnet_text(self, match, 10));
    fc_subnet_add_cable(self, (fc_subnet_cable){{near, far},
                                                {fc_subnet_number(self, match, 2),
                                                 fc_subnet_number(self, match, 7)},
                                                .lanes = fc_subnet_number(self, match, 4),
                                                .speed = fc_subnet_text(self, match, 5)});
}

static void read_dump(fc_inventory *inventory, char *text)
{
    static const fc_subnet_line kinds[] = {{RECORD_PORT, read_record_port},
                                           {RECORD, read_record},
                                           {REPORT_PORT, read_report_port},
                                           {"^(?-i)(\\[|SW |CA )", fc_subnet_refuse_line},
                                           {0}};
    fc_subnet_read(inventory, text, kinds);
}

const fc_import_format fc_import_ibnetdiscover = {"ibnetdiscover", RECORD "|" REPORT_START,
                                                  .read = read_dump};
