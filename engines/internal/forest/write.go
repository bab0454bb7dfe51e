package forest

// maxBlock keeps an insert's copying, and a store's write for it, short.
const maxBlock = 4096

const linkSize = 8

// Put sets the value at key and field to head followed by tail.
func (f *Forest) Put(key, field, head, tail []byte) error {
	found, err := f.seek(key, field)
	if err != nil {
		return err
	}
	if len(f.path) == 0 {
		f.plant()
	}
	size, leaf := len(head)+len(tail), &f.path[len(f.path)-1]
	if found && len(f.value) == size {
		if f.edit(leaf); &leaf.block[0] != &f.leaf[0] {
			f.leaf = leaf.block
			f.field, f.value = f.leaf.entry(f.at)
		}
		copy(f.value[copy(f.value, head):], tail)
		return nil
	}
	if found {
		f.cut(leaf, f.at, f.at+1)
	}
	value := f.insert(leaf, f.at, field, size)
	copy(value[copy(value, head):], tail)
	f.leaf, f.field = leaf.block, nil
	if len(f.leaf) > maxBlock {
		f.splitPath()
	}
	return nil
}

// Delete removes the entry at key and field, if there is one. Nodes go when
// they are empty, and are never merged: a sparse one shrinks to what it holds.
func (f *Forest) Delete(key, field []byte) error {
	if found, err := f.seek(key, field); !found {
		return err
	}
	depth, i := len(f.path)-1, f.at
	for f.path[depth].block.count() == 1 {
		f.pool.Delete(f.nameOf(f.path[depth].number))
		if depth--; depth < 0 {
			f.forget()
			return nil
		}
		i = f.path[depth].child
	}
	n := &f.path[depth]
	f.cut(n, i, i+1)
	if f.leaf, f.field = n.block, nil; n.block.inner() {
		f.forget()
	}
	return nil
}

// plant makes an empty root for the cursor's key.
func (f *Forest) plant() {
	f.path, f.at = append(f.path, node{}), 0
	f.resize(&f.path[0], emptySize)
	f.path[0].block.reset(0)
}

func (f *Forest) resize(n *node, size int) { n.block = f.pool.Resize(f.nameOf(n.number), size) }

// edit comes before a change in place: the pool may have to copy the node first.
func (f *Forest) edit(n *node) { f.resize(n, len(n.block)) }

func (f *Forest) cut(n *node, from, to int) {
	f.edit(n)
	f.resize(n, n.block.cut(from, to))
}

func (f *Forest) insert(n *node, i int, field []byte, valueSize int) []byte {
	f.resize(n, len(n.block)+entrySize(field, valueSize))
	return n.block.insert(i, field, valueSize)
}

// splitPath splits the cursor's leaf and then each parent that overflows.
func (f *Forest) splitPath() {
	defer f.forget()
	for depth := len(f.path) - 1; depth >= 0; depth-- {
		n := f.path[depth]
		at, ok := f.splitPoint(n.block)
		if !ok {
			return
		}
		parent := &f.path[max(depth-1, 0)]
		if depth == 0 {
			n = f.pushDown(parent)
		}
		right := f.duplicate(n.block)
		f.cut(&right, 0, at)
		f.cut(&n, at, n.block.count())
		le.PutUint64(f.insert(parent, parent.child+1, right.block.field(0), linkSize), right.number)
	}
}

func (f *Forest) splitPoint(b block) (at int, ok bool) {
	switch {
	case len(b) <= maxBlock:
		return 0, false
	case b.inner():
		return b.middle(2), b.count() >= 4
	case f.high == nil && f.at == b.count()-1:
		// Lists and hints only ever grow at the end: leave full leaves behind.
		return f.at, f.at > 0
	default:
		return b.middle(1), b.count() >= 2
	}
}

// pushDown moves the root's entries to a new only child, which it returns.
func (f *Forest) pushDown(root *node) node {
	child := f.duplicate(root.block)
	f.resize(root, emptySize)
	root.block.reset(innerBit)
	root.child = 0
	le.PutUint64(f.insert(root, 0, nil, linkSize), child.number)
	return child
}

func (f *Forest) duplicate(b block) node {
	f.nodes++
	n := node{number: f.nodes}
	f.resize(&n, len(b))
	copy(n.block, b)
	return n
}
