package properties

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/keystress/keystress/engines/script"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// Findings are what some cases have shown.
type Findings struct {
	Cases, Steps int64
	Witnesses    promise.Witnesses
	// Failure is the first, if a case failed.
	Failure *Failure
	// Unreached names a want or a failure that a replayed case asks for, and never came to.
	Unreached string
}

// Add adds other findings to f.
func (f *Findings) Add(other *Findings) {
	f.Cases, f.Steps, f.Failure = f.Cases+other.Cases, f.Steps+other.Steps, cmp.Or(f.Failure, other.Failure)
	f.Witnesses.Add(&other.Witnesses)
	f.Unreached = cmp.Or(f.Unreached, other.Unreached)
}

// A Failure is a violation with a case that shows it.
type Failure struct {
	Violation *promise.Violation
	// Case is the simplest found, and Original the one that failed first.
	Case, Original *script.Case
	Timeline       []reports.Moment
	// Flaky is set if Case does not fail every time.
	Flaky bool
	// FoundAt is when Original failed, before any shrinking.
	FoundAt time.Time
}

// Report returns the failure as a result holds it.
func (f *Failure) Report() reports.Violation {
	v := f.Violation.Report()
	v.Timeline, v.Flaky = f.Timeline, f.Flaky
	return v
}

// Save writes the case to a file in dir, which it creates, and returns the
// file's path. The name follows from the case, so nothing else is overwritten.
func (f *Failure) Save(dir string) (string, error) {
	c := *f.Case
	c.Name = fmt.Sprintf("%s: %s", f.Violation.Promise, f.Violation.Problem)
	var data bytes.Buffer
	if err := script.Write(&data, &c); err != nil {
		return "", err
	}
	return saveNew(dir, f.Violation.Promise, data.Bytes())
}

func saveNew(dir string, broken promise.Promise, data []byte) (string, error) {
	path := filepath.Join(dir, fmt.Sprintf("%s-%08x.json", broken, uint32(xxh3.Hash(data))))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		if held, _ := os.ReadFile(path); bytes.Equal(held, data) {
			return path, nil
		}
	}
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return path, errors.Join(err, file.Close())
}
