/* Finds the user's program, checks that it was built for SMPI, and links a copy of it anew.
 *
 * smpicc builds a program as a shared library that needs libsimgrid. SMPI loads that with
 * RTLD_DEEPBIND, so no preloaded library can stand between the two. Instead, the copy needs
 * libfc-smpi.so, whose name is written over the longer one, and which needs libsimgrid in turn. */
#include "sim/simgrid/mpirun/executable.h"

#include <link.h>
#include <string.h>

#include "base/installation.h"
#include "base/text.h"

#define SIMGRID_LIBRARY "libsimgrid.so"
#define OWN_LIBRARY "libfc-smpi.so"
G_STATIC_ASSERT(sizeof OWN_LIBRARY <= sizeof SIMGRID_LIBRARY);

static const size_t MOST_PROGRAM_BYTES = (size_t)2 << 30;

typedef struct {
    bool is_shared_library;
    char *simgrid; /* the name of that library among those that it needs; NULL if it is not */
    bool needs_real_mpi;
    const char *own_library; /* one that it needs besides those of its language */
} linking;

/* Copies an entry of a table in the file. False if the file ends before that. */
static bool read_entry(const GString *file, uint64_t table, uint64_t index, void *entry,
                       size_t bytes)
{
    if (table > file->len || index >= (file->len - table) / bytes)
        return false;
    memcpy(entry, file->str + table + index * bytes, bytes);
    return true;
}

static void read_dynamic_section(const GString *file, ElfW(Shdr) section, ElfW(Shdr) names,
                                 linking *found)
{
    ElfW(Dyn) entry;
    for (uint64_t i = 0;
         read_entry(file, section.sh_offset, i, &entry, sizeof entry) && entry.d_tag != DT_NULL;
         i++) {
        if (entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE)
            found->is_shared_library = false;
        if (entry.d_tag != DT_NEEDED || names.sh_offset + entry.d_un.d_val >= file->len)
            continue;
        char *name = file->str + (names.sh_offset + entry.d_un.d_val);
        if (g_str_has_prefix(name, SIMGRID_LIBRARY))
            found->simgrid = name;
        found->needs_real_mpi |= g_str_has_prefix(name, "libmpi");
        if (!g_regex_match_simple("^(ld-|lib(simgrid|c|m|mvec|dl|rt|pthread|gcc_s|stdc..|gfortran|"
                                  "quadmath|asan|ubsan)\\.)",
                                  name, 0, 0))
            found->own_library = name;
    }
}

static linking read_linking(const GString *file)
{
    ElfW(Ehdr) header;
    if (!read_entry(file, 0, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return (linking){0};
    linking found = {.is_shared_library = header.e_type == ET_DYN};
    ElfW(Shdr) section, names;
    for (int i = 0; i < header.e_shnum; i++)
        if (read_entry(file, header.e_shoff, i, &section, sizeof section) &&
            section.sh_type == SHT_DYNAMIC &&
            read_entry(file, header.e_shoff, section.sh_link, &names, sizeof names))
            read_dynamic_section(file, section, names, &found);
    return found;
}

/* The installed fabricast-measure is for a real MPI, and its twin for SMPI is a helper. */
static char *find_program(const char *name)
{
    g_autofree char *path =
        strchr(name, '/') || g_file_test(name, G_FILE_TEST_IS_REGULAR) ? g_strdup(name) : NULL;
    g_autofree char *base = g_path_get_basename(name);
    g_autoptr(GString) own = path && strcmp(base, "fabricast-measure") == 0
                                 ? fc_text_bytes(path, MOST_PROGRAM_BYTES, NULL)
                                 : NULL;
    if (strcmp(base, "fabricast-measure") == 0 && (!path || (own && !read_linking(own).simgrid)))
        return fc_installed_helper("fabricast-measure-smpi");
    return path ? g_steal_pointer(&path) : g_find_program_in_path(name);
}

/* The name of the SimGrid library that Fabricast was built with, or NULL after an error. */
static char *own_simgrid(fc_diagnostics *diagnostics)
{
    g_autofree char *path = fc_installed_helper(OWN_LIBRARY);
    g_autoptr(GString) file = fc_text_bytes(path, MOST_PROGRAM_BYTES, &diagnostics->error);
    return file ? g_strdup(read_linking(file).simgrid) : NULL;
}

static void check(fc_diagnostics *diagnostics, const char *name, linking found)
{
    if (!found.is_shared_library && found.simgrid) {
        g_autofree char *library = fc_installed_library("libfabricast-platform.so");
        fc_fail(diagnostics, FC_NOWHERE,
                "'%s' is a SimGrid simulator, not a program built with smpicc; start it yourself "
                "with FABRICAST_PLATFORM set, and give it %s as its platform",
                name, library);
    } else if (!found.is_shared_library || (found.needs_real_mpi && !found.simgrid)) {
        fc_fail(diagnostics, FC_NOWHERE,
                "'%s' was not built for SMPI; compile and link it with smpicc, smpicxx or smpif90 "
                "in place of mpicc, mpicxx or mpif90, as in 'smpicc -O2 -o solver solver.c'",
                name);
    } else if (found.simgrid) {
        g_autofree char *own = own_simgrid(diagnostics);
        if (own && strcmp(own, found.simgrid) != 0)
            fc_fail(diagnostics, FC_NOWHERE,
                    "'%s' was built for %s, and Fabricast for %s; build it again with the smpicc "
                    "of that SimGrid",
                    name, found.simgrid, own);
    }
}

static void warn_of_needs(fc_diagnostics *diagnostics, const GString *file, linking found,
                          fc_smpi_provisions provided)
{
    if (found.own_library && !provided.copies_libraries)
        fc_warn(
            diagnostics, FC_NOWHERE,
            "all the ranks share the global variables of %s; if it keeps state in them, link it "
            "statically or give --cfg=smpi/privatize-libs:PATH",
            found.own_library);
    if (memmem(file->str, file->len, "MPI_File_open", strlen("MPI_File_open")) ||
        memmem(file->str, file->len, "mpi_file_open_", strlen("mpi_file_open_")))
        fc_warn(diagnostics, FC_NOWHERE,
                "SMPI's MPI-IO only takes time, and reads and writes no data%s",
                provided.has_disks ? "" : "; it needs a disk, such as --set nodes.disk=1GB/s");
}

char *fc_smpi_executable(fc_diagnostics *diagnostics, const char *name, const char *folder,
                         fc_smpi_provisions provided)
{
    g_autofree char *path = find_program(name);
    if (!path)
        fc_fail(diagnostics, FC_NOWHERE, "there is no program '%s' here or on the PATH", name);
    g_autoptr(GString) file =
        fc_is_ok(diagnostics) ? fc_text_bytes(path, MOST_PROGRAM_BYTES, &diagnostics->error) : NULL;
    if (!file)
        return NULL;
    linking found = read_linking(file);
    check(diagnostics, name, found);
    if (fc_is_ok(diagnostics))
        warn_of_needs(diagnostics, file, found, provided);
    if (found.simgrid)
        memcpy(found.simgrid, OWN_LIBRARY, sizeof OWN_LIBRARY);
    g_autofree char *base = g_path_get_basename(name), *copy = g_build_filename(folder, base, NULL);
    return fc_is_ok(diagnostics) && fc_text_write(copy, file, &diagnostics->error)
               ? g_steal_pointer(&copy)
               : NULL;
}
