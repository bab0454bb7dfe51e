package keyed

import "github.com/keystress/keystress/engines"

// reap deletes the hinted items that are expired now. A hint proves nothing:
// since it was found, its item may have been stamped, or removed and written anew.
func (s *state) reap(hints []engines.Hint, unasked bool) error {
	s.access.Unasked = unasked
	for _, hint := range hints {
		if s.sub.err != nil {
			return s.sub.err
		}
		item, found, err := s.Table.Get(hint.Key, hint.Field)
		switch {
		case err != nil:
			return s.fail(err)
		case !found:
			err = s.fail(s.Table.Refile(hint))
		case !s.expired(item):
			err = s.spareItem(hint)
		case s.Kind == ListKind:
			err = s.reapListUpTo(hint)
		default:
			err = s.sweepItem(hint.Key, hint.Field, item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reapListUpTo removes a list's elements from the front, which are never younger
// than later ones, so that return-expired reads never see a list with a gap.
func (s *state) reapListUpTo(last engines.Hint) error {
	for c := (cursor{state: s, key: last.Key}); ; {
		found, err := c.next()
		if !found || string(c.field) > string(last.Field) || !s.expired(s.entry.Item) {
			return err
		}
		if err := s.sweepItem(last.Key, c.field, s.entry.Item); err != nil {
			return err
		}
	}
}

func (s *state) sweepItem(key, field []byte, item engines.Item) error {
	s.access.Key, s.access.Now = key, s.sub.now
	if err := s.observe(OpSweep, true, field, item.Value); err != nil {
		return err
	}
	s.sub.swept.Add(1)
	return s.fail(s.Table.Delete(key, field))
}

func (s *state) spareItem(hint engines.Hint) error {
	s.access.Key, s.access.Now = hint.Key, s.sub.now
	if err := s.observe(OpSpare, true, hint.Field, nil); err != nil {
		return err
	}
	return s.fail(s.Table.Refile(hint))
}
