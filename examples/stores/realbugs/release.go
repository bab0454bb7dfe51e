package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"time"

	"github.com/keystress/keystress/reports"
	"github.com/keystress/keystress/reports/folder"
)

// A release is one version of a library.
type release struct {
	library *library
	version string
}

// A run is one default run of TestStore.
type run struct {
	took time.Duration
	// found has the time that the search took to come to each finding, waived or not.
	found map[string]time.Duration
}

// measure builds the adapters against the release, and runs them with seeds from 1 on.
func (r release) measure(ctx context.Context, seeds int) (runs []run, err error) {
	dir, err := os.MkdirTemp("", "keystress-realbugs-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	binary, err := r.build(ctx, dir)
	if err != nil {
		return nil, err
	}
	for seed := 1; seed <= seeds; seed++ {
		one, err := r.runOnce(ctx, binary, seed)
		if err != nil {
			return nil, fmt.Errorf("seed %d: %w", seed, err)
		}
		runs = append(runs, one)
	}
	return runs, nil
}

// build works on a copy of go.mod, which leaves the module as it is.
func (r release) build(ctx context.Context, dir string) (string, error) {
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), data, 0o600)
		}
		if err != nil {
			return "", fmt.Errorf("copy the module file of examples/stores, which must be the current folder: %w", err)
		}
	}
	modfile, binary := "-modfile="+filepath.Join(dir, "go.mod"), filepath.Join(dir, "stores.test")
	for _, args := range [][]string{
		{"mod", "edit", modfile, "-replace=" + r.library.module + "=" + r.library.module + "@" + r.version},
		{"test", modfile, "-mod=mod", "-c", "-o", binary, "."},
	} {
		if printed, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("go %v: %w\n%s", args, err, printed)
		}
	}
	return binary, nil
}

func (r release) runOnce(ctx context.Context, binary string, seed int) (run, error) {
	// In a folder of its own, the test has no corpus to find the bug in.
	dir := filepath.Join(filepath.Dir(binary), "seed-"+strconv.Itoa(seed))
	if err := os.Mkdir(dir, 0o700); err != nil {
		return run{}, err
	}
	test := exec.CommandContext(ctx, binary,
		append([]string{"-test.run=^" + r.library.test + "$"}, r.library.args...)...)
	test.Dir = dir
	test.Env = append(os.Environ(), "KEYSTRESS_SEED="+strconv.Itoa(seed), "KEYSTRESS_OUT="+dir)
	began := time.Now()
	printed, exit := test.CombinedOutput() // a failing test is what is hoped for
	one := run{took: time.Since(began), found: map[string]time.Duration{}}
	result, err := folder.Load(filepath.Join(dir, testedPackage, r.library.test))
	if err != nil || result.Verdict == reports.Error {
		return run{}, errors.Join(exit, err, fmt.Errorf("the test did not finish:\n%s", printed))
	}
	for _, v := range result.Violations {
		after := time.Duration(v.FoundSeconds * float64(time.Second))
		for name := v.Name(); name != "."; name = path.Dir(name) {
			if earlier, seen := one.found[name]; !seen || after < earlier {
				one.found[name] = after
			}
		}
	}
	return one, nil
}

const testedPackage = "github.com/keystress/keystress/examples/stores"
