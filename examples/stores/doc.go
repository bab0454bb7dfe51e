// Package stores shows properties.TestStore on released Go stores. Each
// test file is a whole adapter, to copy from.
//
// The command in the folder realbugs runs the same adapters on releases with
// known bugs, and on the releases that fixed them.
package stores
