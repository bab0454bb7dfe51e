package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/internal/verdict"
	"github.com/keystress/keystress/reports"
)

// Merge joins the results of one command: the shards of a campaign, or runs and
// benchmarks, which become the repeats of a benchmark's cells. One result stays
// as it is, except that a campaign with a shard missing is never a pass. Results
// that hold the same run are refused with a [DuplicateError].
func Merge(parts ...*reports.Result) (*reports.Result, error) {
	if len(parts) == 0 {
		return nil, errors.New("there is no result")
	}
	merged := *parts[0]
	if len(parts) > 1 {
		if err := join(&merged, parts); err != nil {
			return nil, err
		}
	}
	if missing := missingShards(merged.Campaign); missing != "" && merged.Verdict != reports.Fail {
		merged.Verdict, merged.Reason = reports.Inconclusive, missing
	}
	return &merged, nil
}

func join(m *reports.Result, parts []*reports.Result) error {
	if err := refuseDuplicates(parts); err != nil {
		return err
	}
	first := parts[0]
	*m = reports.Result{
		Format: reports.Format, Command: first.Command, Verdict: reports.Pass, Seed: first.Seed,
		Settings: map[string]string{},
		Machine:  first.Machine, Build: first.Build, Started: first.Started, Witnesses: map[string]int64{},
		Job: first.Job,
	}
	var repeats []string
	for _, part := range parts {
		if part.Command != first.Command || part.Comparison != nil {
			return fmt.Errorf("results of %s and %s cannot be merged, nor can comparisons", first.Command, part.Command)
		}
		if part.Inspection != nil {
			return errors.New("results of inspect cannot be merged, since traces may share keys: " +
				"report each alone, or inspect the traces as one file")
		}
		if err := errors.Join(joinCampaign(m, part, first), joinCells(m, part)); err != nil {
			return err
		}
		joinFindings(m, part)
		m.Parts = append(m.Parts, partsOf(part)...)
		repeats = appendNew(repeats, part.Repeat)
	}
	m.Repeat = strings.Join(repeats, "; ")
	for key, value := range first.Settings {
		if !slices.ContainsFunc(parts, func(p *reports.Result) bool { return p.Settings[key] != value }) {
			m.Settings[key] = value
		}
	}
	judgeCampaign(m, parts)
	return nil
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// graver returns the verdict that stands for both.
func graver(a, b reports.Verdict) reports.Verdict {
	rank := func(v reports.Verdict) int {
		order := []reports.Verdict{reports.Fail, reports.Error, reports.Interrupted, reports.Inconclusive,
			reports.Waived, reports.Unchecked, reports.Pass, reports.NotExercised}
		return slices.Index(order, v) // an unknown verdict is the gravest
	}
	if rank(b) < rank(a) {
		return b
	}
	return a
}

func joinFindings(m, part *reports.Result) {
	if graver(m.Verdict, part.Verdict) != m.Verdict {
		m.Verdict, m.Reason = part.Verdict, part.Reason
	}
	m.Seconds += part.Seconds
	m.SkippedRows = max(m.SkippedRows, part.SkippedRows) // repeats skip the same rows
	m.Violations, m.Checks = append(m.Violations, part.Violations...), append(m.Checks, part.Checks...)
	m.Notes = appendNew(m.Notes, part.Notes...)
	if part.Machine.String() != m.Machine.String() && m.Bench != nil {
		m.Notes = appendNew(m.Notes, "the parts were measured on different machines")
	}
	if part.Build.Version != m.Build.Version {
		m.Notes = appendNew(m.Notes, "the parts come from different builds")
	}
	for name, n := range part.Witnesses {
		m.Witnesses[name] += n
	}
	for _, p := range part.Promises {
		if i := slices.IndexFunc(m.Promises, func(q reports.Promise) bool { return q.Name == p.Name }); i < 0 {
			m.Promises = append(m.Promises, p)
		} else {
			m.Promises[i].Verdict = graver(m.Promises[i].Verdict, p.Verdict)
		}
	}
}

func joinCells(m, part *reports.Result) (err error) {
	for _, cell := range cellsOf(part) {
		if m.Bench == nil {
			m.Bench = new(figures.Bench)
		}
		// A cell keeps one digest, so another would never reach the gate.
		if known := find(m.Bench.Cells, cell.Name); known != nil && differences(known.Settings, cell.Settings) == "" {
			if first, second, _ := comparableOutputs(known, &cell); first != second {
				return fmt.Errorf("the repeats of %s gave different outputs, with digests %s and %s",
					cell.Name, first, second)
			}
		}
		m.Bench.Cells, err = Add(m.Bench.Cells, cell)
		if err != nil {
			return err
		}
	}
	if part.Bench != nil && m.Bench != nil {
		m.Bench.Versus = append(m.Bench.Versus, part.Bench.Versus...)
	}
	return nil
}

func joinCampaign(m, part, first *reports.Result) error {
	c := part.Campaign
	if c == nil {
		return nil
	}
	if m.Campaign == nil {
		m.Campaign = &reports.Campaign{ShardCount: c.ShardCount}
	}
	all := m.Campaign
	switch diff := differences(first.Settings, part.Settings); {
	case part.Seed != first.Seed:
		return fmt.Errorf("the shards are of different campaigns, with seeds %d and %d", first.Seed, part.Seed)
	case c.ShardCount != all.ShardCount:
		return fmt.Errorf("the shards are of different campaigns, with %d and %d shards", all.ShardCount, c.ShardCount)
	case diff != "":
		return fmt.Errorf("the shards are of different campaigns: %s", diff)
	}
	for _, shard := range c.Shards {
		if slices.Contains(all.Shards, shard) {
			return fmt.Errorf("shard %d/%d is there twice", shard, c.ShardCount)
		}
		all.Shards = append(all.Shards, shard)
	}
	slices.Sort(all.Shards)
	all.Cases, all.Steps = all.Cases+c.Cases, all.Steps+c.Steps
	return nil
}

// judgeCampaign passes shards that were each short of witnesses, if together
// they have them all.
func judgeCampaign(m *reports.Result, parts []*reports.Result) {
	ranNoCase := func(p *reports.Result) bool { return p.Campaign == nil || p.Campaign.Cases == 0 }
	if m.Verdict == reports.Inconclusive && len(m.Promises) > 0 && !slices.ContainsFunc(parts, ranNoCase) {
		verdict.Judge(m, verdict.Doubts{})
	}
}

// missingShards says which shards a campaign lacks, or returns "".
func missingShards(c *reports.Campaign) string {
	const mostNamed = 20
	var missing []string
	for shard := 1; c != nil && shard <= c.ShardCount && len(missing) < mostNamed; shard++ {
		if !slices.Contains(c.Shards, shard) {
			missing = append(missing, fmt.Sprintf("%d/%d", shard, c.ShardCount))
		}
	}
	if len(missing) == 0 {
		return ""
	}
	return "shards are missing: " + strings.Join(missing, ", ")
}
