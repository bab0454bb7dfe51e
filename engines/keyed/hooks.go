package keyed

import "errors"

// OnRestore adds a function to call when the subtask's state has been restored,
// before its first record. Like the other hooks, it is added in Open, and hooks
// run in the order in which they were added.
func (s *Subtask) OnRestore(hook func() error) { s.onRestore = append(s.onRestore, hook) }

// OnFinish adds a function to call when every subtask has reached the end of the input.
func (s *Subtask) OnFinish(hook func() error) { s.onFinish = append(s.onFinish, hook) }

// OnClose adds a function to call when the job ends, however that happens.
func (s *Subtask) OnClose(hook func() error) { s.onClose = append(s.onClose, hook) }

// A sampling is the arguments of the probe's OnEvery.
type sampling struct {
	from, mask int64
	hook       func(position int64)
}

// A marker holds the function given to the probe's OnPosition, and the position that it waits for.
type marker struct {
	next int64
	hook func(position int64) (next int64, err error)
}

// reach tells the hook of each position that it waits for, up to one that the subtask has come to.
func (m *marker) reach(position int64) (err error) {
	for err == nil && m.next <= position {
		m.next, err = m.hook(m.next)
	}
	return err
}

func runHooks(hooks []func() error) error {
	for _, hook := range hooks {
		if err := hook(); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker[In, K, Out]) finish() error {
	return w.runLocked("finish", func() error { return runHooks(w.sub.onFinish) })
}

// close runs when the cleaner has stopped, so it needs no lock.
func (w *worker[In, K, Out]) close() (err error) {
	s := w.sub
	s.hasTTL = false // there is nobody left to sweep
	for _, hook := range s.onClose {
		s.err = nil
		s.record = 0
		if failure := s.fail(catchPanic(hook)); failure != nil {
			err = errors.Join(err, &Error{s.index, "close", failure})
		}
	}
	return err
}
