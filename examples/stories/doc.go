// Package stories holds three operators that were each written wrong before they
// were written right. Its tests show what catches each mistake, and how to unit
// test an operator. See docs/test-an-operator.md.
//
//   - [Clicks] reads a map with a TTL inside a loop over it, which breaks on Flink.
//   - [Pairs] needs to remember an event, and a field mixes up the keys.
//   - [Totals] needs a key selector, state that a checkpoint holds, and in the end a disk.
package stories
