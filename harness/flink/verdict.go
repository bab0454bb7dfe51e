package flink

import (
	"context"
	"fmt"

	"github.com/keystress/keystress/internal/hazard"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// judge gives the result of a job that has finished its verdict.
func (r *run) judge(ctx context.Context) error {
	if r.jar != nil {
		r.judgeJar()
		return nil
	}
	doubts := verdict.Doubts{Unchecked: r.NoVerify}
	var handled int64
	for _, events := range r.outcome.SubtaskEvents {
		handled += events
	}
	switch {
	case !r.checkDelivery(handled):
	case handled == 0:
		doubts.Incomplete = "there were no events"
	case !r.NoVerify:
		c := r.Config
		c.Load.Events, c.Duration, c.Rate, c.Profiles = handled, 0, 0, nil
		model, err := expect(ctx, c)
		if err != nil {
			return fmt.Errorf("work out the model's digest: %w", err)
		}
		doubts = compare(r.result, model)
	}
	verdict.Judge(r.result, doubts)
	return nil
}

// checkDelivery reports whether Flink has handled as many records as it was sent.
func (r *run) checkDelivery(handled int64) bool {
	if handled != r.outcome.Wanted {
		r.result.Violations = []reports.Violation{{
			Promise: string(promise.Delivery), Problem: "Flink did not handle each event once",
			Expected: fmt.Sprint(r.outcome.Wanted, " events"), Actual: fmt.Sprint(handled, " events"),
		}}
	}
	return handled == r.outcome.Wanted
}

// compare adds to a result its one promise, that its digest is the model's.
func compare(result *reports.Result, model expectation) verdict.Doubts {
	if result.Digest != formatDigest(model.digest) || result.Outputs != model.outputs {
		result.Violations = []reports.Violation{{
			Promise: string(promise.ModelAgreement), Problem: "Flink's digest is not the model's",
			Expected: fmt.Sprintf("%s of %d outputs", formatDigest(model.digest), model.outputs),
			Actual:   fmt.Sprintf("%s of %d outputs", result.Digest, result.Outputs),
		}}
	}
	row := verdict.Row(promise.ModelAgreement)
	row.Statement = "The digest of Flink's outputs equals the model's."
	witness := func(n int64, h reports.Hazard) {
		row.Hazards = append(row.Hazards, h)
		result.Witnesses[h.Name] = n
	}
	witness(model.outputs, reports.Hazard{Name: "output-digested", Meaning: "an output went into both digests"})
	// The model's own run is inconclusive if it needed an expiry and had none.
	witness(model.expiries, reports.Hazard{
		Name: hazard.Expiry.String(), Meaning: "an item expired in the model", Optional: true,
	})
	witness(model.parts, reports.Hazard{
		Name: "model-part", Meaning: "the model followed a part of the keys that fits in its memory", Optional: true,
	})
	result.Promises = append(result.Promises, row)

	doubts := verdict.Doubts{Unwitnessed: "there were no outputs to compare"}
	if !model.conclusive {
		doubts.Incomplete = model.doubt
	}
	return doubts
}

func formatDigest(digest uint64) string { return fmt.Sprintf("%016x", digest) }
