package flink

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/flink/internal/host"
	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/harness/flink/internal/load"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/reports"
)

// stockWorkloads names those that Workloads.java has an operator for.
var stockWorkloads = []string{"count", "pairs", "totals", "tally", "clicks", "clicks-entries", "visits"}

// runStock runs a stock workload, which is a job like a user's: the backends' adapter is its jar.
func runStock[K loadgen.Key](ctx context.Context, r *run) error {
	// A mistake in the input shows before Flink starts.
	first, err := openPass[K](r.input)
	if err != nil {
		return err
	}
	if err := first.Close(); err != nil {
		return err
	}
	adapter, err := jvm.Find(ctx)
	if err != nil {
		return err
	}
	return r.onCluster(ctx, []string{adapter.Adapter}, func(ctx context.Context) (load.Job, error) {
		return r.openStock(ctx, adapter.Adapter)
	}, func(ctx context.Context, job load.Job) error {
		if err := warmUp[K](ctx, r, job); err != nil {
			return err
		}
		if err := measure(ctx, r, job, stockInput[K](r.input)); err != nil {
			return err
		}
		return measureSources(ctx, r, job, stockInput[K](newInput(r.Config)))
	})
}

func (r *run) openStock(ctx context.Context, jar string) (job load.Job, err error) {
	keys := "long"
	if r.StringKeys {
		keys = "string"
	}
	// Settings.java reads these.
	args := []string{
		"workload=" + r.Workload.Name, "keys=" + keys, fmt.Sprint("value-size=", r.ValueSize),
		fmt.Sprint("ttl=", keyed.After(r.TTL).Millis), fmt.Sprint("gap=", keyed.After(r.Gap).Millis),
	}
	job.IsStock = true
	job.IsUsers = isStockMethod
	job.Host, err = host.Start(ctx, r.installation,
		host.Load{Jar: jar, MainClass: "keystress.WorkloadJob", Args: args, Scratch: r.dir}, host.Options{})
	if err != nil {
		return job, err
	}
	job.Graph, err = job.Host.Job()
	return job, err
}

const (
	// trialTime bounds a run that only warms the JVM up, or times the sources.
	trialTime = 3 * time.Second
	// worthTiming is the least number of events for which those are made.
	worthTiming = 100_000
)

// warmUp runs the job often enough for the JVM to have compiled it. A small input is not worth that.
func warmUp[K loadgen.Key](ctx context.Context, r *run, job load.Job) error {
	const most = 3
	if job.Local == nil {
		return nil
	}
	in := trial(stockInput[K](newInput(r.Config)))
	for done := int64(0); done < most && (r.Load.Events == 0 || r.Load.Events >= (done+1)*worthTiming); done++ {
		outcome, err := load.Run(ctx, job, in)
		if err != nil || outcome.Events < (done+2)*worthTiming {
			return err
		}
	}
	return nil
}

func trial[K loadgen.Key](in load.Input[K]) load.Input[K] {
	in.Rate, in.Duration, in.Progress = 0, trialTime, nil
	return in
}

// measureSources shows whether the sources could have held a job at full speed back. It comes last, since
// it would teach the JVM's compiler a path that the job does not take.
func measureSources[K loadgen.Key](ctx context.Context, r *run, job load.Job, in load.Input[K]) error {
	const enough = 2
	if job.Local == nil || r.Rate > 0 || r.result.Events < worthTiming {
		return nil
	}
	job.Discards = true
	alone, err := load.Run(ctx, job, trial(in))
	if err != nil {
		return err
	}
	times := alone.EventsPerSecond / r.result.EventsPerSecond
	check := reports.Check{
		Name: "the sources are not the bottleneck", Verdict: reports.Pass,
		Note: fmt.Sprintf("alone they give %s events/s, %.1f times the job's",
			humanize.Comma(int64(alone.EventsPerSecond)), times),
	}
	if times < enough {
		check.Verdict = reports.Inconclusive
	}
	r.result.Checks = append(r.result.Checks, check)
	return nil
}

// stockSource is the index of the source in WorkloadJob.java.
const stockSource = 0

func stockInput[K loadgen.Key](events *input) load.Input[K] {
	in := paced[K](events.config)
	in.Sources = []int{stockSource}
	in.Start = math.MinInt64
	in.Open = func() (load.Pass[K], error) {
		p, err := openPass[K](events)
		return &stockPass[K]{pass: p, clock: in.Start}, err
	}
	in.Append = func(dst []byte, r *load.Record[K]) []byte {
		dst = binary.BigEndian.AppendUint64(dst, uint64(r.Position))
		dst = appendKey(appendKey(dst, &r.Key), &r.Field)
		return binary.BigEndian.AppendUint64(dst, uint64(r.Value))
	}
	return in
}

// appendKey writes what Keys.java takes.
func appendKey[K loadgen.Key](dst []byte, key *K) []byte {
	if text, ok := any(key).(*string); ok {
		return append(binary.BigEndian.AppendUint32(dst, uint32(len(*text))), *text...)
	}
	return binary.BigEndian.AppendUint64(dst, uint64(*any(key).(*int64)))
}

// A stockPass stamps each event with the highest time so far, as keystress's own runtime does.
type stockPass[K loadgen.Key] struct {
	pass[K]
	clock int64
}

func (p *stockPass[K]) Route(r *load.Record[K]) (source int, hashCode int32) {
	p.clock = max(p.clock, r.Time)
	r.Time = p.clock
	text, isText := any(&r.Key).(*string)
	if !isText {
		return stockSource, keyed.HashInt64(*any(&r.Key).(*int64))
	}
	// In Java the string has a char for each byte.
	for i := range len(*text) {
		hashCode = 31*hashCode + int32((*text)[i])
	}
	return stockSource, hashCode
}

func isStockMethod(method string) bool { return strings.HasPrefix(method, "keystress.Workloads") }
