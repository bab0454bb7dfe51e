package promise

import "github.com/keystress/keystress/reports"

// Report returns the violation as a result holds it.
func (v *Violation) Report() reports.Violation {
	return reports.Violation{
		Promise: string(v.Promise), Problem: v.Problem, Where: v.Where, State: v.State, Key: v.Key, Field: v.Field,
		Expected: v.Expected, Actual: v.Actual, Detail: v.Detail,
	}
}

// Report adds the counts of a promise's hazards to a result, and returns the
// promise's row, which still needs its verdict.
func (w *Witnesses) Report(result *reports.Result, p Promise, hazards []Hazard) reports.Promise {
	if result.Witnesses == nil {
		result.Witnesses = map[string]int64{}
	}
	row := reports.Promise{Name: string(p), Statement: p.Statement()}
	for _, h := range hazards {
		row.Hazards = append(row.Hazards, reports.Hazard{Name: h.String(), Meaning: h.Meaning()})
		result.Witnesses[h.String()] += w[h]
	}
	return row
}
