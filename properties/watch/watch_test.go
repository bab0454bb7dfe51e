package watch_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/properties/watch"
)

func TestDeadlockComesWithItsStacks(t *testing.T) {
	var mu sync.Mutex
	mu.Lock()
	defer mu.Unlock()
	v := watch.Run(watch.Options{Patience: 20 * time.Millisecond}, func() { mu.Lock() })
	if v == nil || v.Promise != promise.NoHang || !strings.Contains(v.Detail, "TestDeadlockComesWithItsStacks.func") {
		t.Errorf("got %v", v)
	}
}

func TestSlowWorkIsNoDeadlock(t *testing.T) {
	patient := watch.Options{Patience: 10 * time.Millisecond}
	if v := watch.Run(patient, func() { time.Sleep(100 * time.Millisecond) }); v != nil {
		t.Errorf("sleeping: %v", v)
	}
	var looks atomic.Int64
	patient.Progress = func() int64 { return looks.Add(1) }
	if v := watch.Run(patient, func() { <-time.After(100 * time.Millisecond) }); v != nil {
		t.Errorf("blocked, with progress: %v", v)
	}
}

func TestEndlessWorkIsAHang(t *testing.T) {
	var stop atomic.Bool
	defer stop.Store(true)
	v := watch.Run(watch.Options{Patience: 10 * time.Millisecond, Limit: 50 * time.Millisecond}, func() {
		for !stop.Load() {
			time.Sleep(time.Millisecond)
		}
	})
	if v == nil || v.Promise != promise.NoHang {
		t.Errorf("got %v", v)
	}
}

func TestOnlyItsOwnGoroutinesAreLeaks(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	leak := func() { go func() { <-release }() }
	if v := watch.Run(watch.Options{}, leak); v == nil || v.Promise != promise.NoLeak {
		t.Errorf("got %v", v)
	}
	if v := watch.Run(watch.Options{}, func() {}); v != nil {
		t.Errorf("an earlier leak was blamed again: %v", v)
	}
}
