/* Finds the data files and the worker program, in a build tree or once installed. */
#pragma once

/* The path of `fabricast-worker`. The caller frees it. */
char *fc_catalogue_worker(void);

/* The path of a folder of the catalogue. The caller frees it. */
char *fc_catalogue_folder(const char *folder);
