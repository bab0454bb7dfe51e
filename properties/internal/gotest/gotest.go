// Package gotest holds what the entry points for go test have in common.
package gotest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// The environment variables that steer a test from outside. Flags would fail
// under "go test ./..." in every package that does not define them.
const (
	SeedVariable   = "KEYSTRESS_SEED"
	BudgetVariable = "KEYSTRESS_BUDGET"
)

// Settings say which cases a test runs.
type Settings struct {
	Seed uint64
	// Budget is the time to search for. If it is zero, the test runs its usual
	// number of cases, which takes no notice of how fast the machine is.
	Budget time.Duration
	// Short asks for fewer and smaller cases.
	Short bool
}

// Read returns the settings for a test. The seed is 1 unless SeedVariable holds
// a number or "random".
func Read(t testing.TB) Settings {
	t.Helper()
	settings := Settings{Seed: 1, Short: testing.Short()}
	var err error
	if text := os.Getenv(SeedVariable); text == "random" {
		settings.Seed = uint64(rand.Uint32())
	} else if text != "" {
		if settings.Seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			t.Fatalf("%s is %q, which is neither a whole number nor \"random\"", SeedVariable, text)
		}
	}
	if text := os.Getenv(BudgetVariable); text != "" {
		if settings.Budget, err = time.ParseDuration(text); err != nil || settings.Budget <= 0 {
			t.Fatalf("%s is %q, which is not a time such as 30s", BudgetVariable, text)
		}
	}
	return settings
}

// Command returns a line for a shell that runs a test again on the same cases.
func (s Settings) Command(test string) string {
	line := fmt.Sprintf("%s=%d", SeedVariable, s.Seed)
	if s.Budget > 0 {
		line += fmt.Sprintf(" %s=%v", BudgetVariable, s.Budget)
	}
	line += " go test -run " + Quote(Pattern(test))
	if s.Short {
		line += " -short"
	}
	return line
}

// Pattern returns the argument of go test -run that selects one test by its full name.
func Pattern(test string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
}

// Quote makes text one word for a shell. It always uses single quotes, where
// package shellquote would fill a pattern with backslashes.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
