/* Finds the data files and the helper programs, in a build tree or once installed. */
#pragma once

/* The path of a helper program such as `fabricast-worker`. The caller frees it. */
char *fc_installed_helper(const char *name);

/* The same for a shared library. */
char *fc_installed_library(const char *name);

/* The path of a folder of the catalogue. The caller frees it. */
char *fc_catalogue_folder(const char *folder);
