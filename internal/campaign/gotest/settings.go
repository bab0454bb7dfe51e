// Package gotest runs a campaign under go test: it reads the settings from the
// environment, replays the corpus, and reports each promise as a subtest.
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

	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/casefile"
)

// The environment variables that steer a test from outside. Flags would fail
// under "go test ./..." in every package that does not define them.
const (
	seedVariable   = "KEYSTRESS_SEED"
	budgetVariable = "KEYSTRESS_BUDGET"
	shardVariable  = "KEYSTRESS_SHARD"
	outVariable    = "KEYSTRESS_OUT"
)

// Settings say which cases a test runs, and where its result goes.
type Settings struct {
	Seed  uint64
	Shard campaign.Shard
	// Budget is the time to search for. If it is zero, the test runs its usual
	// number of cases, which takes no notice of how fast the machine is.
	Budget time.Duration
	// Short asks for fewer and smaller cases.
	Short bool
	// Out, if set, is the folder under which each test saves its result and reports.
	Out string
	// Case, if set, is a file to replay in place of the corpus and the search.
	Case string
}

// Read returns the settings for a test. The seed is 1 unless its variable holds a
// number or "random".
func Read(t testing.TB) Settings {
	t.Helper()
	settings := Settings{Seed: 1, Short: testing.Short(), Out: os.Getenv(outVariable)}
	settings.Case = os.Getenv(casefile.Variable)
	if text := os.Getenv(seedVariable); text == "random" {
		settings.Seed = uint64(rand.Uint32())
	} else if text != "" {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			t.Fatalf("%s is %q, which is neither a whole number nor \"random\"", seedVariable, text)
		}
		settings.Seed = seed
	}
	if text := os.Getenv(budgetVariable); text != "" {
		budget, err := time.ParseDuration(text)
		if err != nil || budget <= 0 {
			t.Fatalf("%s is %q, which is not a time such as 30s", budgetVariable, text)
		}
		settings.Budget = budget
	}
	if text := os.Getenv(shardVariable); text != "" {
		if err := settings.Shard.UnmarshalText([]byte(text)); err != nil {
			t.Fatalf("%s: %v", shardVariable, err)
		}
	}
	return settings
}

// command returns a line for a shell that runs a test again on the same cases.
func (s Settings) command(test string) string {
	line := fmt.Sprintf("%s=%d", seedVariable, s.Seed)
	if s.Shard.Count > 1 {
		line += fmt.Sprintf(" %s=%v", shardVariable, s.Shard)
	}
	if s.Budget > 0 {
		line += fmt.Sprintf(" %s=%v", budgetVariable, s.Budget)
	}
	line += " go test -run " + Quote(Pattern(test))
	if s.Short {
		line += " -short"
	}
	return line + packageArgument()
}

// Pattern returns the argument of go test -run that selects one test by its full name.
func Pattern(test string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
}

// Quote makes text one word for a shell. It always uses single quotes, where
// package shellquote would fill a pattern with backslashes.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
