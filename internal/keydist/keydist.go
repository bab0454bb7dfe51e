// Package keydist has the parameters of generated keys, for the generator and for what predicts its streams.
package keydist

// EventsPerNewKey sets the pace of churning keys. It is also how many events such a key
// gets on average, whatever the number of keys.
const EventsPerNewKey = 4

// The defaults of a hot spot.
const (
	HotKeys  = 0.01
	HotShare = 0.9
	Period   = 100_000
)
