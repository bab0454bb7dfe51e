# The race detector needs cgo, and so a C compiler.
RACE := $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v "$$(go env CC)" >/dev/null && echo -race)
LINTER := bin/golangci-lint-v2.16.0
EXAMPLES := $(dir $(wildcard examples/*/go.mod))
# Environments use names as common as VERSION for other things, so only make's command line sets it.
VERSION = $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
FUZZTIME ?= 5m
comma := ,

.PHONY: build run test lint race selftest examples realbugs score-sizing fuzz dist

build:
	go build -o bin/keystress ./cmd/keystress

run: build
	bin/keystress run $(ARGS)

test:
	go test $(RACE) -timeout 30m ./...

lint: $(LINTER)
	go vet ./...
	for module in . $(EXAMPLES); do (cd ./$$module && "$(CURDIR)/$(LINTER)" run) || exit; done

$(LINTER):
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(subst bin/golangci-lint-,,$@)
	mv bin/golangci-lint $@

race:
	go build -race -o bin/keystress-race ./cmd/keystress
	for backend in memory pebble bolt; do \
		bin/keystress-race run --backend $$backend --workload mixed --events 100k --ttl 2s --cache 256KB --parallelism 3 && \
		bin/keystress-race run --backend $$backend --workload clicks --events 30k --ttl 2s --cache 256KB && \
		bin/keystress-race verify --backend $$backend --seed 2 --cases 500 || exit; \
	done
	@echo "A planted data race must now be caught:"
	bin/keystress-race run --workload count --events 50k --fault data-race 2>/dev/null | grep '^Broken: no-race'

selftest: build
	bin/keystress selftest

examples:
	go test $(ARGS) ./examples/operators
	for module in $(EXAMPLES); do go -C $$module test $(ARGS) ./... || exit; done

score-sizing:
	go test ./harness/internal/sizing -v -run Score -timeout 1h -score $(or $(SEED),2)

realbugs:
	go -C examples/stores run ./realbugs $(ARGS)

# go test fuzzes one target at a time.
fuzz:
	for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package || exit; \
		done; \
	done

# Docker's tools keep PLATFORMS in the environment too, with commas.
dist:
	for platform in $(subst $(comma), ,$(PLATFORMS)); do \
		name=keystress-$(VERSION)-$${platform%/*}-$${platform#*/}; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath \
			-ldflags "-X github.com/keystress/keystress/internal/machine.version=$(VERSION)" -o dist/$$name/ ./cmd/keystress && \
		GOOS= GOARCH= go run ./internal/cmd/licenses $$platform ./cmd/keystress dist/$$name/licenses && \
		cp -R README.md docs dist/$$name/ && tar -C dist -czf dist/$$name.tar.gz $$name && rm -r dist/$$name || exit; \
	done

include .ci/bench.mk .ci/flink.mk .ci/valkey.mk
