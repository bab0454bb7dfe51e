package cli

import (
	"errors"

	"github.com/keystress/keystress/harness/internal/demo"
	"github.com/keystress/keystress/reports"
)

type demoCommand struct {
	Story string `arg:"" optional:"" help:"clicks, pairs or totals (default: all three)."`
}

func (*demoCommand) Help() string {
	return `Examples:

	keystress demo
	keystress demo clicks`
}

func (d *demoCommand) Run(in *invocation) error {
	stories := demo.Stories
	if d.Story != "" {
		story, err := find("story", d.Story, stories, func(s demo.Story) string { return s.Name })
		if err != nil {
			return err
		}
		stories = []demo.Story{story}
	}
	disk, _ := in.findBackend("pebble") // a program without it leaves out a scene
	for _, story := range stories {
		if err := story.Play(in.ctx, in.Out, disk); err != nil {
			if errors.Is(err, demo.ErrSurprise) {
				in.status = reports.Fail.ExitStatus()
			}
			return err
		}
	}
	return nil
}
