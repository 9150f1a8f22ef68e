AC_INIT([Fabricast], [0.1.0], [], [fabricast])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([cli/main.c])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability -Werror tar-ustar])
AM_SILENT_RULES([yes])

dnl All that is missing is named at once, at the end.
AC_DEFUN([FC_MISSING], [missing="$missing
  $1 (Debian package $2)" packages="$packages $2"])
AC_DEFUN([FC_REQUIRE], [PKG_CHECK_MODULES([$1], [$2], [], [FC_MISSING([$2], [$3])])])
missing= packages=

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S

m4_ifndef([PKG_CHECK_MODULES], [m4_fatal([pkg-config is missing (Debian package pkg-config)])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing (Debian package pkg-config)])])
FC_REQUIRE([GLIB], [glib-2.0 >= 2.72], [libglib2.0-dev])
FC_REQUIRE([YAML], [yaml-0.1], [libyaml-dev])
FC_REQUIRE([JANSSON], [jansson >= 2.13], [libjansson-dev])
FC_REQUIRE([GSL], [gsl >= 2.5], [libgsl-dev])
FC_REQUIRE([LUA], [lua5.4], [liblua5.4-dev])
FC_REQUIRE([OTF2], [otf2 >= 3.0], [libotf2-trace-dev])
FC_REQUIRE([YAJL], [yajl >= 2.1], [libyajl-dev])
FC_REQUIRE([ZLIB], [zlib >= 1.2.9], [zlib1g-dev])
FC_REQUIRE([PROTOBUF], [libprotobuf-c >= 1.3], [libprotobuf-c-dev])
AC_ARG_VAR([PROTOC_C], [the compiler of protobuf-c])
AC_PATH_PROG([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [FC_MISSING([protoc-c], [protobuf-c-compiler])])
FC_REQUIRE([SIMGRID], [simgrid >= 3.32], [libsimgrid-dev])
AC_SUBST([SMPI_CPPFLAGS], ["-I$($PKG_CONFIG --variable=includedir simgrid 2>/dev/null)/smpi"])
AC_CHECK_LIB([csv], [csv_parse], [AC_SUBST([CSV_LIBS], [-lcsv])], [FC_MISSING([libcsv], [libcsv-dev])])

AC_LANG_PUSH([C++])
AC_CHECK_HEADER([cstddef],
  [AC_CHECK_HEADER([boost/intrusive_ptr.hpp], [], [FC_MISSING([Boost, which SimGrid's headers use], [libboost-dev])], [ ])],
  [FC_MISSING([a C++ compiler], [g++])], [ ])
AC_LANG_POP([C++])

AC_ARG_VAR([CHART_JS], [the path of Chart.js 3 as one file, chart.min.js])
: "${CHART_JS:=/usr/share/javascript/chart.js/chart.min.js}"
AS_IF([test -f "$CHART_JS"], [], [FC_MISSING([Chart.js 3, or its path in CHART_JS], [libjs-chart.js])])

AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [build neither fabricast-measure nor libfabricast-record.so])])
AS_IF([test "$with_mpi" != no], [PKG_CHECK_MODULES([MPI], [mpi-c], [have_mpi=yes],
  [AS_IF([test "$with_mpi" = yes], [FC_MISSING([MPI, or MPI_CFLAGS and MPI_LIBS], [libopenmpi-dev])])])])
AM_CONDITIONAL([HAVE_MPI], [test "$have_mpi" = yes])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these are missing:$missing
On Debian or Ubuntu: apt-get install$packages])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test "$have_mpi" != yes], [AC_MSG_WARN([without MPI (Debian package libopenmpi-dev, or MPI_CFLAGS and MPI_LIBS),
fabricast-measure and libfabricast-record.so are not built. Fabricast then cannot measure a machine
or record a program itself; it still reads the logs and traces of other tools.])])
