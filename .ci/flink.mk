# Apache Flink, for the backends flink-heap and flink-rocksdb. They also need a JDK, 17 or later.
FLINK_VERSION := 2.2.0
FLINK_PREFIX := $(CURDIR)/bin/flink
FLINK_INSTALLED := $(FLINK_PREFIX)/pyflink
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))

.PHONY: flink test-flink

flink: $(FLINK_INSTALLED)/lib/flink-dist-$(FLINK_VERSION).jar
	@echo "export FLINK_HOME=$(FLINK_INSTALLED)"

# The package holds Flink's own jars. Its dependencies are for Python, which is not needed.
$(FLINK_INSTALLED)/lib/flink-dist-$(FLINK_VERSION).jar:
	@test -n "$(CONDA)" || { echo "make flink needs micromamba, mamba or conda; or unpack Flink $(FLINK_VERSION) yourself and set FLINK_HOME" >&2; exit 1; }
	$(CONDA) create --yes --quiet --prefix "$(FLINK_PREFIX)" --override-channels --channel conda-forge --no-deps apache-flink-libraries=$(FLINK_VERSION)

# The tests on real Flink, which fail here where they would otherwise skip.
test-flink: $(if $(FLINK_HOME),,flink)
	FLINK_HOME="$(or $(FLINK_HOME),$(FLINK_INSTALLED))" KEYSTRESS_REQUIRE_FLINK=1 go test -p 1 -count 1 -timeout 20m ./engines/flink/... ./harness/flink/...
