# Apache Flink, for verify --jar and for the backends flink-heap and flink-rocksdb. They also need a JDK, 17 or later.
FLINK_VERSION := 2.2.0
FLINK_INSTALLED := $(CURDIR)/bin/flink/pyflink
# The oldest release whose jobs can be verified.
OLD_FLINK_VERSION := 1.20.1
OLD_FLINK := $(CURDIR)/bin/flink-$(OLD_FLINK_VERSION)/pyflink

# The first of these that is a program installs packages. CONDA may name one, or a folder, as on GitHub's runners.
# The last two are set where the tool is a function of the user's shell.
CONDA_CANDIDATES = "$(CONDA)" micromamba mamba conda "$(CONDA)/bin/conda" "$(MAMBA_EXE)" "$(CONDA_EXE)"

# Installs the packages $(2), from conda-forge, in the folder $(1). Without a tool for that, it gives the advice $(3).
define conda-create
	@for candidate in $(CONDA_CANDIDATES); do \
		tool=$$(command -v "$$candidate") && test -f "$$tool" && test -x "$$tool" || continue; \
		set -x; \
		exec "$$tool" create --yes --quiet --prefix "$(1)" --override-channels --channel conda-forge $(2); \
	done; \
	echo "this needs micromamba, mamba or conda; or $(3)" >&2; \
	exit 1
endef

.PHONY: flink flink-1.20 test-flink test-flink-jobs lint-java

flink: $(FLINK_INSTALLED)/lib/flink-dist-$(FLINK_VERSION).jar
	@echo "export FLINK_HOME=$(FLINK_INSTALLED)"

flink-1.20: $(OLD_FLINK)/lib/flink-dist-$(OLD_FLINK_VERSION).jar
	@echo "export FLINK_HOME=$(OLD_FLINK)"

# The package holds Flink's own jars. Its dependencies are for Python, which is not needed.
$(FLINK_INSTALLED)/lib/flink-dist-$(FLINK_VERSION).jar $(OLD_FLINK)/lib/flink-dist-$(OLD_FLINK_VERSION).jar:
	$(call conda-create,$(@D:/pyflink/lib=),--no-deps apache-flink-libraries=$(@F:flink-dist-%.jar=%),unpack Flink yourself and set FLINK_HOME)

# The tests on real Flink, which fail here where they would otherwise skip.
test-flink: lint-java
	FLINK_HOME="$(or $(FLINK_HOME),$(FLINK_INSTALLED))" KEYSTRESS_REQUIRE_FLINK=1 go test -p 1 -count 1 -timeout 20m ./harness/flink/... ./harness/internal/demo
	FLINK_HOME="$(or $(FLINK_HOME),$(FLINK_INSTALLED))" go test -count 1 -run Flink ./cmd/keystress
	FLINK_HOME="$(OLD_FLINK)" KEYSTRESS_REQUIRE_FLINK=1 go test -short -count 1 -timeout 20m -run '^TestJob' ./harness/flink

# Every job in examples/flink, wrong and right, on both releases. SEEDS is the number of seeds for each.
SEEDS := 1
test-flink-jobs: flink flink-1.20
	for home in "$(FLINK_INSTALLED)" "$(OLD_FLINK)"; do \
		FLINK_HOME="$$home" KEYSTRESS_JOB_SEEDS=$(SEEDS) go test -count 1 -timeout 0 -run '^TestJob(Examples|Upgrades)' ./harness/flink || exit; \
	done

# The binary compiles the Java without warnings, so that a newer JDK cannot break it. Here they are errors.
# Those left out are about Flink's jars, and about serial versions, which only matter between builds.
JAVAC := javac --release 17 -proc:none -Xlint:all,-path,-classfile,-serial -Werror -d bin/java-classes
ADAPTER := harness/flink/internal/jvm/java/keystress
JOBS_AND_HOST := $(ADAPTER)/host/*.java $(ADAPTER)/load/*.java examples/flink/stories/*.java examples/flink/jobs/*.java
lint-java: $(if $(FLINK_HOME),,flink) flink-1.20
	$(JAVAC) -cp "$(or $(FLINK_HOME),$(FLINK_INSTALLED))/lib/*" $(ADAPTER)/*.java $(JOBS_AND_HOST)
	$(JAVAC) -cp "$(OLD_FLINK)/lib/*" $(JOBS_AND_HOST)
