// Package properties looks for broken promises in keyed state with generated
// cases, and shrinks what it finds to a few steps that can be replayed.
//
// In go test, one call checks a piece of your own code: [TestBackend],
// [TestOperator] or [TestStore].
// [Suite] is the same search as a library, and [Target.Replay] runs one case.
// The promises, their witnesses and what a pass does not prove are listed in
// docs/promises.md.
//
// The checks for hangs and leaked goroutines see the whole process, so they
// must not run beside other work, such as parallel tests.
package properties
