## Floating-point contraction is off so that every machine gives the same digits.
WARNINGS = -Wall -Wextra -Wshadow -Wformat=2
AM_CPPFLAGS = -I$(srcdir) -D_GNU_SOURCE \
	-DFC_PREFIX='"$(prefix)"' -DFC_BIN_DIR='"$(bindir)"' -DFC_LIB_DIR='"$(libdir)"' \
	-DFC_DATA_DIR='"$(pkgdatadir)"' -DFC_LIBEXEC_DIR='"$(pkglibexecdir)"' \
	-DFC_PAGE_DIR='"$(abs_srcdir)/cli/report/page"' -DFC_CHART_JS='"$(CHART_JS)"' \
	$(GLIB_CFLAGS) $(YAML_CFLAGS) $(JANSSON_CFLAGS) $(GSL_CFLAGS) $(SIMGRID_CFLAGS) \
	$(LUA_CFLAGS) $(OTF2_CFLAGS) $(YAJL_CFLAGS) $(ZLIB_CFLAGS) $(PROTOBUF_CFLAGS)
AM_CFLAGS = -std=c11 -ffp-contract=off $(WARNINGS) -Wmissing-prototypes
AM_CXXFLAGS = -std=c++17 -ffp-contract=off $(WARNINGS)
ARFLAGS = cr
LDADD = libfabricast.a $(GLIB_LIBS) $(YAML_LIBS) $(JANSSON_LIBS) $(GSL_LIBS) $(CSV_LIBS) \
	$(LUA_LIBS) $(OTF2_LIBS) $(YAJL_LIBS) $(ZLIB_LIBS) $(PROTOBUF_LIBS) -lm

bin_PROGRAMS = fabricast
pkglibexec_PROGRAMS = fabricast-worker
noinst_LIBRARIES = libfabricast.a libbridge.a
check_PROGRAMS = fabricast-tests

## Every C file of these folders is built, so a new one needs no entry here.
objects_in = $(patsubst %.c,objects/%.o,$(shell cd '$(srcdir)' && find $1 -name '*.c' | LC_ALL=C sort))
LIBRARY_OBJECTS := $(filter-out objects/sim/worker/main.o, \
	$(call objects_in,base models sim validate/calibrate validate/diagnose validate/readers))
COMMAND_OBJECTS := $(call objects_in,cli)
PUBLIC_OBJECTS := $(call objects_in,lib)
REFERENCE_OBJECTS := $(filter-out %/main.o,$(call objects_in,build-tools/reference))
DERIVE_OBJECTS := $(call objects_in,validate/accuracy/derive)
TEST_OBJECTS := $(filter-out objects/tests/fuzz/main.o objects/tests/mpi/% objects/tests/released/%, \
	$(call objects_in,tests))

objects/%.o: %.c
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(COMPILE) -fPIC -fvisibility=hidden -MMD -MP -c -o $@ $<
-include $(patsubst %.o,%.d,$(LIBRARY_OBJECTS) $(COMMAND_OBJECTS) $(PUBLIC_OBJECTS) $(REFERENCE_OBJECTS) \
	$(DERIVE_OBJECTS) $(TEST_OBJECTS))
objects/base/installation.o: Makefile

## The reader of Chakra's messages is generated from their description.
CHAKRA = models/workload/replay/gpu/chakra
generated/%.pb-c.c generated/%.pb-c.h: $(CHAKRA)/%.proto
	@$(MKDIR_P) generated
	$(AM_V_GEN)$(PROTOC_C) --proto_path='$(srcdir)/$(CHAKRA)' --c_out=generated '$<'
objects/$(CHAKRA)/nodes.o: generated/chakra.pb-c.h
objects/generated/chakra.pb-c.o: generated/chakra.pb-c.c

libfabricast_a_SOURCES =
libfabricast_a_LIBADD = $(LIBRARY_OBJECTS) objects/generated/chakra.pb-c.o

## The shared library is built as a program is, since Libtool would wrap the programs in scripts.
## Its number rises only if fabricast.h loses or changes something.
sharedexecdir = $(libdir)
sharedexec_PROGRAMS = libfabricast.so.0
libfabricast_so_0_SOURCES =
libfabricast_so_0_LDADD = $(PUBLIC_OBJECTS) $(LDADD)
libfabricast_so_0_LDFLAGS = -shared -Wl,-soname,libfabricast.so.0
include_HEADERS = lib/fabricast.h

libbridge_a_SOURCES = sim/simgrid/bridge.cpp sim/simgrid/bridge.h sim/simgrid/versions.hpp

fabricast_SOURCES =
fabricast_LDADD = $(COMMAND_OBJECTS) $(LDADD)
objects/cli/report/page.o: $(wildcard $(srcdir)/cli/report/page/*)

## Naming a C++ source makes Automake link these two as C++.
fabricast_worker_SOURCES = sim/worker/main.c
nodist_EXTRA_fabricast_worker_SOURCES = link.cpp
fabricast_worker_LDADD = libbridge.a $(LDADD) $(SIMGRID_LIBS)

if HAVE_MPI
bin_PROGRAMS += fabricast-measure
sharedexec_PROGRAMS += libfabricast-record.so
endif
fabricast_measure_SOURCES = \
	validate/measure/clock.c \
	validate/measure/main.c \
	validate/measure/measure.h \
	validate/measure/operations.c \
	validate/measure/options.c \
	validate/measure/pairs.c \
	validate/measure/schemes.c \
	validate/measure/table.c
fabricast_measure_CPPFLAGS = -D_GNU_SOURCE $(MPI_CFLAGS)
fabricast_measure_LDADD = $(MPI_LIBS)

RECORDER = \
	validate/record/archive.c \
	validate/record/collectives.c \
	validate/record/communicators.c \
	validate/record/messages.c \
	validate/record/record.h \
	validate/record/requests.c \
	validate/record/unrecorded.c
libfabricast_record_so_SOURCES = $(RECORDER) \
	validate/record/mpi/numbers.c \
	validate/record/mpi/numbers.h \
	validate/record/mpi/run.c
libfabricast_record_so_CPPFLAGS = -I$(srcdir) -D_GNU_SOURCE $(MPI_CFLAGS) $(OTF2_CFLAGS)
libfabricast_record_so_CFLAGS = $(AM_CFLAGS) -fPIC
libfabricast_record_so_LDFLAGS = -shared
libfabricast_record_so_LDADD = $(MPI_LIBS) $(OTF2_LIBS)

## What SimGrid loads as a platform. It stays loaded, since SimGrid calls it while shutting down.
## It includes C headers, whose initializers leave fields at zero on purpose.
sharedexec_PROGRAMS += libfabricast-platform.so
libfabricast_platform_so_SOURCES = \
	sim/simgrid/platform/library.cpp \
	sim/simgrid/platform/zone.cpp \
	sim/simgrid/platform/zone.hpp
libfabricast_platform_so_CXXFLAGS = $(AM_CXXFLAGS) -fPIC -fvisibility=hidden -Wno-missing-field-initializers
libfabricast_platform_so_LDFLAGS = -shared -Wl,-z,nodelete
libfabricast_platform_so_LDADD = $(LDADD) $(SIMGRID_LIBS)

## The parts of "fabricast mpirun": the program that runs SMPI, the library that stands between the
## user's program and SMPI, and fabricast-measure as smpicc would build it. That library must come
## before SimGrid's, and sim/simgrid/mpirun/executable.c says why its name is short.
pkglibexec_PROGRAMS += libfc-smpi.so fabricast-smpi fabricast-measure-smpi
libfc_smpi_so_SOURCES = $(RECORDER) \
	validate/record/smpi/numbers.c \
	validate/record/smpi/numbers.h \
	validate/record/smpi/ranks.c \
	validate/record/smpi/run.c \
	validate/record/smpi/timing.c \
	validate/record/smpi/timing.h
libfc_smpi_so_CPPFLAGS = $(AM_CPPFLAGS) $(SMPI_CPPFLAGS) -DFC_UNDER_SMPI
libfc_smpi_so_CFLAGS = $(AM_CFLAGS) -fPIC
libfc_smpi_so_LDFLAGS = -shared -Wl,-soname,libfc-smpi.so
libfc_smpi_so_LDADD = $(SIMGRID_LIBS) $(OTF2_LIBS) $(GLIB_LIBS) -lm

fabricast_smpi_SOURCES = sim/simgrid/mpirun/main.cpp
fabricast_smpi_DEPENDENCIES = libfc-smpi.so
fabricast_smpi_LDFLAGS = '-Wl,-rpath,$$ORIGIN'
fabricast_smpi_LDADD = libfc-smpi.so $(SIMGRID_LIBS)

fabricast_measure_smpi_SOURCES = $(fabricast_measure_SOURCES)
fabricast_measure_smpi_CPPFLAGS = -D_GNU_SOURCE $(SMPI_CPPFLAGS) -include smpi_helpers.h
fabricast_measure_smpi_CFLAGS = $(AM_CFLAGS) -fPIC
fabricast_measure_smpi_LDFLAGS = -shared
fabricast_measure_smpi_LDADD = $(SIMGRID_LIBS)

fabricast_tests_SOURCES =
nodist_EXTRA_fabricast_tests_SOURCES = link.cpp
fabricast_tests_LDADD = $(TEST_OBJECTS) $(REFERENCE_OBJECTS) $(PUBLIC_OBJECTS) $(fabricast_worker_LDADD)

## tests/fuzz/run builds this with Clang.
EXTRA_PROGRAMS = fabricast-fuzz
fabricast_fuzz_SOURCES = tests/fuzz/archive.c tests/fuzz/archive.h tests/fuzz/main.c \
	tests/fuzz/parsers.c tests/fuzz/parsers.h
fabricast_fuzz_LDFLAGS = -fsanitize=fuzzer

## "make reference" regenerates the schemas and docs/keys.md from the key tables.
EXTRA_PROGRAMS += fabricast-reference
fabricast_reference_SOURCES = build-tools/reference/main.c
fabricast_reference_LDADD = $(REFERENCE_OBJECTS) $(LDADD)
reference: all-local fabricast-reference$(EXEEXT)
	./fabricast-reference '$(srcdir)'

## "make validate" derives the files of platforms/typical with this.
EXTRA_PROGRAMS += fabricast-derive
fabricast_derive_SOURCES =
fabricast_derive_LDADD = $(DERIVE_OBJECTS) $(LDADD)

## The programs of a build tree find the catalogue through this link.
all-local:
	@test -e fabricast-catalogue || { rm -f fabricast-catalogue; $(LN_S) '$(abs_srcdir)' fabricast-catalogue; }
CLEANFILES = $(EXTRA_PROGRAMS) fabricast-catalogue fabricast.1

nodist_man1_MANS = fabricast.1
fabricast.1: fabricast$(EXEEXT) cli/fabricast.1.in build-tools/man-page
	$(AM_V_GEN)'$(srcdir)/build-tools/man-page' ./fabricast '$(srcdir)/cli/fabricast.1.in' > $@.new && mv $@.new $@

CATALOGUE = platforms scenarios schemas validate/measured
MANUAL = CHANGELOG.md COPYING README.md docs
# Named file by file: "bench" is also a target, which "make dist" would run.
BENCH = bench/congestion.sh bench/fat-tree.yaml bench/inputs.sh bench/profile.awk bench/run bench/scale.sh bench/smpi.sh
EXTRA_DIST = $(CATALOGUE) $(MANUAL) $(BENCH) base build-tools cli lib models quickstart.sh sim tests \
	validate/accuracy validate/calibrate validate/diagnose validate/readers validate/testbed

## A build in the source folder leaves some objects among the sources.
dist-hook:
	cd '$(distdir)' && chmod -R u+w . && find . \( -name '*.o' -o -name .deps -o -name .dirstamp \) -prune -exec rm -r {} +

PKG_CONFIG_FILE = $(DESTDIR)$(libdir)/pkgconfig/fabricast.pc
COMPLETION_FILE = $(DESTDIR)$(datadir)/bash-completion/completions/fabricast

install-exec-hook:
	cd '$(DESTDIR)$(libdir)' && rm -f libfabricast.so && $(LN_S) libfabricast.so.0 libfabricast.so

## The pkg-config file is written here, since "make install" may be given another prefix.
install-data-local:
	for file in $$(cd '$(srcdir)' && find $(CATALOGUE) -type f); do \
		$(INSTALL_DATA) -D "$(srcdir)/$$file" "$(DESTDIR)$(pkgdatadir)/$$file" || exit; done
	for file in $$(cd '$(srcdir)' && find $(MANUAL) -type f); do \
		$(INSTALL_DATA) -D "$(srcdir)/$$file" "$(DESTDIR)$(docdir)/$$file" || exit; done
	$(INSTALL_DATA) -D '$(srcdir)/cli/completion.bash' '$(COMPLETION_FILE)'
	$(INSTALL_DATA) -D '$(srcdir)/lib/fabricast.pc.in' '$(PKG_CONFIG_FILE)'
	sed -i -e 's|[@]prefix@|$(prefix)|; s|[@]libdir@|$(libdir)|; s|[@]includedir@|$(includedir)|' \
		-e 's|[@]VERSION@|$(VERSION)|' '$(PKG_CONFIG_FILE)'
	test '$(prefix)' != /usr || sed -i 's| -Wl,-rpath,[^ ]*||' '$(PKG_CONFIG_FILE)'

## Files that users have added to the catalogue stay.
uninstall-local:
	for file in $$(cd '$(srcdir)' && find $(CATALOGUE) -type f); do rm -f "$(DESTDIR)$(pkgdatadir)/$$file"; done
	for file in $$(cd '$(srcdir)' && find $(MANUAL) -type f); do rm -f "$(DESTDIR)$(docdir)/$$file"; done
	-find '$(DESTDIR)$(pkgdatadir)' '$(DESTDIR)$(docdir)' -type d -empty -delete
	rm -f '$(DESTDIR)$(libdir)/libfabricast.so' '$(PKG_CONFIG_FILE)' '$(COMPLETION_FILE)'

check-local: all
	'$(srcdir)/tests/run' ./fabricast-tests

.PHONY: bench reference testbed tidy validate
MEASURED = $(abs_srcdir)/../shared/measured
SAMPLES = $(abs_srcdir)/../shared/samples
validate: all fabricast-derive$(EXEEXT)
	python3 -B '$(srcdir)/validate/testbed/compare.py' ./fabricast
	'$(srcdir)/validate/accuracy/run' ./fabricast '$(MEASURED)' accuracy
	'$(srcdir)/validate/accuracy/traces.py' ./fabricast '$(SAMPLES)'

## CAMPAIGNS may name some of them. docs/testbed.md says what this needs.
testbed: all
	python3 -B '$(srcdir)/validate/testbed/measure.py' ./fabricast '$(srcdir)/validate/measured/testbed' $(CAMPAIGNS)

clean-local:
	rm -rf accuracy generated objects

bench: all
	'$(srcdir)/bench/run' ./fabricast

## The analyzer's usual 225,000 steps a function would take four times as long.
tidy: generated/chakra.pb-c.h
	cd '$(srcdir)' && git ls-files '*.c' '*.cpp' | xargs -P "$$(nproc)" -I {} sh -c \
		'case $$0 in */smpi/*.c) own="-std=c11 -DFC_UNDER_SMPI $(SMPI_CPPFLAGS)" ;; *.c) own=-std=c11 ;; *) own="-std=c++17 -Wno-c99-designator" ;; esac; \
		clang-tidy --quiet "$$0" -- -fno-caret-diagnostics $$own "$$@"' \
		{} -Xclang -analyzer-config -Xclang max-nodes=50000 -I. -Ilib -isystem '$(abs_builddir)' $(DEFS) $(AM_CPPFLAGS) $$(pkg-config --cflags mpi-c)
