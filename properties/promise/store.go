package promise

import "maps"

// The promises that only a store with a TTL of its own makes.
const (
	Deletion    Promise = "deletion"
	LatestWrite Promise = "latest-write"
	Retention   Promise = "retention"
	Scans       Promise = "scans"
	Reclaiming  Promise = "reclaiming"
	Reopening   Promise = "reopening"
	NoError     Promise = "no-error"
)

func init() {
	maps.Copy(statements, map[Promise]string{
		Deletion:    "A deleted value never returns.",
		LatestWrite: "An overwritten value never returns.",
		Retention:   "A value is found until it expires, whatever cleanup does meanwhile.",
		Scans:       "A scan gives each live entry that is not written meanwhile exactly once, whatever runs beside it.",
		Reclaiming:  "Expired and deleted entries are let go within the declared time, without being read.",
		Reopening:   "Values and their deadlines are the same after the store is closed and opened again.",
		NoError:     "No valid call returns an error.",
	})
}
