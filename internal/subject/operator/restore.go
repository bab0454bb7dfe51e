package operator

import (
	"cmp"
	"fmt"

	"github.com/keystress/keystress/internal/verdict"
)

func (x *check[E]) survivesRestore() *verdict.Violation {
	maxRestores := x.scaled(32)
	plain, err := x.run(variation{})
	if err != nil {
		return nil
	}
	// A checkpoint may leave out what has expired, so the first run must drop it too.
	swept := variation{sweepAfter: true, pauses: x.pausesAround(plain, x.scaled(usualPauses))}
	first, err := x.run(plain.like(swept))
	if err != nil {
		return nil
	}
	if len(x.Records) > 1 {
		x.witness(restoredOnTheWay, min(first.outputCount(), 1))
	}
	restored := swept
	restored.restoreEvery = 1 + len(x.Records)/maxRestores
	restoring := func() *verdict.Violation {
		_, v := x.against(first, restored, "with restores between the records", LostInRestore)
		return v
	}
	if !x.traits.Rescales {
		return restoring()
	}
	// Rescaling restores too, so a run without it is needed only to tell the two apart.
	rescaled := restored
	rescaled.rescale = true
	if _, v := x.against(first, rescaled, "with rescaling between the records", LostInRescale); v != nil {
		return cmp.Or(restoring(), v)
	}
	return x.restoresElsewhere(plain)
}

// restoresElsewhere restores a checkpoint from the middle of the case both here and
// in another process.
func (x *check[E]) restoresElsewhere(whole run) *verdict.Violation {
	if x.input.Elsewhere == nil || len(x.Records) < 2 {
		return nil
	}
	cut := len(x.Records) / 2
	saved, err := x.checkpointAfter(x.target, x.Records[:cut])
	if err != nil {
		return nil
	}
	restored := whole.like(variation{Setup: Setup{Checkpoint: saved}})
	here, err := x.runOn(x.target, x.Records[cut:], restored)
	if err != nil {
		return nil
	}
	there, err := x.runOn(x.input.Elsewhere, x.Records[cut:], restored)
	x.witness(restoredElsewhere, min(here.outputCount(), 1))
	v := x.compare(here, there, err, "after a restore in another process", LostInOtherProcess)
	if v != nil {
		v.Setup = []string{fmt.Sprint("a checkpoint after record ", cut-1, ", which another process restores")}
	}
	return v
}
