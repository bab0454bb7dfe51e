package jvm

import (
	"context"
	"net/http"
	"time"

	"github.com/keystress/keystress/harness/internal/await"
)

// Checkpoints are those of a job that has ended.
type Checkpoints struct {
	Completed, Restored int64
	// LastBytes is the whole size of the last one, with what it shares with earlier ones.
	LastBytes int64
	Longest   time.Duration
}

// Checkpoint has the job take a checkpoint, and waits until that is complete or has failed.
func (j Job) Checkpoint(ctx context.Context) error {
	trigger, err := request[struct {
		ID string `json:"request-id"`
	}](ctx, j.api, http.MethodPost, j.route("/checkpoints"), body{"application/json", []byte("{}")})
	for err == nil {
		var progress struct{ Status struct{ ID string } }
		progress, err = get[struct{ Status struct{ ID string } }](ctx, j.api, j.route("/checkpoints/"+trigger.ID))
		if progress.Status.ID == "COMPLETED" {
			break
		}
		if err == nil {
			err = await.Sleep(ctx, pollInterval)
		}
	}
	return err
}

// Checkpoints sums up those that the job has taken.
func (j Job) Checkpoints(ctx context.Context) (Checkpoints, error) {
	if err := j.awaitFreshDetails(ctx); err != nil {
		return Checkpoints{}, err
	}
	reply, err := get[struct {
		Counts  struct{ Completed, Restored int64 }
		Summary struct {
			Millis struct{ Max int64 } `json:"end_to_end_duration"`
		}
		Latest struct {
			Completed struct {
				Bytes int64 `json:"state_size"`
			}
		}
	}](ctx, j.api, j.route("/checkpoints"))
	return Checkpoints{
		Completed: reply.Counts.Completed, Restored: reply.Counts.Restored,
		LastBytes: reply.Latest.Completed.Bytes, Longest: time.Duration(reply.Summary.Millis.Max) * time.Millisecond,
	}, err
}
