package runner

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/harness/workload"
	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/loadgen/trace"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

// With this patience, any 480 ms without progress are a hang.
const (
	testPatience = 20 * time.Millisecond
	pastLimit    = 700 * time.Millisecond
)

func watchedConfig(events int64) settings.Config {
	return settings.Config{
		Workload: workload.Count, Backend: settings.Backend{Name: "memory", Open: memory.Open},
		Parallelism: 1, StringKeys: true, Watch: true,
		Load: loadgen.Spec{Dist: loadgen.Uniform, Keys: 1 << 20, Seed: 1, Events: events},
	}
}

func runImpatiently(t *testing.T, config settings.Config) *reports.Result {
	t.Helper()
	config, err := settings.WithDefaults(config)
	if err != nil {
		t.Fatal(err)
	}
	// A hung job ends with the test's context, and must be gone before the next.
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, before) })
	r := newRun(config, config.Workload.Strings, NoHooks{})
	r.patience = testPatience
	result, err := r.result(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// A scripted operator does what a test says with each record.
type scripted struct {
	process func(*scripted) error
	value   *keyed.Value[int64]
	timers  *keyed.Timers
}

func (o *scripted) Open(sub *keyed.Subtask) error {
	o.value = keyed.NewValue(sub, "value", keyed.Int64(), keyed.Forever)
	o.timers = keyed.NewTimers(sub, func(_ *workload.Context[string], at int64) error {
		if at < 0 {
			return nil
		}
		return o.timers.Set(at)
	})
	return nil
}

func (o *scripted) Process(*workload.Context[string], loadgen.Event[string]) error {
	return o.process(o)
}

func withScript(config settings.Config, process func(*scripted) error) settings.Config {
	config.Workload.Strings = func(workload.Settings) workload.Operator[string] { return &scripted{process: process} }
	return config
}

// A hookedBackend calls a hook in its tables' calls, and counts as a store's
// writes whatever the hook says.
type hookedBackend struct {
	engines.Backend
	hook   func(method string, b *hookedBackend)
	mu     sync.Mutex // for Usage
	writes atomic.Int64
}

func (b *hookedBackend) Usage() engines.Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	return engines.Usage{StoreWrites: b.writes.Load()}
}

func (b *hookedBackend) Table(spec engines.TableSpec) (engines.Table, error) {
	table, err := b.Backend.Table(spec)
	return hookedTable{table, b}, err
}

type hookedTable struct {
	engines.Table
	backend *hookedBackend
}

func (t hookedTable) Put(key, field []byte, item engines.Item) error {
	t.backend.hook("put", t.backend)
	return t.Table.Put(key, field, item)
}

func (t hookedTable) Delete(key, field []byte) error {
	t.backend.hook("delete", t.backend)
	return t.Table.Delete(key, field)
}

func (t hookedTable) Snapshot() (engines.Snapshot, error) { return nil, errors.ErrUnsupported }

func (t hookedTable) Flush() error {
	t.backend.hook("flush", t.backend)
	return t.Table.Flush()
}

func (t hookedTable) Keys(yield func([]byte) bool) error {
	return t.Table.Keys(func(key []byte) bool {
		t.backend.hook("keys", t.backend)
		return yield(key)
	})
}

func withHook(config settings.Config, method string, hook func(*hookedBackend)) settings.Config {
	config.Backend.Open = func(ctx context.Context, options engines.Options) (engines.Backend, error) {
		backend, err := memory.Open(ctx, options)
		return &hookedBackend{Backend: backend, hook: func(called string, b *hookedBackend) {
			if called == method {
				hook(b)
			}
		}}, err
	}
	return config
}

// withPipe has the run read what write sends.
func withPipe(t *testing.T, config settings.Config, write func(io.Writer)) settings.Config {
	reader, writer := io.Pipe()
	var writing sync.WaitGroup
	t.Cleanup(writing.Wait)
	writing.Go(func() {
		defer writer.Close()
		write(writer)
	})
	config.Load.Events = 0
	config.Trace = &settings.Trace{
		Open:    func() (io.ReadCloser, error) { return reader, nil },
		Options: trace.Options{Name: "pipe", Separator: "none", Header: "no"},
		Once:    true,
	}
	return config
}

func TestHangsAreReported(t *testing.T) {
	if testing.Short() {
		t.Skip("each case waits for the watchdog")
	}
	for name, hanging := range map[string]func(*testing.T) settings.Config{
		"a deadlock on the lock that Usage needs, beside a janitor": func(t *testing.T) settings.Config {
			return withHook(watchedConfig(10), "put", func(b *hookedBackend) {
				b.mu.Lock()
				defer b.mu.Unlock()
				go func() {
					for t.Context().Err() == nil {
						time.Sleep(time.Millisecond)
					}
				}()
				<-t.Context().Done()
			})
		},
		"a loop that polls state": func(t *testing.T) settings.Config {
			return withScript(watchedConfig(10), func(o *scripted) (err error) {
				for err == nil && t.Context().Err() == nil {
					_, _, err = o.value.Get()
				}
				return err
			})
		},
		"a loop that keeps the store at work": func(t *testing.T) settings.Config {
			config := withHook(watchedConfig(10), "put", func(b *hookedBackend) { b.writes.Add(1) })
			return withScript(config, func(o *scripted) (err error) {
				for err == nil && t.Context().Err() == nil {
					err = o.value.Set(1)
				}
				return err
			})
		},
		"a backend that sleeps and tries again": func(t *testing.T) settings.Config {
			return withHook(watchedConfig(10), "flush", func(*hookedBackend) {
				for t.Context().Err() == nil {
					time.Sleep(time.Millisecond)
				}
			})
		},
		"a timer that sets itself again": func(*testing.T) settings.Config {
			return withScript(watchedConfig(10), func(o *scripted) error { return o.timers.Set(0) })
		},
		"a deadlock while the input is idle": func(t *testing.T) settings.Config {
			config := withPipe(t, watchedConfig(0), func(w io.Writer) {
				_, _ = io.WriteString(w, strings.Repeat("key\n", 100))
				<-t.Context().Done()
			})
			return withHook(config, "put", func(*hookedBackend) { <-t.Context().Done() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := runImpatiently(t, hanging(t))
			if result.Verdict != reports.Fail || result.Violations[0].Promise != string(promise.NoHang) {
				t.Errorf("got %s", result.Headline())
			}
		})
	}
}

type slowReader struct{ once sync.Once }

func (r *slowReader) Write(data []byte) (int, error) {
	r.once.Do(func() { time.Sleep(pastLimit) })
	return len(data), nil
}

func TestSlowWorkIsNoHang(t *testing.T) {
	if testing.Short() {
		t.Skip("each case waits for the watchdog")
	}
	const events = 100
	pause := func(*hookedBackend) { time.Sleep(pastLimit / events) }
	for name, slow := range map[string]func(*testing.T) settings.Config{
		"records": func(*testing.T) settings.Config { return withHook(watchedConfig(events), "put", pause) },
		"audit":   func(*testing.T) settings.Config { return withHook(watchedConfig(events), "keys", pause) },
		"flush": func(*testing.T) settings.Config {
			return withHook(watchedConfig(events), "flush", func(b *hookedBackend) {
				for b.writes.Add(1) < events {
					pause(b)
				}
			})
		},
		"timers": func(*testing.T) settings.Config {
			config := withHook(watchedConfig(1), "delete", pause)
			return withScript(config, func(o *scripted) (err error) {
				_, _, err = o.value.Get() // a run that checks nothing does not pass
				for at := int64(-events); at < 0 && err == nil; at++ {
					err = o.timers.Set(at)
				}
				return err
			})
		},
		"sweep": func(*testing.T) settings.Config {
			config := withHook(watchedConfig(events), "delete", pause)
			config.TTL = time.Millisecond
			return config
		},
		"save": func(t *testing.T) settings.Config {
			config := withHook(watchedConfig(events), "keys", pause)
			config.Checkpoints.Dir = t.TempDir()
			config.NoVerify = true
			return config
		},
		"restore": func(t *testing.T) settings.Config {
			config := watchedConfig(events)
			config.Checkpoints.Dir = t.TempDir()
			runImpatiently(t, config)
			config.Checkpoints.Resume = true
			config.Load.Events++
			return withHook(config, "put", pause)
		},
		"input": func(t *testing.T) settings.Config {
			return withPipe(t, watchedConfig(0), func(w io.Writer) {
				_, _ = io.WriteString(w, strings.Repeat("key\n", events))
				time.Sleep(pastLimit)
			})
		},
		"reader of the outputs": func(*testing.T) settings.Config {
			config := watchedConfig(events)
			config.Print = new(slowReader)
			return config
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := slow(t)
			want := reports.Pass
			if config.NoVerify {
				want = reports.Unchecked
			}
			if result := runImpatiently(t, config); result.Verdict != want {
				t.Errorf("got %s: %+v", result.Headline(), result.Violations)
			}
		})
	}
}
