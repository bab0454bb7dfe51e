package settings

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/keystress/keystress/engines/checkpoint"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/internal/checkpointfile"
	"github.com/keystress/keystress/internal/eventtime"
)

// generatesTimes reports whether the job's clock follows times that keystress makes up.
func (c Config) generatesTimes() bool {
	return !c.WallClock && (c.Trace == nil || c.Trace.Options.Time == "")
}

// Schedule returns that of generated times. The configuration must have its defaults.
func (c Config) Schedule() eventtime.Schedule {
	return eventtime.Schedule{PerSecond: c.EventRate, Disorder: keyed.After(c.Disorder).Millis, Seed: c.Load.Seed}
}

// impliedEventRate is the event rate of a new run that names none. A search has none, since
// each of its runs has its own.
func (c Config) impliedEventRate() float64 {
	if c.FindRate {
		return 0
	}
	return cmp.Or(c.Rate, c.ownEventRate(), eventtime.DefaultRate)
}

// defaultEventRate is that of the checkpoint for a resumed run, whose clock must
// go on as it began however the run is paced now.
func (c Config) defaultEventRate() float64 {
	if !c.Checkpoints.Resume {
		return c.impliedEventRate()
	}
	// If the checkpoint cannot be read, the attempt to restore it says why.
	words := strings.Fields(latestJobName(c.Checkpoints.Dir))
	if i := slices.Index(words, "--event-rate"); i >= 0 && i+1 < len(words) {
		if rate, err := strconv.ParseFloat(words[i+1], 64); err == nil {
			return rate
		}
	}
	return eventtime.DefaultRate
}

func latestJobName(dir string) string {
	path, err := checkpoint.Latest(dir)
	if err != nil {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	reader, err := checkpointfile.NewReader(file)
	if err != nil {
		return ""
	}
	return string(reader.Job)
}
