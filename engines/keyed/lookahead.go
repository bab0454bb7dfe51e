package keyed

import "github.com/keystress/keystress/engines"

// window is how many records are looked at ahead of time: enough for their cache
// misses to overlap, and few enough for what they fetch to stay in the cache.
const window = 256

// A lookahead is the encoded keys of the next records.
type lookahead struct {
	keys  [][]byte
	bytes []byte
}

// lookAhead encodes the keys of some records, and tells them to the tables that
// most records use. It stops before a key that fails, unless that is the first.
func (w *worker[In, K, Out]) lookAhead(records []envelope[In]) ([][]byte, error) {
	a := &w.ahead
	a.keys, a.bytes = a.keys[:0], a.bytes[:0]
	for i := range min(len(records), window) {
		start := len(a.bytes)
		key := w.keyBy.Key(records[i].record)
		grown, err := appendWithin(a.bytes, w.keyBy.Codec, key, "key", engines.MaxKey)
		if err != nil && i == 0 {
			w.key, w.position, w.timer, w.inRecord = key, records[i].position, false, true
			return nil, err
		} else if err != nil {
			break
		}
		a.bytes, a.keys = grown, append(a.keys, grown[start:len(grown):len(grown)])
	}
	for _, s := range w.sub.states {
		// The timers' table is not arranged by key.
		if table, ok := s.Table.(engines.Prefetcher); ok && 2*s.uses > window && s.Kind != TimersKind {
			if err := s.fail(table.Prefetch(a.keys)); err != nil {
				return nil, err
			}
		}
		s.uses = 0
	}
	return a.keys, nil
}
