package stories

import (
	"testing"

	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/properties"
	"github.com/keystress/keystress/properties/promise"
)

var letters = properties.OperatorInput[Letter]{Events: []Letter{"b", "b", "b", "c", "c", "c", "d", "d", "d"}}

func TestPairs(t *testing.T) { properties.TestOperator(t, Pairs(), letters) }

func TestPairsInFieldMixesKeys(t *testing.T) {
	wantBroken(t, PairsInField(), letters, 3, promise.KeysIndependent, promise.SurvivesRestore)
}

func TestPairsGoesOnFromACheckpoint(t *testing.T) {
	drive(t, Pairs(), func(d *keyed.Driver[Letter, string, Letter]) {
		must(t, d.Feed("b"))
		saved, err := d.Checkpoint()
		must(t, err)
		must(t, d.Feed("c")) // the restore forgets this
		must(t, d.Restore(saved, 5))
		must(t, d.Feed("c", "b"))
		wantOutputs(t, d, "bb")
	})
}
