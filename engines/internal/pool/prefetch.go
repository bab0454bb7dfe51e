package pool

// What is smaller than this is in the processor's cache anyway.
const worthPrefetching = 2 << 20

// WantsPrefetch reports whether Prefetch is worth its cost.
func (p *Pool) WantsPrefetch() bool { return p.held >= worthPrefetching }

// Prefetch brings the records of some keys into the processor's cache. A lookup
// waits for two misses in a row; here the misses of many keys overlap, since
// each pass is a short loop whose loads do not depend on each other.
func (p *Pool) Prefetch(keys [][]byte) {
	const cacheLine, mostLines = 64, 8
	p.hashes, p.refs = p.hashes[:0], p.refs[:0]
	for _, key := range keys {
		p.hashes = append(p.hashes, hashKey(key))
	}
	sum := p.touchSlots()
	for _, hash := range p.hashes {
		i := p.index.home(hash)
		for p.index.slots[i] != 0 && p.index.slots[i].hash() != hash {
			i = p.index.next(i)
		}
		if s := p.index.slots[i]; s != 0 {
			p.refs = append(p.refs, s.ref())
		}
	}
	for _, at := range p.refs {
		sum += p.log.at(at)[0]
	}
	for _, at := range p.refs {
		r := p.log.at(at)
		end := headerSize + r.keySize() + r.size() - 1
		for i := end; i > max(end-mostLines*cacheLine, 0); i -= cacheLine {
			sum += r[i]
		}
	}
	p.touched = sum // keeps the compiler from dropping the loads
}

func (p *Pool) touchSlots() (sum byte) {
	for _, hash := range p.hashes {
		sum += byte(p.index.slots[p.index.home(hash)])
	}
	return sum
}

// prefetchSlots prefetches the index for the records of a slab that is to be recycled.
func (p *Pool) prefetchSlots(slab int) {
	if p.index.bytes() < worthPrefetching {
		return
	}
	p.hashes = p.hashes[:0]
	for r := range p.log.records(slab) {
		p.hashes = append(p.hashes, hashKey(r.key()))
	}
	p.touched = p.touchSlots()
}
