package workload

import (
	"math/rand/v2"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/harness/internal/userjob"
)

// FromJob makes a workload of a job and a generator, as properties.TestOperator takes them.
// Of the job it uses KeyBy, Operator, Time and Size; the rest comes from the run.
//
// Record i is that of generate with the key of the load's event i, written into whichever
// fields KeyBy is seen to read. Records keep the generator's times unless the run has an
// event rate, a rate, a disorder or a trace with times. Generate must draw only on its arguments.
func FromJob[In, K, Out any](
	name string, job keyed.Job[In, K, Out], generate func(random *rand.Rand, i int) In,
) Workload {
	return FromJobWith(name, job, generate, nil)
}

// FromJobWith is [FromJob] for records whose key or time is not simply a field, as when it is
// part of a line of text. Place returns a record with the given key, and time in milliseconds.
func FromJobWith[In, K, Out any](
	name string, job keyed.Job[In, K, Out], generate func(random *rand.Rand, i int) In,
	place func(record In, key string, millis int64) In,
) Workload {
	return Workload{
		Name: name, About: "a job of this program, on the records of its generator",
		Job:    userjob.New(job, generate, place),
		Format: func(key string, output Output[string]) string { return key + " " + output[0].Field },
	}
}
