package settings

import (
	"fmt"

	"github.com/keystress/keystress/harness/internal/userjob"
)

// ownEventRate returns that of the generator of a user's job, or 0 if there is none.
func (c Config) ownEventRate() float64 {
	if c.Workload.Job == nil {
		return 0
	}
	return c.Workload.Job.EventRate()
}

// JobLoad says how the records of a user's job are made. The configuration must have its defaults.
func (c Config) JobLoad() userjob.Load {
	ownTimes := c.EventRate > 0 && c.EventRate == c.ownEventRate() && c.Disorder == 0
	return userjob.Load{Seed: c.Load.Seed, Retime: !ownTimes}
}

// validateJob refuses the settings that only an operator on the stock events could follow.
func (c Config) validateJob() error {
	if c.Workload.Job == nil {
		return nil
	}
	if flags := c.flagsWhere(func(s setting) bool { return s.stockOnly }); len(flags) > 0 {
		return fmt.Errorf("--%s does not apply to workload %q, whose own code decides its records and its state",
			flags[0][0], c.Workload.Name)
	}
	if err := c.Workload.Job.Validate(c.JobLoad()); err != nil {
		return fmt.Errorf("workload %q: %w", c.Workload.Name, err)
	}
	return nil
}
