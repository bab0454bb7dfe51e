package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/flink/internal/host"
	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/harness/flink/internal/sample"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/internal/figures"
)

// A Loadable is a job whose main has run, and whose records can be made from generated keys.
type Loadable struct {
	Host  *host.Host
	Graph *host.Job
	Mask  *host.Mask
	*sample.Load
	// Sources are the operators in whose place records enter.
	Sources []int
	// HashCode gives that of the job's key from the key's text. It is nil if the job makes its key in another way.
	HashCode func(key []byte) int32
	// Listing tells what the job is made of, and Input where its records are from.
	Listing *figures.Job
	Input   string
	// KeepsTimes is set if the job's timestamps are in no field that can be changed.
	KeepsTimes bool
	// OwnClasses are the starts of the names of the job's own classes.
	OwnClasses []string
}

// OpenLoadable starts a JVM for a job, with its files in dir. The caller stops the Host.
func OpenLoadable(
	ctx context.Context, installation *jvm.Installation, job settings.FlinkJob, dir string,
) (_ *Loadable, err error) {
	s := &Subject{launcher: &launcher{Options: Options{FlinkJob: job}, installation: installation, scratch: dir}}
	// A debugger is for the JVM that runs the load.
	s.JVMArgs = slices.DeleteFunc(slices.Clone(job.JVMArgs), host.IsDebugger)
	defer func() {
		if err != nil {
			s.stopAll()
			err = cmp.Or(context.Cause(ctx), err)
		}
	}()
	s.jar, err = s.launcher.start(ctx, job.Jar)
	if err == nil {
		err = s.jar.await()
	}
	if err == nil {
		err = s.learn(nil)
	}
	if err != nil {
		return nil, err
	}
	survey, err := s.survey(s.jar)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(survey.Faults, func(f host.Fault) bool { return f.Failure.Network }); i >= 0 {
		return nil, fmt.Errorf("%s uses the network, which needs --allow-network: %w", job.Jar, survey.Faults[i].Failure)
	}
	return s.loadable()
}

func (s *Subject) loadable() (*Loadable, error) {
	first := s.jar.firstKeyed()
	l := &Loadable{
		Host: s.jar.Host, Graph: s.jar.Job, Mask: s.jar.mask, Load: s.sample.NewLoad(first), Listing: s.listing(),
		KeepsTimes: !s.sample.CanRetime(), OwnClasses: s.jar.ownClasses(),
	}
	if l.IsEmpty() {
		return nil, errors.New("the job has no source of records to put under load")
	}
	var inputs []string
	for _, source := range s.sample.Sources {
		l.Sources = append(l.Sources, source.Index)
		inputs = append(inputs, source.Name+": "+s.describeRecords(source.Index))
	}
	if len(l.KeyFields) > 0 {
		inputs = append(inputs, "generated keys in "+strings.Join(l.KeyFields, ", "))
	}
	l.Input = strings.Join(inputs, "; ")
	return l, l.findHashCode(s.jar, first)
}

// firstKeyed returns the keyed operators that have no other before them.
func (j *jar) firstKeyed() (first []int) {
	isKeyed := func(i int) bool { return j.Operators[i].KeyType != "" && j.Operators[i].Role == host.Runs }
	for i := range j.Operators {
		if isKeyed(i) && !slices.ContainsFunc(j.upstream(i)[1:], isKeyed) {
			first = append(first, i)
		}
	}
	return first
}

// ownClasses goes by the packages of the job's functions, up to the organization's name, since
// a jar also holds libraries.
func (j *jar) ownClasses() (prefixes []string) {
	const depth = 2 // as in com.example
	for _, op := range j.Operators {
		if op.Function == "" {
			continue
		}
		class := op.Function[:strings.IndexAny(op.Function+"$", "$ ")]
		parts := strings.Split(class, ".")
		switch {
		case len(parts) == 1: // it is in no package
			prefixes = append(prefixes, class)
		case parts[0]+"."+parts[1] == "org.apache":
			prefixes = append(prefixes, strings.Join(parts[:len(parts)-1], ".")+".")
		default:
			prefixes = append(prefixes, strings.Join(parts[:min(depth, len(parts)-1)], ".")+".")
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(prefixes)))
}

// IsUsers reports whether a method, by its full name, is the job's own.
func (l *Loadable) IsUsers(method string) bool {
	isInNoPackage := strings.Count(method, ".") == 1
	return isInNoPackage ||
		slices.ContainsFunc(l.OwnClasses, func(prefix string) bool { return strings.HasPrefix(method, prefix) })
}

// findHashCode sees whether the job's keys hash as their texts do, or as those texts' numbers.
func (l *Loadable) findHashCode(j *jar, operators []int) error {
	candidates := []func([]byte) int32{
		func(key []byte) int32 { return keyed.HashString(string(key)) },
		func(key []byte) int32 {
			n, _ := strconv.ParseInt(string(key), 10, 64) // any other text will not match
			return keyed.HashInt64(n)
		},
	}
	var keys []int64
	var inputs []host.Input
	for key, number := range l.Examples() {
		at := l.Start + int64(len(inputs))
		text := string(l.Append(nil, key, number, at))
		keys = append(keys, key)
		inputs = append(inputs, host.Input{Source: l.Source(key, number), At: at, Time: at, Text: text})
	}
	probe, err := j.probe(inputs)
	if err != nil {
		return err
	}
	for _, operator := range operators {
		var reached int64
		for i, record := range probe.Records {
			if key, ok := record.Keys[operator]; ok {
				reached++
				text := l.AppendKey(nil, keys[i])
				candidates = slices.DeleteFunc(candidates, func(hash func([]byte) int32) bool { return hash(text) != key.Hash })
			}
		}
		if probe.Received[operator] > reached {
			return nil // a record has become several, and a probe shows only the first one's key
		}
	}
	if len(candidates) > 0 {
		l.HashCode = candidates[0]
	}
	return nil
}
