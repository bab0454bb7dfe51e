// Package job verifies a user's Flink job from its jar.
//
// Each of the job's operators becomes an [operator.Target] whose events are records of
// the job's sources: a session runs the operators before it plainly, and varies only
// that one. So the job gets the same checks as a Go operator, and a finding has one
// operator to blame. docs/test-a-flink-job.md is the manual.
package job

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/campaign"
)

// Options say which job to check, and how. Each is the flag of "keystress verify" of that name.
type Options struct {
	settings.FlinkJob
	// Baseline is the jar of the version that is to be upgraded.
	Baseline               string
	Lateness, DrainsWithin time.Duration
	// Waivers are each NAME=REASON.
	Waivers []string

	// StateDir is for scratch files, and CaseDir, if set, for failing cases.
	StateDir, CaseDir string
	// Listing, if set, is told what the job is made of before it is checked.
	Listing io.Writer
	// Notices, if set, gets what the JVM itself prints, such as the port for a debugger.
	Notices io.Writer
}

func (o Options) flags() settings.Flags {
	flags := o.Flags()
	settings.AddFlag(&flags, "baseline", o.Baseline)
	settings.AddFlag(&flags, "lateness", o.Lateness)
	settings.AddFlag(&flags, "drains-within", o.DrainsWithin)
	for _, waiver := range o.Waivers {
		settings.AddFlag(&flags, "waive", waiver)
	}
	return flags
}

func (o Options) waivers() (waivers campaign.Waivers, _ error) {
	for _, text := range o.Waivers {
		name, reason, found := strings.Cut(text, "=")
		if !found {
			return nil, fmt.Errorf("--waive %q needs a reason, as in NAME=REASON", text)
		}
		waivers = append(waivers, campaign.Waiver{Name: name, Reason: reason})
	}
	return waivers, nil
}

// classPath expands lists such as a:b, patterns such as lib/*, and folders of jars.
func (o Options) classPath() (paths []string, _ error) {
	for _, path := range filepath.SplitList(strings.Join(o.ClassPath, string(os.PathListSeparator))) {
		matches, _ := filepath.Glob(path) // a malformed pattern may be a plain name
		if _, err := os.Stat(path); err == nil {
			matches = []string{path}
		} else if len(matches) == 0 {
			return nil, fmt.Errorf("--classpath %s: %w", path, errors.Unwrap(err))
		}
		paths = append(paths, matches...)
		entries, _ := os.ReadDir(path) // it need not be a folder
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".jar" {
				paths = append(paths, filepath.Join(path, entry.Name()))
			}
		}
	}
	return paths, nil
}
