// Package valkey shows properties.TestStore on a real server: for keys, and for hash
// fields with their own TTL. Each adapter is a test file of its own, to copy from.
//
// The tests start a server of their own, and are skipped unless valkey-server, 9.0 or
// later, is on the PATH. "make test-valkey" installs it and runs them.
package valkey
