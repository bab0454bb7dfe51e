package cli

import (
	"errors"

	"github.com/keystress/keystress/harness/internal/demo"
	"github.com/keystress/keystress/reports"
)

type demoCommand struct {
	Story string `arg:"" optional:"" enum:",clicks,pairs,totals" default:"" help:"clicks, pairs or totals (default: all three)."`
}

func (d *demoCommand) Run(in *invocation) error {
	disk, _ := in.findBackend("pebble") // a program without it leaves out a scene
	for _, story := range demo.Stories {
		if d.Story != "" && d.Story != story.Name {
			continue
		}
		if err := story.Play(in.ctx, in.Out, disk); err != nil {
			if errors.Is(err, demo.ErrSurprise) {
				in.status = reports.Fail.ExitStatus()
			}
			return err
		}
	}
	return nil
}
