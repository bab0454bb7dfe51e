package trace

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

var (
	byName   = Options{Key: cols("user"), Field: cols("route"), Value: "clicks", Time: "time"}
	byNumber = Options{Key: cols("2"), Field: cols("3"), Value: "4", Time: "1"}
	fruit    = Options{Separator: ":", Key: cols("1"), Value: "2"}
)

const (
	header      = "time,user,route,clicks\n"
	body        = "20,ann,/home,5\n10,zoë,/cart,-3\n"
	clean       = header + body
	cleanEvents = "20 ann /home 5 | 10 zoë /cart -3"
	cleanJSON   = `{"time":20,"user":"ann","route":"/home","clicks":5}` + "\n\n" +
		`{"clicks":"-3","x":{"user":1},"route":"\/cart","user":"zo\u00eb","time":1e1}`
	jsonArray = ` [
 {"time": 20, "user": "ann", "route": "/home", "clicks": 5.000},
 {"time": 10, "user": "zoë",
  "route": "/cart", "clicks": -3}
]`
	psqlOutput = ` time | user | route | clicks
------+------+-------+--------
   20 | ann  | /home |      5
   10 | zoë  | /cart |     -3
(2 rows)
`
	kafkaLines = "k1\t" + `{"time":20,"user":"ann","route":"/home","clicks":5}` + "\n" +
		"k2\t" + `{"time":10,"user":"zoë","route":"/cart","clicks":-3}` + "\n"
	accessLogLines = `10.0.0.1 - - [02/Jan/2024:15:04:05 +0000] "GET /a,b HTTP/1.1" 200 7 "-" "B/5 (X; \"Y\")"
::1 - bob [02/Jan/2024:15:04:06 +0000] "GET / HTTP/1.1" 304 - "-" "B/5 (X; Y)"
`
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":              clean,
		"no last line break": strings.TrimSpace(clean),
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":                "\ufeff" + clean,
		"UTF-16":             utf16,
		"gzip":               gzipped(clean),
		"two gzip members":   gzipped(header) + gzipped(body),
		"zstd of UTF-16":     zstded(utf16),
		"tabs":               strings.ReplaceAll(clean, ",", "\t"),
		"bars":               strings.ReplaceAll(clean, ",", "|"),
		"padding":            strings.ReplaceAll(clean, ",", " , "),
		"decimal commas":     "time;user;route;clicks\n20,0;ann;/home;5,0\n10,0;zoë;/cart;-3,0\n",
		"header in capitals": strings.ToUpper(header) + body,
		"quotes": `"time","user", "route","clicks"` + "\n" +
			`"20","ann","/home","5"` + "\n10,\"zoë\",/cart,-3\n",
		"empty rows":            "\n,,,\n" + header + " \n" + `"","",""` + "\n" + body + ",,,\n\n",
		"trailing separators":   strings.ReplaceAll(clean, "\n", ",,\n"),
		"titles":                "Clicks by user,,,\n# saved: today\n\n" + clean,
		"separator hint":        "sep=~\n" + strings.ReplaceAll(clean, ",", "~"),
		"header again":          strings.Replace(clean, "10,", header+"10,", 1),
		"JSON Lines":            cleanJSON,
		"JSON array":            jsonArray,
		"JSON array on a line":  strings.ReplaceAll(jsonArray, "\n", ""),
		"indented JSON objects": strings.ReplaceAll(cleanJSON, `{"`, "{\r\n  \""),
		"psql":                  psqlOutput,
		"padded gzip":           gzipped(header) + "\x00" + gzipped(body) + strings.Repeat("\x00", 5000),
		"skippable zstd frame":  "\x5e\x2a\x4d\x18\x02\x00\x00\x00hi" + zstded(clean),
		"Parquet":               parquetOf(t, clicks),
		"gzip of Parquet":       gzipped(parquetOf(t, clicks)),
	} {
		t.Run(name, func(t *testing.T) {
			for _, opts := range []Options{byName, byNumber} {
				wantEvents(t, open(t, strings.NewReader(text), opts), cleanEvents)
				wantEvents(t, open(t, iotest.OneByteReader(strings.NewReader(text)), opts), cleanEvents)
				wantEvents(t, open(t, iotest.DataErrReader(strings.NewReader(text)), opts), cleanEvents)
			}
		})
	}
}

func TestLayouts(t *testing.T) {
	first := Options{Key: cols("1")}
	for _, c := range []struct {
		text           string
		opts           Options
		events, layout string
	}{
		{"", Options{}, "", ""},
		{header, byName, "", "CSV, header on line 1"},
		{body, byNumber, cleanEvents, "CSV, no header"},
		{
			"fruit:n\nfig:3\n", Options{Separator: ":", Key: cols("1"), Value: "2", Header: HeaderYes},
			"0 fig fig 3", `separated by ":", header on line 1`,
		},
		{
			"at:fruit:n\n7:fig:3\n", Options{Separator: ":", Key: cols("2"), Value: "3", Time: "1"},
			"7 fig fig 3", `separated by ":", header on line 1`,
		},
		{
			"fruit;n\nfig;3\n", Options{Separator: ";", Key: cols("1"), Value: "2"},
			"0 fig fig 3", `separated by ";", header on line 1`,
		},
		{gzipped("Title\n\n" + clean), byNumber, cleanEvents, "gzip, CSV, header on line 3, 1 title line skipped"},
		{"Clicks, by, user, and, route\n" + clean, byName, cleanEvents, "CSV, header on line 2, 1 title line skipped"},
		{"apple:5\nbanana:3\n", fruit, "0 apple apple 5 | 1 banana banana 3", `separated by ":", no header`},
		{"a→1\n", Options{Separator: "→", Key: cols("2")}, "0 1 1 1", `separated by "→", no header`},
		{"a,b\t\tc\n", Options{Separator: `\t`, Key: cols("1"), Field: cols("3")}, "0 a,b c 1", "TSV, no header"},
		{"b\nb\n\nc\n", Options{}, "0 b b 1 | 1 b b 1 | 2 c c 1", "one key a line, no header"},
		{"{u}:1\n\"x\na,b\n", Options{}, `0 {u}:1 {u}:1 1 | 1 "x "x 1 | 2 a,b a,b 1`, "one key a line, no header"},
		{"a,b\n", Options{Separator: "none"}, "0 a,b a,b 1", "one key a line, no header"},
		{"\"a\"\n", Options{Name: "keys.CSV.gz"}, "0 a a 1", "CSV, no header"},
		{"id\n7\n", Options{}, "0 id id 1 | 1 7 7 1", "one key a line, no header"},
		{"id\n7\n", Options{Header: HeaderYes}, "0 7 7 1", "one key a line, header on line 1"},
		{"id\nid\n", Options{Key: cols("ID")}, "0 id id 1", "CSV, header on line 1"},
		{"user,n\nann,3\n", first, "0 ann ann 1", "CSV, header on line 1"},
		{"user,day\nann,\"Jan 2, 2024\"\n", first, "0 ann ann 1", "CSV, header on line 1"},
		{"user,n\nann,3\n", Options{Key: cols("1"), Header: HeaderNo}, "0 user user 1 | 1 ann ann 1", "CSV, no header"},
		{"abc,x\n123,y\n", first, "0 abc abc 1 | 1 123 123 1", "CSV, no header"},
		{"K,k\na,b\n", Options{Key: cols("k")}, "0 b b 1", "CSV, header on line 1"},
		{"5\" disk,1\n", first, `0 5" disk 5" disk 1`, "CSV, no header"},
		{
			"\"a,\n\"\"b\"\"\",7\nc,8\n", Options{Key: cols("2"), Field: cols("1")},
			"0 7 a,\n\"b\" 1 | 1 8 c 1", "CSV, no header",
		},
		{`{"a\"":"\\","b":true}`, Options{Key: cols(`a"`), Field: cols("b")}, `0 \ true 1`, "JSON Lines"},
		{`{"id":9007199254740993}`, Options{}, "0 9007199254740993 9007199254740993 1", "JSON Lines"},

		// Several separators split every row alike.
		{
			"Anna\t1,234,567\n", Options{Name: "k.tsv", Key: cols("1"), Value: "2"},
			"0 Anna Anna 1234567", "TSV, no header",
		},
		{
			"a,b\nc,d\te\nf,g\n", Options{Name: "k.tsv", Key: cols("1"), SkipBadRows: true},
			"0 a,b a,b 1 | 1 f,g f,g 1", "TSV, no header",
		},
		{"B (a; b)\n", Options{}, "0 B (a; b) B (a; b) 1", "one key a line, no header"},
		{"New York\nSan Jose\n", first, "0 New York New York 1 | 1 San Jose San Jose 1", "one key a line, no header"},
		{"a,1,x\nb,2\nc,3\n", first, "0 a a 1 | 1 b b 1 | 2 c c 1", "CSV, no header"},

		// SQL clients.
		{" id\n----\n  7\n(1 row)\n", Options{}, "0 7 7 1", "one key a line, header on line 1"},
		{" a | b\n---+---\n x | y\n(1 row) \n", first, "0 x x 1", `separated by "|", header on line 1`},
		{
			"+----+\n| id |\n+----+\n|  7 |\n+----+\n1 row in set (0.00 sec)\n", Options{Key: cols("id")},
			"0 7 7 1", `separated by "|", header on line 2`,
		},
		{
			"| id | n |\n|---|--:|\n| 7 | 1 |\n", Options{Key: cols("id")},
			"0 7 7 1", `separated by "|", header on line 1`,
		},
		{"a\n--\n", Options{}, "0 a a 1 | 1 -- -- 1", "one key a line, no header"},

		{
			accessLogLines, Options{Key: cols("1"), Field: cols("status"), Value: "bytes", Time: "time"},
			"1704207845000 10.0.0.1 200 7 | 1704207846000 ::1 304 0", "access log",
		},
		{`a;b,"c"`, Options{Key: cols("2")}, "0 c c 1", "CSV, no header"},
		{"a b c\nd e f g\n", first, "0 a b c a b c 1 | 1 d e f g d e f g 1", "one key a line, no header"},
		{"7,a\n", Options{Time: "1"}, "7 a a 1", "CSV, no header"},
		{kafkaLines, Options{Key: cols("value.user")}, "0 ann ann 1 | 1 zoë zoë 1", "keys with JSON values"},
		{kafkaLines, byName, cleanEvents, "keys with JSON values"},
		{"k0\tnull\n" + kafkaLines, first, "0 k0 k0 1 | 1 k1 k1 1 | 2 k2 k2 1", "keys with JSON values"},
		{
			"CreateTime:7\t" + `{"id":1}` + "\t" + `{"value":2,"a":{"b":"c"}}`,
			Options{Key: cols("key.id"), Field: cols("a.b"), Value: "value", Time: "timestamp"},
			"7 1 c 2", "keys with JSON values",
		},
		{
			`{"a.b":"flat","a":{"b":"x","C":[{"d":4},{"d":5}]}}`, Options{Key: cols("a.b"), Value: "a.C.1.d"},
			"0 flat flat 5", "JSON Lines",
		},
		{`{"k":1.000}`, Options{Key: cols("k"), Value: "k"}, "0 1.000 1.000 1", "JSON Lines"},
		{`[{"k":"a"}][]`, Options{}, "0 a a 1", "JSON"},
		{`["a\tb", 7]`, Options{Name: "keys.json"}, "0 a\tb a\tb 1 | 1 7 7 1", "JSON"},
		{"10:00:00,123 a\n", Options{Name: "t.csv", Key: cols("2")}, "0 123 a 123 a 1", "CSV, no header"},
	} {
		t.Run(c.layout, func(t *testing.T) {
			r := open(t, strings.NewReader(c.text), c.opts)
			wantEvents(t, r, c.events)
			if got := r.Layout(); got != c.layout {
				t.Errorf("layout of %q is %q", c.text, got)
			}
		})
	}
}

func TestBadInputNamesLineAndCause(t *testing.T) {
	long := strings.Repeat("k", 16<<10+1)
	for _, c := range []struct {
		text  string
		opts  Options
		line  int
		cause string
	}{
		{"a:1\r\n\r\nb:5.5.5\r\n", fruit, 3, `input:3: value "5.5.5" is not a number`},
		{"\"a\nb\":1\nc:\x1b\n", fruit, 3, `value "\x1b" is not a number`},
		{"a:1\nb\n", fruit, 2, "no column 2"},
		{"a:1\n:2\n", fruit, 2, "the key is empty"},
		{"a:1\nb:1:234\n", fruit, 2, "has 3 columns, but line 1 has 2"},
		{"a:1\n\"b:2\nc:3\n", fruit, 2, "close each quote"},
		{"a:1\n" + long + ":2\n", fruit, 2, "limit of 16 KiB"},
		{"1,a," + long + ",2\n", byNumber, 1, "field"},
		{"a:1\n", Options{Key: cols("1"), Value: "2"}, 1, "--separator"},
		{
			"Title\nwhen,who\n1,a\n", Options{Name: "t.csv", Key: cols("user")},
			2, `t.csv:2: --key: no column is named "user": the columns are 1 "when", 2 "who"`,
		},
		{"k,k\n1,2\n", Options{Key: cols("k")}, 1, "several columns"},
		{clean, Options{Key: cols("user"), Header: HeaderNo}, 1, "--header no"},
		{"PK\x03\x04\x00\x00", Options{}, 1, "neither text nor Parquet"},

		// A bad first row is no header, and no title.
		{"a:5x\nb:3\n", fruit, 1, "not a number"},
		{"a:\nb:3\nc:4\n", fruit, 1, "not a number"},
		{"a:NaN\nb:3\n", fruit, 1, "not a number"},
		{"a:x\nb:3\na:4\n", fruit, 1, "not a number"},
		{"20,ann,/home,many\n" + body, byNumber, 1, "not a number"},
		{"a:x\n", fruit, 1, "--header yes"},
		{"apple:five\nbanana:3\n", fruit, 1, `"apple:five" could be a header or a row: give --header yes or no`},
		{"apple:five\nbanana:3\n", Options{Separator: ":", Key: cols("1")}, 1, "could be a header or a row"},
		{"a\nb:3\n", fruit, 1, "only above a header"},

		{cleanJSON + "\n{\"user\":\"a\",}", byName, 4, "valid JSON"},
		{cleanJSON + "\n{}", byName, 4, `no member "user"`},
		{`{"user":null}`, Options{}, 1, "a string or a number"},
		{`{"user":[1]}`, Options{}, 1, "a string or a number"},
		{`{"user":{}}`, Options{}, 1, "a string or a number"},

		{"id,n,note\na,1,x\nb,2", Options{Key: cols("id")}, 3, `no column 3, as line 1 has: "b,2" may be cut short`},
		{"a,1\nb,2\nc", Options{Key: cols("1")}, 3, "may be cut short; --skip-bad-rows"},
		{"a;b,c\n", Options{Key: cols("1")}, 1, `by ";" or by ",": give --separator`},
		{"a,b\n", Options{Name: "t.tsv", Key: cols("1")}, 1, "no tab: give --separator"},
		{"Jan 2 host sshd: x\nJan 2 host cron (a; b)\n", Options{Key: cols("1")}, 1, "give --separator ' '"},
		{"2024-01-02 10:00:00,123 INFO ann\n", Options{Key: cols("1")}, 1, "a line of a log: give --separator"},
		{"::1 GET /a 200 Browser, like B\n", Options{Name: "t.log", Key: cols("1")}, 1, "a line of a log"},
		{"ann get home\nbob put cart\n", Options{Key: cols("1")}, 1, "give --separator ' '"},
		{`www ::1 - "B (a, b)"`, Options{Key: cols("2")}, 1, "give --separator ' '"},
		{"\"a,b\",c\n1,2\n", Options{Key: cols("a", "b")}, 1, `a comma in a name as \,`},
		{accessLogLines + `::1 - - [02/Jan/2024:15:04:07 +0000] "GET`, Options{Key: cols("1")}, 3, "not closed"},
		{kafkaLines + "null\t{}\n", Options{Key: cols("1")}, 3, "column 1 is null"},
		{kafkaLines + "k\tnull\n", byName, 3, `"null" is not one whole`},
		{`{"after":{"id":1}}`, Options{Key: cols("after.di")}, 1, `the columns are 1 "after", 2 "after.id"`},
		{`{"after":null}`, Options{Key: cols("after.id")}, 1, `no member "after.id"`},
	} {
		t.Run(c.cause, func(t *testing.T) {
			wantRowError(t, open(t, strings.NewReader(c.text), c.opts), c.line, c.cause)
		})
	}
}

func TestSeveralColumnsNeedAKey(t *testing.T) {
	for _, text := range []string{clean, "Title\n" + clean, cleanJSON} {
		_, err := readAll(t, open(t, strings.NewReader(text), Options{}))
		if !errors.Is(err, errNoKey) || !strings.Contains(err.Error(), `--key, from the columns 1 "time", 2 "user"`) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestBadOptionsNameTheFlag(t *testing.T) {
	for want, opts := range map[string]Options{
		"--separator":         {Separator: "::"},
		"a quote":             {Separator: `"`},
		"--header":            {Header: "maybe"},
		"--repeat":            {Repeat: -1},
		"--time-unit":         {TimeUnit: "h"},
		"--time-format":       {TimeFormat: "%Y-%m-%d"},
		"--sort":              {Sort: true},
		"--decimals must":     {Value: "1", Decimals: new(19)},
		"--decimal-mark must": {Value: "1", DecimalMark: ";"},
		"number from 1":       {Key: cols("0")},
	} {
		_, err := NewReader(iotest.ErrReader(io.ErrClosedPipe), opts)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", opts, err, want)
		}
	}
}

func TestKeysOfSeveralColumnsDoNotCollide(t *testing.T) {
	parts := []string{"", "a", "@", `\`, `\@`, `@\`, `a\`, "@@"}
	var text strings.Builder
	var displayed []string
	for _, a := range parts {
		for _, b := range parts {
			text.WriteString(a + "," + b + ",x@y\n")
			displayed = append(displayed, a+"@"+b)
		}
	}
	events, err := readAll(t, open(t, strings.NewReader(text.String()), Options{Key: cols("1", "2"), Field: cols("3")}))
	if err != nil || len(events) != len(displayed) {
		t.Fatalf("%d events, %v", len(events), err)
	}
	seen := map[string]bool{}
	for i, e := range events {
		if seen[e.Key] || Display(e.Key) != displayed[i] || e.Field != "x@y" {
			t.Errorf("%q gave %+v", displayed[i], e)
		}
		seen[e.Key] = true
	}
}

func TestKeysThatDifferStayApart(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		keys []string
	}{
		"line breaks": {
			"k\r\n\"a\rb\"\r\n\"a\nb\"\r\n\"a\r\nb\"\r\n\"a\r\"\r\n\"a\n\"",
			[]string{"a\rb", "a\nb", "a\r\nb", "a\r", "a\n"},
		},
		"surrogates in JSON": {
			`{"k":"\ud800"}` + "\n" + `{"k":"\ud801\u0041"}` + "\n" +
				`{"k":"\ufffd\udc00"}` + "\n" + `{"k":"\ud83d\ude00"}`,
			[]string{"\xed\xa0\x80", "\xed\xa0\x81A", "\ufffd\xed\xb0\x80", "😀"},
		},
		"surrogates in UTF-16": {
			"\xfe\xff\x00k\x00\n\xd8\x00\x00\n\xd8\x3d\xde\x00\x00\n\xd8\x01",
			[]string{"\xed\xa0\x80", "😀", "\xed\xa0\x81"},
		},
	} {
		for _, input := range []io.Reader{strings.NewReader(c.text), iotest.OneByteReader(strings.NewReader(c.text))} {
			events, err := readAll(t, open(t, input, Options{Key: cols("k")}))
			if err != nil || !slices.EqualFunc(events, c.keys, func(e event, key string) bool { return e.Key == key }) {
				t.Errorf("%s: got %q, %v", name, show(events), err)
			}
		}
	}
}

func TestBadRowsAreSkippedAndCounted(t *testing.T) {
	table := Options{Key: cols("1"), Value: "2", SkipBadRows: true, Repeat: 2}
	nested := Options{Key: cols("after.id"), Value: "n", SkipBadRows: true, Repeat: 2}
	for _, c := range []struct {
		text    string
		opts    Options
		skipped int64
	}{
		{"k,n\na,1\n,2\nx,y\nx,1,1\nx\nb,2\n", table, 4},
		{"x\na,1\nb,2\n", table, 1},
		{"k,n\n\"x,0\na,1\r\nb,2\n", table, 1},
		{"k,n\n\"x,0\na,1\n\"y,0\nb,2\n", table, 2},
		{`":1}` + "\n" + `{"after":{"id":"a"},"n":1}` + "\n" + `{"after":{"id":"b"},"n":2}` + "\n{", nested, 2},
		{
			strings.Repeat(`{"n":0}`+"\n", 40) + `{"after":{"id":"a"},"n":1}` + "\n" + `{"after":{"id":"b"},"n":2}`,
			nested, 40,
		},
	} {
		r := open(t, strings.NewReader(c.text), c.opts)
		wantEvents(t, r, "0 a a 1 | 1 b b 2 | 2 a a 1 | 3 b b 2")
		if s := r.Summary(); s.Skipped != c.skipped || s.FirstSkipped == nil {
			t.Errorf("%q: %+v", c.text, s)
		}
	}
	wantRowError(t, open(t, strings.NewReader("a,-\nb,-\n"), table), 1, "every row is bad")
	// Skipping these would leave a misread trace.
	wantRowError(t, open(t, strings.NewReader("a,1\nb,1.234\n"), table), 2, "--decimal-mark")
	dated := Options{Key: cols("1"), Time: "2", TimeFormat: "mdy", SkipBadRows: true}
	wantRowError(t, open(t, strings.NewReader("a,01/02/2024\nb,13/02/2024\n"), dated), 2, "other order")
}

func TestSkippingOpenQuotesTakesLinearWork(t *testing.T) {
	const rows = 2000
	for _, row := range []string{`"b,2`, `x",y,"b`} {
		text := "k,n\na,1\n" + strings.Repeat(row+"\n", rows)
		r := open(t, strings.NewReader(text), Options{Key: cols("k"), SkipBadRows: true})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		wantEvents(t, r, "0 a a 1")
		runtime.ReadMemStats(&after)
		if perRow := (after.TotalAlloc - before.TotalAlloc) / rows; perRow > 2000 || r.Summary().Skipped != rows {
			t.Errorf("%s: %d bytes allocated for each row, and %d skipped", row, perRow, r.Summary().Skipped)
		}
	}
}

func TestAJSONArrayHasRowsForLines(t *testing.T) {
	const rows = 3000
	row := `{"k":"` + strings.Repeat("x", 1000) + `"},`
	events, err := readAll(t, open(t, strings.NewReader("["+strings.Repeat(row, rows)+`{"k":1}]`), Options{}))
	if len(events) != rows+1 || err != nil {
		t.Errorf("%d events, %v", len(events), err)
	}
	for rest, want := range map[string]string{
		`{"k":null}]`:                         `input: row 2: member "k" must be`,
		`{"k" 1}]`:                            "input: row 2: the JSON is not valid at byte 14",
		`{"k":`:                               "input: row 2: the JSON is cut short",
		`{"k":"` + strings.Repeat("x", 3<<20): "input: row 2: the object is over the limit of 1 MiB",
	} {
		events, err := readAll(t, open(t, strings.NewReader(`[{"k":1},`+rest), Options{}))
		if len(events) != 1 || err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%d events, %.200v; want %q", len(events), err, want)
		}
	}
}
