package main

// A library is one of the stores that the parent folder has an adapter for.
type library struct {
	name, module string
	test         string
	args         []string // for the test binary
}

var (
	ttlcache = &library{"ttlcache", "github.com/jellydator/ttlcache/v3", "TestTTLCache", nil}
	lru      = &library{"golang-lru", "github.com/hashicorp/golang-lru/v2", "TestLRU", []string{"-lru-values"}}
	otter    = &library{"otter", "github.com/maypok86/otter/v2", "TestOtter", nil}
	bigcache = &library{"bigcache", "github.com/allegro/bigcache/v3", "TestBigCache", nil}
	theine   = &library{"theine", "github.com/Yiling-J/theine-go", "TestTheine", nil}
)

// A bug is a known defect of a release. The checks know nothing of this list: it
// only says which of their findings to count.
type bug struct {
	library      *library
	buggy, fixed string // fixed is empty if no release is
	what         string
	// findings must all be made in one run for the bug to count as found. Like a
	// waiver, each stands for its narrower situations too.
	findings []string
}

var bugs = []bug{
	{
		ttlcache, "v3.2.0", "v3.3.0", "cleanup deletes a value that was set over an expired one",
		[]string{"retention/get"},
	},
	{ttlcache, "v3.2.0", "v3.3.0", "a scan shows expired entries", []string{"ttl-visibility/scan"}},
	{ttlcache, "v3.1.0", "v3.1.1", "a scan of an empty cache panics", []string{"no-panic/scan"}},
	{
		ttlcache, "v3.3.0", "v3.4.0", "a scan panics if the janitor empties the cache",
		[]string{"no-panic/scan-beside-cleanup"},
	},
	{ttlcache, "v3.3.0", "v3.4.0", "a scan and a set deadlock", []string{"no-hang/deadlock"}},
	{ttlcache, "v3.4.0", "v3.4.1", "the janitor oversleeps a shortened TTL", []string{"reclaiming/held"}},
	{
		ttlcache, "v3.4.1", "", "a scan misses untouched keys",
		[]string{"scans/scan-beside-calls", "scans/scan-beside-cleanup"},
	},
	{lru, "v2.0.6", "v2.0.7", "a get of an expired entry finds a zero value", []string{"isolation/get"}},
	{lru, "v2.0.7", "", "the list of values holds zeros", []string{"isolation/values"}},
	{
		otter, "v2.3.0", "v2.4.0", "a scan misses a key that is overwritten meanwhile",
		[]string{"scans/scan-beside-calls/overwritten"},
	},
	{bigcache, "v3.0.0", "v3.1.0", "a late sweep removes fresh entries", []string{"retention/get/after-pause"}},
	{
		theine, "v0.6.3", "", "a set without a TTL over an expired entry is lost",
		[]string{"retention/get/over-expired-without-ttl"},
	},
}
