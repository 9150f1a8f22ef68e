/* How much memory this machine lets the program use. */
#include "base/memory.h"

#include <glib.h>
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

/* A file without a number, such as one that says "max", sets no limit. */
static double limit_in(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) && g_ascii_isdigit(*text)
               ? g_ascii_strtod(text, NULL)
               : INFINITY;
}

static double limit_along(const char *mount, const char *hierarchy, const char *group,
                          const char *name)
{
    g_autofree char *folder = g_build_filename(mount, hierarchy, group, NULL),
                    *parent = g_path_get_dirname(group);
    double own = limit_in(folder, name);
    return g_str_equal(parent, group) ? own
                                      : fmin(own, limit_along(mount, hierarchy, parent, name));
}

/* A line is "NUMBER:CONTROLLERS:GROUP". Version 2 of control groups names no controllers. */
double fc_memory_cgroup_bytes(const char *membership, const char *mount)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(membership, &text, NULL, NULL))
        return INFINITY;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    double bytes = INFINITY;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) == 3 && (!*fields[1] || g_str_equal(fields[1], "memory")))
            bytes = fmin(bytes, limit_along(mount, fields[1], fields[2],
                                            *fields[1] ? "memory.limit_in_bytes" : "memory.max"));
    }
    return bytes;
}

double fc_memory_shared_bytes(void)
{
    return fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
                fc_memory_cgroup_bytes("/proc/self/cgroup", "/sys/fs/cgroup"));
}

static double resource_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) ? INFINITY : (double)limit.rlim_cur;
}

double fc_memory_process_bytes(void)
{
    return fmin(fc_memory_shared_bytes(),
                fmin(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA)));
}
