/* Reads the matrix that `nvidia-smi topo -m` prints. By its legend, a cell NV# counts the bonded
 * NVLinks between two GPUs, and PIX or PXB means that only PCIe switches lie between two devices.
 * It names no GPU and gives no rate. */
#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "models/platform/import/import.h"

enum { MOST_COLUMNS = 256 };

/* What `srun -l`, or a quotation in a mail, puts before a line. */
#define PREFIX "[ \\t]*(?:\\d+:|>+)"

typedef struct {
    int gpus, devices; /* the columns; the NICs' follow the GPUs' */
    int rows;
    bool is_near[MOST_COLUMNS];
} matrix;

static bool is_gpu(const char *word)
{
    return !g_ascii_strncasecmp(word, "GPU", 3) && g_ascii_isdigit(word[3]);
}

/* The devices end where "CPU Affinity" begins. */
static void read_header(matrix *self, GStrv words)
{
    for (; self->devices < MOST_COLUMNS && words[self->devices] &&
           !fc_name_equal(words[self->devices], "CPU");
         self->devices++)
        self->gpus += is_gpu(words[self->devices]);
}

/* Through a switch, every cell shows all the links of a GPU. Otherwise the cells add up to them.
 * Only a board of up to four GPUs has direct links to all the others. */
static void read_links(const matrix *self, GStrv cells, fc_node_dump *dump)
{
    enum { LARGEST_MESH = 4, MOST_LINKS = 18, LINKS_OF_A100 = 12 };
    int peers = 0, total = 0, widest = 0;
    for (int i = 0; i < self->gpus; i++) {
        int links = g_ascii_strncasecmp(cells[i], "NV", 2)
                        ? 0
                        : (int)CLAMP(g_ascii_strtoll(cells[i] + 2, NULL, 10), 0, 1000);
        peers += links > 0;
        total += links;
        widest = MAX(widest, links);
    }
    bool has_switch = peers == self->gpus - 1 &&
                      (self->gpus > LARGEST_MESH || total > MOST_LINKS || widest >= LINKS_OF_A100);
    dump->links = has_switch ? widest : total;
    dump->peers = has_switch ? 0 : peers;
}

static void read_row(matrix *self, GStrv cells, fc_node_dump *dump)
{
    if ((int)g_strv_length(cells) < self->devices) {
        fc_fail(dump->diagnostics, dump->at, "this row has fewer cells than the header's %d",
                self->devices);
        return;
    }
    if (self->rows++ == 0)
        read_links(self, cells, dump);
    for (int i = self->gpus; i < self->devices; i++)
        self->is_near[i] |= fc_name_index(cells[i], "PIX PXB") >= 0;
}

static void count_nics(const matrix *self, fc_node_dump *dump)
{
    int listed = self->devices - self->gpus;
    for (int i = self->gpus; i < self->devices; i++)
        dump->nics += self->is_near[i];
    dump->nics_are_far = dump->nics == 0;
    dump->nics = dump->nics ? dump->nics : listed;
    if (dump->nics < listed)
        fc_warn(dump->diagnostics, dump->at,
                "the %d NICs beside a GPU are taken to be the fabric's, and the other %d to serve "
                "storage or management",
                dump->nics, listed - dump->nics);
}

static void read_matrix(fc_node_dump *dump, char *text)
{
    g_autoptr(GRegex) marks =
        g_regex_new("\\e?\\[[\\d;]{1,9}m|^" PREFIX, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(marks, text, -1, 0, " ", 0, NULL);
    matrix self = {0};
    char *cursor = plain;
    for (char *line; fc_is_ok(dump->diagnostics) && (line = fc_text_line(&cursor));) {
        g_auto(GStrv) words = fc_text_words(line, " \t");
        dump->at.line++;
        dump->at.column = 1;
        if (!words[0] || !is_gpu(words[0]) || (self.gpus && self.rows == self.gpus))
            continue;
        if (self.gpus == 0)
            read_header(&self, words);
        else
            read_row(&self, words + 1, dump);
    }
    dump->at.line = dump->at.column = 0;
    dump->gpus = self.gpus;
    if (self.rows == 0)
        fc_fail(dump->diagnostics, dump->at, "the matrix has no row under its header");
    if (self.rows < self.gpus && fc_is_ok(dump->diagnostics))
        fc_warn(dump->diagnostics, dump->at,
                "the matrix has the rows of only %d of its %d GPUs, so NICs may be missed",
                self.rows, self.gpus);
    count_nics(&self, dump);
}

const fc_import_format fc_import_nvidia_smi = {
    "the output of nvidia-smi topo -m",
    "^(?:" PREFIX ")?[ \\t]*(\\e?\\[4m)?GPU0[ \\t]+(GPU1|NIC0|mlx|CPU Affinity)",
    .read_node = read_matrix};
