package table

import "github.com/keystress/keystress/engines"

// lists is a table of lists with a TTL. They expire from the front, so each has
// one hint, whose stamp is its tree's note.
type lists struct{ maps }

func (t *lists) Put(key, field []byte, item engines.Item) error {
	old, err := t.forest.Seek(key, field)
	if err == nil && t.forest.Bare() {
		err = t.hints.add(key, nil, item.Stamp)
	}
	if err != nil {
		return err
	}
	if old == nil {
		t.count(1, len(key)+len(field)+len(item.Value))
	} else {
		t.count(0, len(t.head)+len(item.Value)-len(old))
	}
	setStamp(t.head, item.Stamp)
	t.forest.Set(field, t.head, item.Value, t.head)
	return nil
}

func (t *lists) Delete(key, field []byte) error {
	old, err := t.forest.Seek(key, field)
	if old == nil {
		return err
	}
	t.count(-1, len(t.head)-len(key)-len(field)-len(old))
	if filed := stampOf(t.forest.Note()); t.forest.Remove() {
		return t.hints.remove(key, nil, filed)
	}
	return nil
}

func (t *lists) Refile(h engines.Hint) error {
	var first engines.Entry
	found, err := t.First(h.Key, &first)
	if !found || stampOf(t.forest.Note()) == first.Stamp {
		return err
	}
	if err := t.hints.move(h.Key, nil, stampOf(t.forest.Note()), first.Stamp); err != nil {
		return err
	}
	setStamp(t.head, first.Stamp)
	t.forest.SetNote(t.head)
	return nil
}
