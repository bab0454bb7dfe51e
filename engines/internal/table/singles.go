package table

import "github.com/keystress/keystress/engines/internal/pool"

// singles holds one value for each key, with no tree around it.
type singles struct{ *pool.Pool }

func (s singles) Get(key, _ []byte) ([]byte, bool, error) {
	if s.Untidy() {
		if err := s.Tidy(); err != nil {
			return nil, false, err
		}
	}
	return s.Pool.Get(key)
}

// Put and Delete rely on the table's having just called Get, as the pool needs.
func (s singles) Put(key, _, head, tail []byte) error {
	value := s.Resize(key, len(head)+len(tail))
	copy(value[copy(value, head):], tail)
	return nil
}

func (s singles) Delete(key, _ []byte) error {
	s.Pool.Delete(key)
	return nil
}
