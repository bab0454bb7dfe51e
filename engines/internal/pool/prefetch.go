package pool

import "slices"

// What is smaller than this is in the processor's cache anyway.
const worthPrefetching = 512 << 10

// Prefetch brings the records of some public keys into the processor's cache. A
// lookup waits for two misses in a row; here the misses of many keys overlap,
// since each pass is a short loop with no branch that depends on what it loads.
func (p *Pool) Prefetch(keys [][]byte) error {
	if p.held < worthPrefetching {
		return nil
	}
	p.hashes = p.hashes[:0]
	for _, key := range keys {
		p.hashes = append(p.hashes, hashKey(key))
	}
	sum := p.touchGroups()
	refs := p.likelyRefs()
	for _, at := range refs {
		sum += p.log.at(at)[0]
	}
	const line = 64
	for _, at := range refs {
		r := p.log.at(at)
		last := r.header().end() - 1
		sum += r[last] + r[max(last-line, 0)] + r[min(last, line)] + r[min(last, 2*line)]
	}
	p.touched = sum // keeps the compiler from dropping the loads
	return nil
}

func (p *Pool) touchGroups() (sum byte) {
	x := p.index
	for _, hash := range p.hashes {
		sum += byte(x.groups[x.home(hash)].tags)
	}
	return sum
}

// likelyRefs returns, for each hash, the first match in its home group if there is one.
func (p *Pool) likelyRefs() []ref {
	p.refs = slices.Grow(p.refs[:0], len(p.hashes))
	x, refs, n := p.index, p.refs[:len(p.hashes)], 0
	for _, hash := range p.hashes {
		g := &x.groups[x.home(hash)]
		m := g.matches(hash)
		refs[n] = g.slots[m.first()].ref()
		n += int((m | -m) >> 63)
	}
	return refs[:n]
}

// prefetchGroups prefetches the index for the records of a slab that is to be recycled.
func (p *Pool) prefetchGroups(slab int) {
	if p.index.bytes() < worthPrefetching {
		return
	}
	p.hashes = p.hashes[:0]
	for r := range p.log.records(slab) {
		p.hashes = append(p.hashes, hashKey(r.key()))
	}
	p.touched = p.touchGroups()
}
