package keyed

import "github.com/keystress/keystress/internal/probe"

func init() {
	probe.Of = func(s interface{ Index() int }) probe.Subtask { return subtaskProbe{s.(*Subtask)} }
}

// A subtaskProbe implements [probe.Subtask], which documents its methods.
type subtaskProbe struct{ *Subtask }

func (p subtaskProbe) Declarations() []probe.Declaration {
	declarations := make([]probe.Declaration, len(p.states))
	for i, state := range p.states {
		declarations[i] = state.Declaration
	}
	return declarations
}

func (p subtaskProbe) Observe(observer func(*probe.Access) error) { p.observer = observer }

func (p subtaskProbe) OnPrefetch(prefetch func(keys [][]byte)) { p.onBatch = prefetch }

func (p subtaskProbe) OnEvery(from int64, bits int, hook func(position int64)) {
	p.sampling = sampling{from: from, mask: 1<<bits - 1, hook: hook}
}

func (p subtaskProbe) OnPosition(first int64, hook func(position int64) (next int64, err error)) {
	p.marker = marker{next: first, hook: hook}
}

func (p subtaskProbe) Activity(state int) probe.Activity { return p.states[state].activity }

func (p subtaskProbe) Sweep() error { return p.sweepAndWait() }

func (p subtaskProbe) SweepSoon() { p.mustSweep = true }

func (p subtaskProbe) BeginSweep() (finish func() error, err error) { return p.beginSweep() }

func (p subtaskProbe) Swept() int64 { return p.swept.Load() }

func (p subtaskProbe) Flush() error { return p.flush() }

func (p subtaskProbe) Progress() *probe.Progress { return &p.progress }

func (p subtaskProbe) OnDecode(hook func(probe.Decoded)) { p.onDecode = hook }

// watched returns a state's codec as it is, or with the hook of OnDecode. So a job
// without that hook pays nothing for it.
func watched[T any](s *state, codec Codec[T]) Codec[T] {
	if s.sub.onDecode == nil {
		return codec
	}
	return watchedCodec[T]{codec, s}
}

type watchedCodec[T any] struct {
	Codec[T]
	state *state
}

func (c watchedCodec[T]) Decode(data []byte) (T, error) {
	value, err := c.Codec.Decode(data)
	if err == nil {
		c.state.sub.onDecode(probe.Decoded{State: c.state.index, Data: data, Value: value, Codec: anyCodec[T]{c.Codec}})
	}
	return value, err
}

type anyCodec[T any] struct{ codec Codec[T] }

func (c anyCodec[T]) Encode(value any) ([]byte, error) {
	typed, _ := value.(T) // it fails only for a nil interface
	return c.codec.Append(nil, typed)
}

func (c anyCodec[T]) Decode(data []byte) (any, error) { return c.codec.Decode(data) }
