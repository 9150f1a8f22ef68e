AC_INIT([Fabricast], [0.1.0], [], [fabricast])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([cli/main.c])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Werror tar-ustar])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S

m4_ifndef([PKG_CHECK_MODULES], [m4_fatal([pkg-config is missing (Debian package pkg-config)])])
AC_DEFUN([FC_REQUIRE],
  [PKG_CHECK_MODULES([$1], [$2], [], [AC_MSG_ERROR([$2 is missing (Debian package $3)])])])
FC_REQUIRE([GLIB], [glib-2.0 >= 2.70], [libglib2.0-dev])
FC_REQUIRE([YAML], [yaml-0.1], [libyaml-dev])
FC_REQUIRE([JANSSON], [jansson >= 2.13], [libjansson-dev])
FC_REQUIRE([GSL], [gsl >= 2.5], [libgsl-dev])
FC_REQUIRE([LUA], [lua5.4], [liblua5.4-dev])
FC_REQUIRE([OTF2], [otf2 >= 3.0], [libotf2-trace-dev])
FC_REQUIRE([SIMGRID], [simgrid >= 3.32], [libsimgrid-dev])
AC_CHECK_LIB([csv], [csv_parse], [AC_SUBST([CSV_LIBS], [-lcsv])],
  [AC_MSG_ERROR([libcsv is missing (Debian package libcsv-dev)])])

AC_ARG_VAR([CHART_JS], [the path of Chart.js 3 as one file, chart.min.js])
: "${CHART_JS:=/usr/share/javascript/chart.js/chart.min.js}"
AS_IF([test -f "$CHART_JS"], [], [AC_MSG_ERROR([Chart.js is missing (Debian package libjs-chart.js); or set CHART_JS])])

PKG_CHECK_MODULES([MPI], [mpi-c], [have_mpi=yes],
  [AC_MSG_WARN([MPI is missing (Debian package libopenmpi-dev), so fabricast-measure and libfabricast-record.so are not built; or set MPI_CFLAGS and MPI_LIBS])])
AM_CONDITIONAL([HAVE_MPI], [test "$have_mpi" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
