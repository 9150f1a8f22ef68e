## Floating-point contraction is off so that every machine gives the same digits.
WARNINGS = -Wall -Wextra -Wshadow -Wformat=2
AM_CPPFLAGS = -I$(srcdir) -D_GNU_SOURCE \
	-DFC_DATA_DIR='"$(pkgdatadir)"' -DFC_LIBEXEC_DIR='"$(pkglibexecdir)"' \
	$(GLIB_CFLAGS) $(YAML_CFLAGS) $(JANSSON_CFLAGS) $(GSL_CFLAGS) $(SIMGRID_CFLAGS)
AM_CFLAGS = -std=c11 -ffp-contract=off $(WARNINGS) -Wmissing-prototypes
AM_CXXFLAGS = -std=c++17 -ffp-contract=off $(WARNINGS)
ARFLAGS = cr
LDADD = libfabricast.a $(GLIB_LIBS) $(YAML_LIBS) $(JANSSON_LIBS) $(GSL_LIBS) $(CSV_LIBS) -lm

bin_PROGRAMS = fabricast
pkglibexec_PROGRAMS = fabricast-worker
noinst_LIBRARIES = libfabricast.a libbridge.a
check_PROGRAMS = fabricast-tests

libfabricast_a_SOURCES = \
	base/catalogue.c \
	base/catalogue.h \
	base/error.c \
	base/error.h \
	base/hash.h \
	base/hostlist.c \
	base/hostlist.h \
	base/json.h \
	base/limits.h \
	base/names.c \
	base/names.h \
	base/pool.c \
	base/pool.h \
	base/reader.c \
	base/reader.h \
	base/text.c \
	base/text.h \
	base/units.c \
	base/units.h \
	base/value.c \
	base/value.h \
	base/yaml.c \
	base/yaml.h \
	models/collective/algorithm.h \
	models/collective/allgather/ring.c \
	models/collective/allreduce/rabenseifner.c \
	models/collective/allreduce/recursive_doubling.c \
	models/collective/allreduce/ring.c \
	models/collective/alltoall/linear.c \
	models/collective/alltoall/pairwise.c \
	models/collective/barrier/dissemination.c \
	models/collective/bcast/binomial.c \
	models/collective/collective.c \
	models/collective/collective.h \
	models/collective/gather/linear.c \
	models/collective/pairs/pingpong.c \
	models/collective/patterns.h \
	models/collective/registry.c \
	models/collective/registry.h \
	models/collective/run.c \
	models/collective/run.h \
	models/link/link.c \
	models/link/link.h \
	models/link/route.h \
	models/link/solver.h \
	models/link/transport.c \
	models/link/transport.h \
	models/platform/detour.c \
	models/platform/detour.h \
	models/platform/export.h \
	models/platform/export/graphviz.c \
	models/platform/export/simgrid_xml.c \
	models/platform/fabric.c \
	models/platform/fabric.h \
	models/platform/faults.c \
	models/platform/faults.h \
	models/platform/graph.c \
	models/platform/graph.h \
	models/platform/hostfile.c \
	models/platform/hostfile.h \
	models/platform/import/ibnetdiscover.c \
	models/platform/import/inventory.c \
	models/platform/import/inventory.h \
	models/platform/import/slurm.c \
	models/platform/node.c \
	models/platform/node.h \
	models/platform/paths.c \
	models/platform/paths.h \
	models/platform/placement.c \
	models/platform/placement.h \
	models/platform/platform.c \
	models/platform/platform.h \
	models/platform/router.c \
	models/platform/router.h \
	models/platform/survey.c \
	models/platform/survey.h \
	models/platform/topology.c \
	models/platform/topology.h \
	models/platform/topology/dragonfly.c \
	models/platform/topology/fat_tree.c \
	models/platform/topology/listed.c \
	models/platform/topology/one_switch.c \
	models/platform/topology/torus.c \
	models/program.h \
	models/ticks.h \
	models/workload/collective.c \
	models/workload/goal.c \
	models/workload/goal.h \
	models/workload/overlap.c \
	models/workload/replay.c \
	models/workload/schedule.c \
	models/workload/schedule.h \
	models/workload/workload.c \
	models/workload/workload.h \
	sim/channel.c \
	sim/channel.h \
	sim/client.c \
	sim/client.h \
	sim/deadlock.c \
	sim/deadlock.h \
	sim/events.c \
	sim/events.h \
	sim/executor.c \
	sim/executor.h \
	sim/flow.c \
	sim/flow.h \
	sim/jitter.c \
	sim/jitter.h \
	sim/job.c \
	sim/job.h \
	sim/loggp.c \
	sim/matching.c \
	sim/matching.h \
	sim/rendezvous.c \
	sim/scenario.c \
	sim/scenario.h \
	sim/study.c \
	sim/study.h \
	sim/sweep.c \
	sim/sweep.h \
	sim/wire.c \
	validate/comparison.c \
	validate/comparison.h \
	validate/curve.c \
	validate/curve.h \
	validate/logs.c \
	validate/logs.h \
	validate/readers/csv.c \
	validate/readers/osu.c

libbridge_a_SOURCES = sim/simgrid/bridge.cpp sim/simgrid/bridge.h sim/simgrid/versions.hpp

fabricast_SOURCES = \
	cli/command.c \
	cli/command.h \
	cli/list.c \
	cli/main.c \
	cli/platform.c \
	cli/progress.c \
	cli/progress.h \
	cli/report/platform.c \
	cli/report/platform.h \
	cli/report/results.c \
	cli/report/results.h \
	cli/report/table.c \
	cli/report/table.h \
	cli/run.c \
	cli/validate.c

## Naming a C++ source makes Automake link these two as C++.
fabricast_worker_SOURCES = sim/worker.c
nodist_EXTRA_fabricast_worker_SOURCES = link.cpp
fabricast_worker_LDADD = libbridge.a $(LDADD) $(SIMGRID_LIBS)

fabricast_tests_SOURCES = \
	tests/commands.c \
	tests/conversion.c \
	tests/fabric_properties.c \
	tests/flow_rules.c \
	tests/input.c \
	tests/known_answers.c \
	tests/main.c \
	tests/nodes.c \
	tests/random_fabric.c \
	tests/random_fabric.h \
	tests/replay.c \
	tests/support.c \
	tests/support.h \
	tests/topologies.c \
	tests/validation.c
nodist_EXTRA_fabricast_tests_SOURCES = link.cpp
fabricast_tests_LDADD = $(fabricast_worker_LDADD)

## The programs of a build tree find the catalogue through this link.
all-local:
	@test -e fabricast-catalogue || { rm -f fabricast-catalogue; $(LN_S) '$(abs_srcdir)' fabricast-catalogue; }
CLEANFILES = fabricast-catalogue

CATALOGUE = platforms scenarios validate/measured
EXTRA_DIST = $(CATALOGUE) README.md docs bench quickstart.sh build-tools tests/run tests/cases tests/mpi

install-data-local:
	cd '$(srcdir)' && find $(CATALOGUE) -type f \
		-exec $(INSTALL_DATA) -D {} '$(DESTDIR)$(pkgdatadir)/{}' \;

uninstall-local:
	rm -rf '$(DESTDIR)$(pkgdatadir)'

check-local: all
	'$(srcdir)/tests/run' ./fabricast-tests

.PHONY: bench tidy
bench: all
	'$(srcdir)/bench/run' ./fabricast

tidy:
	cd '$(srcdir)' && git ls-files '*.c' '*.cpp' | xargs -P "$$(nproc)" -I {} sh -c \
		'case $$0 in *.c) std=c11 ;; *) std=c++17 ;; esac; clang-tidy --quiet "$$0" -- -std=$$std "$$@"' \
		{} -I. $(DEFS) $(AM_CPPFLAGS) $$(pkg-config --cflags mpi-c)
