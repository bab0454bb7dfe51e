# Valkey, for the examples that run TestStore on a real server. Fields have a TTL of their own from 9.0 on.
VALKEY_VERSION := 9.1.0
VALKEY := $(CURDIR)/bin/valkey-$(VALKEY_VERSION)

.PHONY: test-valkey

$(VALKEY)/bin/valkey-server:
	$(call conda-create,$(VALKEY),valkey-server=$(VALKEY_VERSION),install valkey-server yourself and run go test in examples/servers)

# The tests on real Valkey, which fail here where they would otherwise skip.
test-valkey: $(VALKEY)/bin/valkey-server
	PATH="$(VALKEY)/bin:$$PATH" KEYSTRESS_REQUIRE_VALKEY=1 go -C examples/servers test -count 1 $(ARGS) ./valkey
