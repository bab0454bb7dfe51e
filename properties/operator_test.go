package properties_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/maphash"
	"html"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keystress/keystress/engines"
	"github.com/keystress/keystress/engines/keyed"
	"github.com/keystress/keystress/engines/memory"
	"github.com/keystress/keystress/properties"
	"github.com/keystress/keystress/properties/promise"
	"github.com/keystress/keystress/reports"
)

type reading struct {
	Sensor string
	At     int64
	Level  int
}

var readings = properties.OperatorInput[reading]{
	Drift: time.Millisecond,
	Generate: func(random *rand.Rand, i int) reading {
		return reading{string(rune('a' + random.IntN(3))), int64(10 * i), random.IntN(8)}
	},
}

var readingTTL = keyed.TTL{Millis: 55}

// A processor is an operator in few lines: what opens it returns its Process, and
// the variables of that closure are its fields. Errors from state end the job
// even when they are dropped, as they are here.
type processor[Out any] = func(*keyed.Context[string, Out], reading) error

type closureOperator[Out any] struct {
	open    func(*keyed.Subtask) processor[Out]
	process processor[Out]
}

func (o *closureOperator[Out]) Open(sub *keyed.Subtask) error { o.process = o.open(sub); return nil }

func (o *closureOperator[Out]) Process(c *keyed.Context[string, Out], r reading) error {
	return o.process(c, r)
}

func readingJob[Out any](open func(*keyed.Subtask) processor[Out]) keyed.Job[reading, string, Out] {
	return keyed.Job[reading, string, Out]{
		KeyBy:    keyed.ByString(func(r reading) string { return r.Sensor }),
		Time:     func(r reading) int64 { return r.At },
		Operator: func() keyed.Operator[reading, string, Out] { return &closureOperator[Out]{open: open} },
	}
}

// emitting returns a job that emits one number for each reading.
func emitting(open func(*keyed.Subtask) func(reading) int) keyed.Job[reading, string, int] {
	return readingJob(func(sub *keyed.Subtask) processor[int] {
		number := open(sub)
		return func(c *keyed.Context[string, int], r reading) error { c.Emit(number(r)); return nil }
	})
}

func sumInState(ttl keyed.TTL) keyed.Job[reading, string, int] {
	return emitting(func(sub *keyed.Subtask) func(reading) int {
		state := keyed.NewValue(sub, "sum", keyed.Int(), ttl)
		return func(r reading) int {
			sum, _, _ := state.Get()
			_ = state.Set(sum + r.Level)
			return sum + r.Level
		}
	})
}

func sumInGoMap(*keyed.Subtask) func(reading) int {
	sums := map[string]int{}
	return func(r reading) int { sums[r.Sensor] += r.Level; return sums[r.Sensor] }
}

func sumInField(*keyed.Subtask) func(reading) int {
	var sum int
	return func(r reading) int { sum += r.Level; return sum }
}

func countInGlobal() keyed.Job[reading, string, int] {
	var global int
	return emitting(func(*keyed.Subtask) func(reading) int {
		return func(reading) int { global++; return global }
	})
}

func firstOfGoMap(*keyed.Subtask) func(reading) int {
	set := map[int]bool{}
	for i := range 100 {
		set[i] = true
	}
	return func(reading) (first int) {
		for first = range set {
			break
		}
		return first
	}
}

func subtaskIndex(sub *keyed.Subtask) func(reading) int {
	return func(reading) int { return sub.Index() }
}

func indexOutOfRange(*keyed.Subtask) func(reading) int {
	return func(r reading) int { return make([]int, 7)[r.Level] }
}

type aliasingCodec struct{}

func (aliasingCodec) Append(dst, v []byte) ([]byte, error) { return append(dst, v...), nil }
func (aliasingCodec) Decode(data []byte) ([]byte, error)   { return data, nil }

func keepsAliasedBytes(sub *keyed.Subtask) func(reading) int {
	state := keyed.NewValue(sub, "level", aliasingCodec{}, keyed.Forever)
	return func(r reading) int {
		_ = state.Set([]byte{byte(r.Level)})
		held, _, _ := state.Get()
		_, _, _ = state.Get()
		return int(held[0])
	}
}

func getsInsideLoop(sub *keyed.Subtask) func(reading) int {
	seen := keyed.NewMap(sub, "seen", keyed.Int(), keyed.Int(), readingTTL)
	return func(r reading) (sum int) {
		_ = seen.Put(r.Level, 1)
		for level, err := range seen.Fields() {
			if n, _, _ := seen.Get(level); err == nil {
				sum += n
			}
		}
		return sum
	}
}

type forgetfulTable struct{ engines.Table }

func (forgetfulTable) Put(_, _ []byte, _ engines.Item) error { return nil }

func onForgetfulBackend() keyed.Job[reading, string, int] {
	job := sumInState(keyed.Forever)
	job.Backend = engines.WrapTables(memory.Open, func(t engines.Table) engines.Table { return forgetfulTable{t} })
	return job
}

func checkOperator[Out any](
	t *testing.T, job keyed.Job[reading, string, Out], input properties.OperatorInput[reading],
) *reports.Result {
	t.Helper()
	result, err := properties.CheckOperator(t.Context(), job, input, 1)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestOperatorFaultsAreNamedAndShrunk(t *testing.T) {
	type broken = []promise.Promise
	returnExpired := keyed.TTL{Millis: readingTTL.Millis, ReturnExpired: true}
	for _, test := range []struct {
		name    string
		job     keyed.Job[reading, string, int]
		want    broken
		records int
		detail  string
	}{
		{"global", countInGlobal(), broken{promise.Deterministic}, 1, "outside the operator"},
		{"map order", emitting(firstOfGoMap), broken{promise.Deterministic}, 2, "order of a Go map"},
		{"panic", emitting(indexOutOfRange), broken{promise.NoPanic}, 1, "indexOutOfRange"},
		{"subtask index", emitting(subtaskIndex), broken{promise.KeysIndependent}, 1, "its subtask's number"},
		{"shared instance", sharedInstance(), broken{promise.KeysIndependent}, 1, "the same operator"},
		{"late panic", emitting(panicsAtLast), broken{promise.NoPanic}, 1, "panicsAtLast"},
		{"timer for ever", readingJob(setsTimerAgain), broken{promise.NoHang}, 1, "a later time"},
		{"endless list", emitting(keepsEveryValue), broken{promise.StateBounded}, 4, "never takes enough away"},
		// A field that carries something from key to key is in no checkpoint either.
		{
			"shared field", emitting(sumInField), broken{promise.KeysIndependent, promise.SurvivesRestore}, 2,
			"field of the operator",
		},
		{"Go map by key", emitting(sumInGoMap), broken{promise.SurvivesRestore}, 2, "no checkpoint holds"},
		{"return expired", sumInState(returnExpired), broken{promise.CleanupIndependent}, 2, "ReturnExpired"},
		{"aliasing codec", emitting(keepsAliasedBytes), broken{promise.BackendIndependent}, 1, "shares memory"},
		{"faulty backend", onForgetfulBackend(), broken{promise.BackendIndependent}, 2, "TestBackend"},
		{"get in a loop", emitting(getsInsideLoop), broken{promise.SurvivesDrift}, 2, "entries"},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := checkOperator(t, test.job, readings)
			var got broken
			for _, v := range result.Violations {
				got = append(got, promise.Promise(v.Promise))
				if n := len(v.Timeline); n == 0 || n > test.records || !strings.Contains(v.Detail, test.detail) {
					t.Errorf("want 1 to %d records and a mention of %q, got %+v", test.records, test.detail, v)
				}
			}
			if result.Verdict != reports.Fail || !slices.Equal(got, test.want) {
				t.Errorf("the verdict is %s with %v broken, want %v broken", result.Verdict, got, test.want)
			}
		})
	}
}

// sumAfterDelay emits from timers only, some of which are set for the past.
func sumAfterDelay(sub *keyed.Subtask) processor[int] {
	sum := keyed.NewReducing(sub, "sum", keyed.Int(), func(a, b int) int { return a + b }, readingTTL)
	timers := keyed.NewTimers(sub, func(c *keyed.Context[string, int], _ int64) error {
		total, _, err := sum.Get()
		c.Emit(total)
		return err
	})
	return func(c *keyed.Context[string, int], r reading) error {
		return errors.Join(sum.Add(r.Level), timers.Set(c.Now()+int64(10*(r.Level-2))))
	}
}

type summary struct {
	Last   *reading
	Levels map[int]*int
	At     time.Time
}

func emitsPointers(*keyed.Subtask) processor[*summary] {
	return func(c *keyed.Context[string, *summary], r reading) error {
		c.Emit(&summary{&r, map[int]*int{0: &r.Level, 1: new(1), 2: nil}, time.UnixMilli(c.Now())})
		return nil
	}
}

// reusesOutput emits a buffer that is nil until some key has first filled it.
func reusesOutput(sub *keyed.Subtask) processor[[]int] {
	levels := keyed.NewList(sub, "levels", keyed.Int(), readingTTL)
	var earlier []int
	return func(c *keyed.Context[string, []int], r reading) error {
		earlier, _ = levels.AppendTo(earlier[:0])
		c.Emit(earlier)
		return levels.Add(r.Level)
	}
}

func TestOperatorPassesCorrectOnes(t *testing.T) {
	onRead := keyed.TTL{Millis: readingTTL.Millis, OnRead: true}
	t.Run("on-read", func(t *testing.T) { properties.TestOperator(t, sumInState(onRead), readings) })
	t.Run("timers", func(t *testing.T) { properties.TestOperator(t, readingJob(sumAfterDelay), readings) })
	t.Run("pointers", func(t *testing.T) { properties.TestOperator(t, readingJob(emitsPointers), readings) })
	t.Run("reused", func(t *testing.T) { properties.TestOperator(t, readingJob(reusesOutput), readings) })
}

func TestOperatorWithoutWitnessesIsInconclusive(t *testing.T) {
	silent := readingJob(func(*keyed.Subtask) processor[int] {
		return func(*keyed.Context[string, int], reading) error { return nil }
	})
	oneKey := properties.OperatorInput[reading]{Events: []reading{{"a", 0, 1}, {"a", 1, 2}}}
	for missing, result := range map[string]*reports.Result{
		"an output was compared": checkOperator(t, silent, readings),
		"was run alone":          checkOperator(t, sumInState(keyed.Forever), oneKey),
	} {
		if result.Verdict != reports.Inconclusive || !strings.Contains(result.Reason, missing) {
			t.Errorf("got %q, want inconclusive for want of %q", result.Headline(), missing)
		}
	}
}

// risesFromZero rightly refuses a sensor that does not start at 0, and wrongly level 7.
func risesFromZero(sub *keyed.Subtask) processor[int] {
	started := keyed.NewValue(sub, "started", keyed.Bool(), keyed.Forever)
	return func(c *keyed.Context[string, int], r reading) error {
		if _, found, _ := started.Get(); !found && r.Level != 0 {
			return errors.New("not started")
		}
		if r.Level == 7 {
			return errors.New("too high")
		}
		c.Emit(r.Level)
		return started.Set(true)
	}
}

func TestOperatorMayRefusePartsOfItsInput(t *testing.T) {
	input := properties.OperatorInput[reading]{Events: []reading{{"a", 0, 0}, {"b", 1, 0}, {"a", 2, 1}, {"b", 3, 2}}}
	if result := checkOperator(t, readingJob(risesFromZero), input); result.Verdict != reports.Pass {
		t.Errorf("on valid input: %s", result.Headline())
	}
	input.Events = append(input.Events, reading{"a", 4, 7})
	found := checkOperator(t, readingJob(risesFromZero), input).Violations
	if len(found) != 1 || found[0].Actual != "too high" || len(found[0].Timeline) != 2 {
		t.Errorf("want the error \"too high\" in 2 records, got %+v", found)
	}
}

func TestOperatorCheckNeedsInputAndALiveContext(t *testing.T) {
	job := sumInState(keyed.Forever)
	if _, err := properties.CheckOperator(t.Context(), job, properties.OperatorInput[reading]{}, 1); err == nil {
		t.Error("no input gave no error")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := properties.CheckOperator(ctx, job, readings, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled context gave %v", err)
	}
}

func TestOperatorResultCanBeReadBack(t *testing.T) {
	var saved bytes.Buffer
	if err := checkOperator(t, emitting(sumInGoMap), readings).WriteJSON(&saved); err != nil {
		t.Fatal(err)
	}
	if _, err := reports.Parse(saved.Bytes()); err != nil {
		t.Error(err)
	}
}

var operatorUnderTest = flag.String("operator-under-test", "", "what TestOperatorAsUserWould checks")

// TestOperatorAsUserWould is what runOperatorTest runs, to read its output.
func TestOperatorAsUserWould(t *testing.T) {
	blind := properties.OperatorInput[reading]{Events: []reading{{"a", 0, 0}, {"b", 1, 0}}}
	switch *operatorUnderTest {
	case "wrong":
		properties.TestOperator(t, emitting(sumInGoMap), readings)
	case "wrong-with-odd-name":
		t.Setenv("KEYSTRESS_BUDGET", "1s")
		t.Run("ann's(1+1)", func(t *testing.T) { properties.TestOperator(t, emitting(sumInGoMap), readings) })
	case "wrong-unnoticed":
		properties.TestOperator(t, emitting(sumInGoMap), blind)
	case "waived":
		properties.TestOperator(t, emitting(sumInGoMap), readings,
			properties.Waiver{Name: "survives-restore", Reason: "known"})
	case "hashed-per-process":
		job := sumInState(keyed.Forever)
		job.KeyBy.HashCode = func(key string) int32 { return int32(maphash.String(processSeed, key)) }
		properties.TestOperator(t, job, readings)
	case "key-waived":
		job := sumInState(keyed.Forever)
		job.KeyBy.Key = func(reading) string { return fmt.Sprint(rand.Int()) }
		properties.TestOperator(t, job, readings, properties.Waiver{Name: "stable-key", Reason: "known"})
	case "leak-waived":
		known := properties.Waiver{Name: "state-bounded/all_values", Reason: "known"}
		properties.TestOperator(t, emitting(keepsEveryValue), readings, known)
	case "payments":
		payments := properties.OperatorInput[payment]{Events: []payment{{User: "ann"}, {User: "bob"}}}
		properties.TestOperator(t, sumOfPayments(), payments)
	case "fixed":
		properties.TestOperator(t, sumInState(keyed.Forever), blind)
	default:
		t.Skip("it needs -operator-under-test")
	}
}

func runOperatorTest(t *testing.T, dir, operator string, wantPass bool, want string) {
	t.Helper()
	binary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	test := exec.CommandContext(t.Context(), binary, "-test.run=^TestOperatorAsUserWould$", "-test.short",
		"-operator-under-test="+operator)
	test.Dir, test.Env = dir, append(os.Environ(), "KEYSTRESS_SEED=1", "KEYSTRESS_BUDGET=")
	if printed, err := test.CombinedOutput(); (err == nil) != wantPass || !strings.Contains(string(printed), want) {
		t.Fatalf("the %s operator ended with %v, and should print %q:\n%s", operator, err, want, printed)
	}
}

func TestOperatorPrintsACommandThatRepeatsIt(t *testing.T) {
	runOperatorTest(t, t.TempDir(), "wrong-with-odd-name", false,
		`KEYSTRESS_SEED=1 KEYSTRESS_BUDGET=1s `+
			`go test -run '^TestOperatorAsUserWould$/^ann'\''s\(1\+1\)$/^survives-restore$' -short`)
}

func TestOperatorReplaysItsCorpus(t *testing.T) {
	dir := t.TempDir()
	runOperatorTest(t, dir, "wrong-unnoticed", true, "PASS")
	runOperatorTest(t, dir, "wrong", false, "will be run first")
	runOperatorTest(t, dir, "wrong-unnoticed", false, "still fails")
	runOperatorTest(t, dir, "fixed", true, "PASS")

	saved, _ := filepath.Glob(filepath.Join(dir, properties.CorpusDir, "TestOperatorAsUserWould",
		"survives-restore-*.json"))
	if len(saved) != 1 {
		t.Fatalf("want one saved case, got %v", saved)
	}
	if err := os.WriteFile(saved[0], []byte(`{"format": 2}`), 0o666); err != nil {
		t.Fatal(err)
	}
	runOperatorTest(t, dir, "fixed", false, "it has format 2")
}

func TestAnOperatorsFailureReplaysFromItsReports(t *testing.T) {
	out := t.TempDir()
	t.Setenv("KEYSTRESS_OUT", out)
	runOperatorTest(t, t.TempDir(), "wrong", false, `0: {Sensor: "`)
	dir := filepath.Join(out, "github.com/keystress/keystress/properties/TestOperatorAsUserWould")
	summary, err := os.ReadFile(filepath.Join(dir, "summary.md"))
	pattern := regexp.MustCompile(`KEYSTRESS_CASE="\$PWD"/(\S+) go test -count=1 -run '\^TestOp\w+\$' \S+/properties`)
	command := pattern.FindStringSubmatch(html.UnescapeString(string(summary)))
	if command == nil {
		t.Fatalf("no command to replay (%v) in:\n%s", err, summary)
	}
	t.Setenv("KEYSTRESS_CASE", filepath.Join(dir, command[1]))
	runOperatorTest(t, t.TempDir(), "wrong-unnoticed", false, "with a checkpoint and a restore after each record")
	runOperatorTest(t, t.TempDir(), "fixed", true, "PASS")
}

func TestOperatorTakesWaivers(t *testing.T) { runOperatorTest(t, t.TempDir(), "waived", true, "PASS") }

type payment struct {
	User  string
	At    int64
	Cents int
}

// sumInOperator is wrong, which payments of no cents do not show.
type sumInOperator struct{ sum int }

func (*sumInOperator) Open(*keyed.Subtask) error { return nil }

func (o *sumInOperator) Process(c *keyed.Context[string, int], p payment) error {
	o.sum += p.Cents
	c.Emit(o.sum)
	return nil
}

func sumOfPayments() keyed.Job[payment, string, int] {
	return keyed.Job[payment, string, int]{
		KeyBy:    keyed.ByString(func(p payment) string { return p.User }),
		Operator: func() keyed.Operator[payment, string, int] { return new(sumInOperator) },
	}
}

func TestSavedRecordsOfFormat1(t *testing.T) {
	dir := t.TempDir()
	runOperatorTest(t, dir, "payments", true, "PASS")
	corpus := filepath.Join(dir, properties.CorpusDir, "TestOperatorAsUserWould")
	if err := os.CopyFS(corpus, os.DirFS("testdata/format-1")); err != nil {
		t.Fatal(err)
	}
	for _, broken := range []string{"keys-independent", "survives-restore"} {
		runOperatorTest(t, dir, "payments", false, "Broken: "+broken)
	}
}

func sharedInstance() keyed.Job[reading, string, int] {
	job := sumInState(keyed.Forever)
	instance := job.Operator()
	job.Operator = func() keyed.Operator[reading, string, int] { return instance }
	return job
}

func keepsEveryValue(sub *keyed.Subtask) func(reading) int {
	all := keyed.NewList(sub, "all values", keyed.Int(), keyed.Forever)
	return func(reading) int {
		_ = all.Add(1) // an error of state fails the job by itself
		return 1
	}
}

var processSeed = maphash.MakeSeed()

func TestAHashThatDiffersBetweenProcesses(t *testing.T) {
	runOperatorTest(t, t.TempDir(), "hashed-per-process", false, "another hash in another process")
}

func TestOneStateCanBeWaived(t *testing.T) {
	runOperatorTest(t, t.TempDir(), "leak-waived", true, "PASS")
}

func TestWhatAnIdleKeyKeepsIsReported(t *testing.T) {
	for ttl, want := range map[keyed.TTL]float64{keyed.Forever: 1, readingTTL: 0} {
		idle := checkOperator(t, sumInState(ttl), readings).IdleState
		if len(idle) != 1 || idle[0].ItemsPerKey != want {
			t.Errorf("with %+v: got %+v, want %v items", ttl, idle, want)
		}
	}
}

func TestASpecMustFitTheOutputs(t *testing.T) {
	input := readings
	input.Spec = properties.Outputs(func([]reading) []string { return nil })
	_, err := properties.CheckOperator(t.Context(), sumInState(keyed.Forever), input, 1)
	if err == nil || !strings.Contains(err.Error(), "of type string, and the job emits int") {
		t.Errorf("got %v", err)
	}
}

func panicsAtLast(sub *keyed.Subtask) func(reading) int {
	count := keyed.NewValue(sub, "count", keyed.Int(), keyed.Forever)
	return func(reading) int {
		n, _, _ := count.Get() // an error of state fails the job by itself
		_ = count.Set(n + 1)
		return make([]int, 1000)[n]
	}
}

func setsTimerAgain(sub *keyed.Subtask) processor[int] {
	var timers *keyed.Timers
	timers = keyed.NewTimers(sub, func(_ *keyed.Context[string, int], at int64) error { return timers.Set(at) })
	return func(c *keyed.Context[string, int], _ reading) error { return timers.Set(c.Now() + 1) }
}

// Without the waiver, deterministic would wait for a stable key. With it, its runs show the random ones.
func TestAWaiverLeavesNoOtherPromiseUnchecked(t *testing.T) {
	runOperatorTest(t, t.TempDir(), "key-waived", false, "--- FAIL: TestOperatorAsUserWould/deterministic")
}
