package job

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/keystress/keystress/harness/flink/internal/sample"
	"github.com/keystress/keystress/internal/campaign"
	"github.com/keystress/keystress/internal/jsondup"
	"github.com/keystress/keystress/internal/subject/operator"
	"github.com/keystress/keystress/properties/promise"
)

const (
	savedFormat  = 1
	savedSubject = "flink-job"
	// maxSavedBytes is well above what the largest sample makes.
	maxSavedBytes = 64 << 20
)

// A savedCase is a finding's file. It has all that is needed to run the case again,
// but for the job's arguments.
type savedCase struct {
	Format  int      `json:"format"`
	Subject string   `json:"subject"`
	Job     savedJob `json:"job"`
	// Finding is its name. Operator is empty for one about the graph.
	Finding  string          `json:"finding"`
	Operator string          `json:"operator,omitempty"`
	Promise  promise.Promise `json:"promise,omitempty"`
	Seed     int64           `json:"seed,omitempty"`
	Whole    bool            `json:"whole,omitempty"`
	Records  []record        `json:"records,omitempty"`
	// Sample is kept because the operators declare some of their states only as they
	// work, and because state-bounded plays it in place of records.
	Sample []*sample.Source `json:"sample"`
	IDs    []string         `json:"ids"`
}

type savedJob struct {
	Jar       string   `json:"jar"`
	Class     string   `json:"class,omitempty"`
	ClassPath []string `json:"classpath,omitempty"`
	// Arguments is their number.
	Arguments      int    `json:"arguments,omitempty"`
	Operator       string `json:"operator,omitempty"`
	Baseline       string `json:"baseline,omitempty"`
	LatenessMillis int64  `json:"lateness_ms,omitempty"`
	DrainsMillis   int64  `json:"drains_within_ms,omitempty"`
}

var unfitForFileName = regexp.MustCompile(`[^\w.-]+`)

// Encode implements [campaign.Subject].
func (s *Subject) Encode(f *campaign.Failure[Case]) (name string, data []byte, err error) {
	saved := savedCase{
		Format: savedFormat, Subject: savedSubject, Finding: f.Violation.Name(),
		Job: savedJob{
			Jar: s.Jar, Class: s.Class, ClassPath: s.ClassPath, Arguments: len(s.Args), Operator: s.Operator,
			LatenessMillis: s.Lateness.Milliseconds(), DrainsMillis: s.DrainsWithin.Milliseconds(),
		},
		Promise: f.Case.Promise, Seed: f.Case.Seed, Records: f.Case.Records,
		Whole:  f.Case.Whole && f.Violation.Promise == promise.NoException,
		Sample: s.sample.Sources, IDs: append([]string{}, s.sample.IDFields()...),
	}
	if f.Violation.Promise == promise.SurvivesUpgrade {
		saved.Job.Baseline = s.Baseline
	}
	if c := f.Case.operator; c != nil {
		saved.Operator = c.Name
	}
	data, err = json.MarshalIndent(saved, "", " ")
	if s.recordsHoldArgument(saved) {
		err = fmt.Errorf("%w, since its records hold one of the job's arguments", campaign.ErrUnsavable)
	}
	return fmt.Sprintf("%.100s", unfitForFileName.ReplaceAllString(saved.Finding, "-")), append(data, '\n'), err
}

// recordsHoldArgument is for a job that builds its fromData from its arguments.
func (s *Subject) recordsHoldArgument(saved savedCase) bool {
	return slices.ContainsFunc(saved.Sample, func(source *sample.Source) bool {
		return source.Origin == sample.FromJob &&
			slices.ContainsFunc(source.Texts, func(text string) bool { return s.jar.mask.Secrets(text) != text })
	})
}

// IsSaved reports whether a file holds a finding about a job.
func IsSaved(path string) bool {
	data, err := readSaved(path)
	return err == nil && gjson.GetBytes(data, "subject").Str == savedSubject
}

// readSaved leaves pipes unread, for whoever else they are meant.
func readSaved(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxSavedBytes {
		return nil, fmt.Errorf("%s is not a finding about a Flink job", path)
	}
	return os.ReadFile(path)
}

func loadSaved(path string) (*savedCase, error) {
	data, err := readSaved(path)
	if err != nil {
		return nil, err
	}
	if !IsSaved(path) {
		return nil, fmt.Errorf("%s is not a finding about a Flink job", path)
	}
	if format := gjson.GetBytes(data, "format").Int(); format != savedFormat {
		return nil, fmt.Errorf("%s has format %d, and this keystress reads %d", path, format, savedFormat)
	}
	var saved savedCase
	if err := jsondup.Unmarshal(data, &saved); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &saved, nil
}

// findJars looks in dir, beside the finding, for the jars that are no longer where they
// were, as on another machine.
func (c *savedCase) findJars(given Options, dir string) error {
	for _, jar := range []struct {
		flag, given string
		saved       *string
	}{{"jar", given.Jar, &c.Job.Jar}, {"baseline", given.Baseline, &c.Job.Baseline}} {
		if _, err := os.Stat(*jar.saved); err == nil || jar.given != "" || *jar.saved == "" {
			continue
		}
		beside := filepath.Join(dir, filepath.Base(*jar.saved))
		if _, err := os.Stat(beside); err != nil {
			return fmt.Errorf("it was found with %s, which is not here; name that jar with --%s", *jar.saved, jar.flag)
		}
		*jar.saved = beside
	}
	return nil
}

// complete fills in the options that the user has not given.
func (c *savedCase) complete(o Options) Options {
	o.Jar, o.Class = cmp.Or(o.Jar, c.Job.Jar), cmp.Or(o.Class, c.Job.Class)
	if o.ClassPath == nil {
		o.ClassPath = c.Job.ClassPath
	}
	o.Operator, o.Baseline = c.Job.Operator, cmp.Or(o.Baseline, c.Job.Baseline)
	o.Lateness = time.Duration(c.Job.LatenessMillis) * time.Millisecond
	o.DrainsWithin = time.Duration(c.Job.DrainsMillis) * time.Millisecond
	o.IDs = c.IDs
	return o
}

// fill gives a job's sources the saved records.
func (c *savedCase) fill(sources []*sample.Source) error {
	for _, saved := range c.Sample {
		i := slices.IndexFunc(sources, func(s *sample.Source) bool { return saved != nil && s.Name == saved.Name })
		if i < 0 || len(saved.Texts) == 0 {
			return errors.New("its sample does not fit the job's sources")
		}
		sources[i].Origin, sources[i].Texts = saved.Origin, saved.Texts
	}
	return nil
}

// Load implements [campaign.Subject].
func (s *Subject) Load(path string) ([]campaign.Saved[Case], error) {
	file, err := loadSaved(path)
	if err != nil {
		return nil, err
	}
	saved := campaign.Saved[Case]{Title: file.Finding}
	if file.Operator == "" {
		return []campaign.Saved[Case]{saved}, nil
	}
	i := slices.IndexFunc(s.operators, func(c *checked) bool { return c.Name == file.Operator })
	switch {
	case i < 0:
		saved.Obsolete = fmt.Sprintf("the job has no operator %q", file.Operator)
	case s.operators[i].subject == nil:
		saved.Obsolete = fmt.Sprintf("operator %q cannot be run: %s", file.Operator, s.operators[i].obstacle)
	case rank(string(file.Promise)) == len(usualCases):
		return nil, fmt.Errorf("%s: there is no promise %q", path, file.Promise)
	default:
		c := operator.Case[sample.Event]{Promise: file.Promise, Records: file.Records, Whole: file.Whole, Seed: file.Seed}
		if !slices.Contains(s.operators[i].subject.Aims(), c.Promise) {
			c.Promise = promise.Deterministic // as when the cure was to drop a TTL; the records must still work
		}
		saved.Case = Case{s.operators[i], c}
	}
	return []campaign.Saved[Case]{saved}, nil
}
