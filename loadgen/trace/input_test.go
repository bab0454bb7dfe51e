package trace

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/keystress/keystress/loadgen"
)

// A Read that waits for more than was written deadlocks the synctest bubble.
func TestASlowPipeGivesShortReads(t *testing.T) {
	for _, c := range []struct {
		opts   Options
		writes []string
	}{
		{Options{}, []string{"b\n", "c\n\nd", "\r"}},
		{fruit, []string{"apple:5\n", "\"b\":3\n"}},
		{byName, []string{header + "1,a,b,2\n", "2,a,b,2\n"}},
		{Options{}, []string{`{"k":1}` + "\n", `{"k":2}` + "\n"}},
		{fruit, []string{gzipped("a:1\n"), gzipped("") + gzipped("b:2\n")}},
		{fruit, flushed(t, "a:1\n", "b:2\n")},
		{fruit, []string{zstded("a:1\n"), zstded("b:2\n")}},
	} {
		synctest.Test(t, func(t *testing.T) {
			pr, pw := io.Pipe()
			r := open(t, pr, c.opts)
			for _, text := range c.writes {
				go func() { _, _ = io.WriteString(pw, text) }()
				if n, err := r.Read(t.Context(), make([]event, 100)); n != 1 || err != nil {
					t.Errorf("after %q, Read = %d, %v", text, n, err)
				}
			}
		})
	}
}

// flushed returns what a gzip writer sends when it is flushed after each text.
func flushed(t *testing.T, texts ...string) (sent []string) {
	t.Helper()
	var out strings.Builder
	w := gzip.NewWriter(&out)
	for _, text := range texts {
		_, err := io.WriteString(w, text)
		if errors.Join(err, w.Flush()) != nil {
			t.Fatal("cannot compress")
		}
		sent = append(sent, out.String())
		out.Reset()
	}
	return sent
}

func TestASilentPipeYieldsToTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pr, pw := io.Pipe()
		defer pw.Close()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := open(t, pr, Options{}).Read(ctx, make([]event, 1))
		if _, blamed := errors.AsType[*RowError](err); blamed || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Read: %v", err)
		}
	})
}

func TestAFileFillsTheSliceAndKeepsItsStrings(t *testing.T) {
	var text strings.Builder
	events := make([]event, 30_000)
	for i := range events {
		fmt.Fprintf(&text, "%d,x\r\n", i)
	}
	r := open(t, strings.NewReader(text.String()), Options{Key: cols("1"), Field: cols("1", "2")})
	if n, err := r.Read(t.Context(), events); n != len(events) || err != nil {
		t.Fatalf("Read = %d, %v", n, err)
	}
	for i, e := range events {
		if e.Key != fmt.Sprint(i) || e.Field != e.Key+"@x" {
			t.Fatalf("event %d is %+v", i, e)
		}
	}
}

func TestRepeatShiftsTimes(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	opts := byName
	opts.Repeat = 3
	const want = cleanEvents + " | 31 ann /home 5 | 21 zoë /cart -3 | 42 ann /home 5 | 32 zoë /cart -3"
	for _, text := range []string{"Title\n" + clean, cleanJSON, gzipped(clean), zstded(clean)} {
		partlyRead := strings.NewReader("junk" + text)
		if _, err := partlyRead.Seek(4, io.SeekStart); err != nil {
			t.Fatal(err)
		}
		for _, input := range []io.Reader{partlyRead, pipe{strings.NewReader(text)}, osPipe(t, text)} {
			r := open(t, input, opts)
			wantEvents(t, r, want)
			if err := r.Close(); err != nil {
				t.Error(err)
			}
		}
	}
	if left, err := os.ReadDir(temp); len(left) > 0 || err != nil {
		t.Errorf("left behind: %v, %v", left, err)
	}
	wantEvents(t, open(t, strings.NewReader("a\nb"), Options{Repeat: 2}), "0 a a 1 | 1 b b 1 | 2 a a 1 | 3 b b 1")
	opts.Repeat = 1 << 30
	opts.TimeUnit = "ms"
	wantEvents(t, open(t, strings.NewReader(header), opts), "")
	wantRowError(t, open(t, strings.NewReader(header+"-5e18,a,b,1\n5e18,a,b,1\n"), opts), 3, "64 bits")
}

// osPipe has a Seek method that fails, like piped standard input.
func osPipe(t *testing.T, text string) *os.File {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	_, err = w.WriteString(text)
	if errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot fill the pipe")
	}
	return r
}

func TestTruncatedArchivesAreErrors(t *testing.T) {
	all := "0 apple apple 1 | 1 banana banana 1"
	for _, whole := range []string{gzipped("apple\nbanana\n"), zstded("apple\nbanana\n")} {
		for size := 4; size < len(whole); size++ {
			events, err := readAll(t, open(t, strings.NewReader(whole[:size]), Options{}))
			if err == nil || !strings.Contains(err.Error(), "cut short") || !strings.HasPrefix(all, show(events)) {
				t.Errorf("%q gave %q, %v", whole[:size], show(events), err)
			}
		}
	}
}

func TestALaterGzipMemberIsChecked(t *testing.T) {
	first, second := gzipped("a:1\n"), gzipped("b:2\n")
	for size := 1; size < len(second); size++ {
		_, err := readAll(t, open(t, strings.NewReader(first+second[:size]), fruit))
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("cut to %d bytes: %v", size, err)
		}
	}
	wantRowError(t, open(t, strings.NewReader(first+second[:len(second)-1]+"x"), fruit), 3, "checksum")
}

func TestAFailedReadDropsThePartialRow(t *testing.T) {
	input := io.MultiReader(strings.NewReader("a:1\nb:2"), iotest.ErrReader(io.ErrNoProgress))
	events, err := readAll(t, open(t, input, fruit))
	if show(events) != "0 a a 1" || !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("got %q, %v", show(events), err)
	}
}

// endless repeats its text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), max(1, len(p)/len(e)))), nil
}

func TestLimitsStopEndlessInput(t *testing.T) {
	after := func(start string, rest endless) *Reader {
		return open(t, io.MultiReader(strings.NewReader(start), rest), fruit)
	}
	wantRowError(t, after("", "x"), 1, "line is over the limit of 1 MiB")
	wantRowError(t, after("a:1\n", "x"), 2, "line is over the limit of 1 MiB")
	wantRowError(t, after("a:1\n\"b:2\n", "cherry:3\n"), 2, "quote is probably not closed")
	const gibibyteWindow = "\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00"
	wantRowError(t, open(t, strings.NewReader(gibibyteWindow), fruit), 1, "limit of 128 MiB")
}

func TestTheLineLimitIsExact(t *testing.T) {
	longest := "a:1:" + strings.Repeat("x", maxLineSize-4)
	wantEvents(t, open(t, strings.NewReader(longest+"\n"+longest), fruit), "0 a a 1 | 1 a a 1")
	wantRowError(t, open(t, strings.NewReader(longest+"\n"+longest+"x\n"), fruit), 2, "1 MiB")
}

func TestACRLFSplitAcrossReadsIsOneLineBreak(t *testing.T) {
	wantRowError(t, open(t, iotest.OneByteReader(strings.NewReader("a:1\r\n\r\nb:x\r\n")), fruit), 3, "not a number")
}

func TestOneReadHoldsBoundedText(t *testing.T) {
	const rows, rowSize = 400, 100 << 10
	text := "key,note\n" + strings.Repeat("k,"+strings.Repeat("x", rowSize)+"\n", rows)
	reader, err := NewReader(strings.NewReader(text), Options{Key: []string{"key"}})
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	events := make([]loadgen.Event[string], 4096)
	total := 0
	for err == nil {
		var n int
		n, err = reader.Read(t.Context(), events)
		total += n
		if n*rowSize > 16<<20 {
			t.Fatalf("one read holds %d rows of 100 KiB", n)
		}
	}
	if total != rows || !errors.Is(err, io.EOF) {
		t.Errorf("read %d of %d rows: %v", total, rows, err)
	}
}
