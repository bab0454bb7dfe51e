# The race detector needs cgo, and so a C compiler.
RACE := $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v "$$(go env CC)" >/dev/null && echo -race)

.PHONY: build run test lint
.DEFAULT_GOAL := build

build:
	go build -o bin/keystress ./cmd/keystress

run: build
	bin/keystress run $(ARGS)

test:
	go test $(RACE) ./...

lint:
	go vet ./...
	golangci-lint run

include $(wildcard .ci/*.mk)
