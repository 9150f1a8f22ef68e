/* Writes an OTF2 archive from a short text. The OTF2 library parses an archive's bytes, so mutating
 * those would test it, and not what the project makes of the records. */
#pragma once

#define FC_FUZZED_ANCHOR "input.otf2"

/* Replaces the archive in the current folder. Statements end with ';' or a line:
 *   ranks L...                  the locations that are ranks, of 0 to 3
 *   group R..., global R..., self   the next communicator; `global` names peers by their world rank
 *   on L, pass MICROSECONDS     the location of what follows, and its clock
 *   MPI_Name, leave             enter a region, and leave the last that was entered
 *   send, recv, isend, irecv    PEER COMMUNICATOR TAG BYTES [REQUEST]
 *   call, icall                 OPERATION COMMUNICATOR ROOT SENT RECEIVED [REQUEST]
 *   post, start, sent, cancel   REQUEST; `post` begins an irecv, and `start` an icall
 * Missing numbers are 0, and anything else is passed over. */
void fc_fuzzed_write_archive(const char *text);
