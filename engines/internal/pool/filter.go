package pool

// A filter is a Bloom filter of the keys that a cache has written, which spares
// most new keys a read of the backing. Keys never leave it, so under churn it
// fills up, and then spares none.
type filter []uint64

// filterShare is the part of a full cache's memory that goes to its filter.
const filterShare = 8

// bits returns the word for a hash, and four bits in it.
func (f filter) bits(hash uint32) (word *uint64, mask uint64) {
	h := uint64(hash) * 0x9e3779b97f4a7c15
	return &f[uint64(hash)*uint64(len(f))>>32], 1<<(h>>58) | 1<<(h>>52&63) | 1<<(h>>46&63) | 1<<(h>>40&63)
}

// add adds a hash. The first one settles the filter's size in bytes.
func (f *filter) add(hash uint32, size int64) {
	if *f == nil {
		*f = make(filter, size/8)
	}
	if len(*f) > 0 {
		word, mask := f.bits(hash)
		*word |= mask
	}
}

func (f filter) mayHave(hash uint32) bool {
	if len(f) == 0 {
		return true
	}
	word, mask := f.bits(hash)
	return *word&mask == mask
}

func (f filter) bytes() int64 { return 8 * int64(len(f)) }
