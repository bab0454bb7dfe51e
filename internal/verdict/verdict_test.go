package verdict_test

import (
	"fmt"
	"testing"

	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

func TestTheRule(t *testing.T) {
	var (
		seen, unseen = reports.Hazard{Name: "seen"}, reports.Hazard{Name: "unseen"}
		broken       = reports.Violation{Promise: "loops", Problem: "it broke"}
		other        = reports.Violation{Promise: "timers", Problem: "another broke"}
		known        = reports.Violation{Promise: "loops", Waiver: "known"}
		row          = func(hazards ...reports.Hazard) reports.Promise { return verdict.Row(promise.Loops, hazards...) }
		waived       = func(row reports.Promise) reports.Promise {
			row.Waiver = "known"
			return row
		}
	)
	type violations = []reports.Violation
	for name, test := range map[string]struct {
		row                reports.Promise
		violations         violations
		incomplete         string
		wantRow, wantWhole reports.Verdict
	}{
		"witnessed":           {row(seen), nil, "", reports.Pass, reports.Pass},
		"no hazards":          {row(), nil, "", reports.Pass, reports.Pass},
		"one hazard unseen":   {row(seen, unseen), nil, "", reports.Inconclusive, reports.Inconclusive},
		"an optional unseen":  {row(verdict.Optional(seen, unseen)...), nil, "", reports.Pass, reports.Pass},
		"all optional unseen": {row(verdict.Optional(unseen)...), nil, "", reports.NotExercised, reports.Pass},
		"incomplete":          {row(seen), nil, "it ended", reports.Inconclusive, reports.Inconclusive},
		"broken":              {row(unseen), violations{broken}, "it ended", reports.Fail, reports.Fail},
		"another is broken":   {row(seen), violations{other}, "", reports.Pass, reports.Fail},
		"waived":              {row(seen), violations{known}, "", reports.Waived, reports.Pass},
		"behind a waiver":     {row(seen), violations{known, broken}, "", reports.Fail, reports.Fail},
		"waived, unwitnessed": {waived(row(unseen)), nil, "", reports.Waived, reports.Pass},
		"waived, kept":        {waived(row(seen)), nil, "", reports.Pass, reports.Pass},
		"unchecked":           {verdict.UncheckedRow(promise.Loops, "why"), nil, "", reports.Unchecked, reports.Pass},
		"unchecked, broken": {
			verdict.UncheckedRow(promise.Loops, ""), violations{broken}, "", reports.Fail, reports.Fail,
		},
	} {
		result := &reports.Result{
			Promises: []reports.Promise{test.row}, Violations: test.violations, Witnesses: map[string]int64{"seen": 1},
		}
		verdict.Judge(result, verdict.Doubts{Incomplete: test.incomplete})
		if got := result.Promises[0].Verdict; got != test.wantRow || result.Verdict != test.wantWhole {
			t.Errorf("%s: got %s in a %s, want %s in a %s", name, got, result.Verdict, test.wantRow, test.wantWhole)
		}
		if (result.Reason == "") != (result.Verdict == reports.Pass) {
			t.Errorf("%s: a %s has the reason %q", name, result.Verdict, result.Reason)
		}
	}
}

func TestAFailureLeavesThePromisesAsJudged(t *testing.T) {
	result := &reports.Result{Promises: []reports.Promise{verdict.Row(promise.Loops)}}
	verdict.Judge(result, verdict.Doubts{Incomplete: "it ended"})
	verdict.Judge(result, verdict.Doubts{Failure: "it is slower"})
	got := fmt.Sprintf("%s: %s; %s", result.Verdict, result.Reason, result.Promises[0].Verdict)
	if want := "fail: it is slower; inconclusive"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func ExampleAbridge() {
	moments := make([]reports.Moment, 100)
	for i := range moments {
		moments[i] = reports.Moment{At: int64(i), Text: fmt.Sprint("event ", i)}
	}
	relevance := map[int]verdict.Relevance{50: verdict.SameKey, 99: verdict.Final}
	of := func(i int) verdict.Relevance { return max(relevance[i], verdict.Unrelated) }
	for _, moment := range verdict.Abridge(moments, 5, of) {
		fmt.Println(moment.At, moment.Text)
	}
	// Output:
	// 0 event 0
	// 1 (49 more)
	// 50 event 50
	// 51 (46 more)
	// 97 event 97
	// 98 event 98
	// 99 event 99
}
