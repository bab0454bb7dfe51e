package script_test

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/keystress/keystress/internal/probe"
	"github.com/keystress/keystress/internal/script"
)

const everything = `{"name": "everything", "parallelism": 2, "cleanup": "background", "cache": "tiny", "fail": {"method": "get", "number": 9},
 "states": {"m": {"kind": "map", "ttl": 10, "update": "on-read", "visibility": "return-expired", "alias": {"hex": "ff"}, "pad": 3},
            "l": {"kind": "list"}, "t": {"kind": "timers"}},
 "steps": [{"at": -1, "key": {"hex": "00ff"}, "state": "m", "op": "fill", "field": "f", "count": 3},
           {"at": 0, "key": "", "state": "l", "op": "set", "values": [], "times": 2},
           {"at": 0, "key": "", "state": "l", "op": "get", "want": null},
           {"at": 1, "key": "a", "state": "t", "op": "set-timer", "value": 0},
           {"at": 9, "key": "a", "state": "m", "op": "entries", "each": "get", "limit": 2, "want": {"y": null, "x": 1},
            "body": [{"after": 1, "op": "sweep"}, {"state": "m", "op": "remove", "current": true}]},
           {"at": 9, "op": "rescale", "parallelism": 3}]}
`

func read(t testing.TB, text string) []*script.Case {
	t.Helper()
	cases, err := script.Read("cases.json", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := read(t, everything+everything)
	if len(want) != 2 || want[0].Size() != 8 || want[0].Steps[0].Key != "\x00\xff" ||
		want[0].Steps[4].Want != `{"x":1,"y":null}` {
		t.Fatalf("read %+v", want[0])
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everything + everything)
	for name, text := range map[string]string{
		"a byte order mark": "\ufeff" + everything + everything,
		"UTF-16":            utf16,
		"CRLF":              strings.ReplaceAll(everything+"\n\n"+everything, "\n", "\r\n"),
		"an array":          "[" + everything + "," + everything + "]",
	} {
		if !reflect.DeepEqual(read(t, text), want) {
			t.Errorf("with %s, the cases differ", name)
		}
	}
}

func TestMalformedCasesGiveTheirPlaceAndCause(t *testing.T) {
	for _, c := range []struct{ old, changed, want string }{
		{everything, "", "cases.json:1: the file holds no case"},
		{`3}]}`, `3}`, "cases.json:10: the file ends in the middle"},
		{`"times": 2}`, `"times": 2,}`, "cases.json:5: not JSON"},
		{`"key": "a"`, "\"key\": \"\xff\"", "cases.json:7: the text is not UTF-8"},
		{`"name"`, `"format": 3, "colour": 1, "name"`, "has format 3"},
		{`"want": null`, `"wants": null`, `cases.json:6: case "everything", step 3: unknown member "wants"`},
		{`"want": null`, `"want": 5`, `step 3: "want" must be an array`},
		{`"times": 2`, `"want": 1`, `step 2: op "set" gives no answer`},
		{`"at": 1,`, `"at": -1,`, `step 4: "at" goes back from 0 to -1`},
		{`"at": 1,`, `"at": 1.5,`, `step 4: "at" must be a whole number`},
		{`"at": 1,`, ``, `step 4: op "set-timer" needs "at"`},
		{`"values": []`, `"value": 1`, `step 2: op "set" takes no "value"`},
		{`"state": "t"`, `"state": "u"`, `step 4: state "u" is not declared`},
		{`"op": "get"`, `"op": "put"`, `on a list state, op "put" is not one of`},
		{`"op": "sweep"`, `"op": "restore"`,
			`cases.json:8: case "everything", step 5: body step 1: op "restore" cannot be`},
		{`"count": 3`, `"count": 99999999`, "count must be 0 to 10000000"},
		{`"count": 3`, `"count": 9999, "times": 9999`, "the sum of all counts and times"},
		{`"ttl": 10`, `"ttl": 0`, `state "m": "ttl" must be 1 or more`},
		{`"on-read"`, `"OnRead"`, `update "OnRead" is not one of`},
		{`"want": null`, `"want": [5], "want": null`, `:6: case "everything", step 3: member "want" is given twice`},
		{`"want": null`, `"want": [5], "Want": null`, `step 3: member "want" is given twice, once as "Want"`},
		{`"x": 1`, `"x": 1, "x": 2`, `step 5: member "x" is given twice in "want"`},
		{`"after": 1`, `"after": 1, "AFTER": 2`,
			`cases.json:9: case "everything", step 5: member "after" is given twice`},
		{`"l": {`, `"m": {`, `cases.json:3: member "m" is given twice in "states"`},
		{`"pad": 3`, `"pad": 3, "TTL": 5`, `cases.json:2: member "ttl" is given twice, once as "TTL", in "states/m"`},
		{`"steps"`, `"Steps": [], "steps"`, `cases.json:4: member "Steps" is given twice`},
		{`"steps"`, `"steps": [{"at": 0, "at": 1}], "steps"`, `cases.json:4: member "at" is given twice in "steps/0"`},
		{`"hex": "00ff"`, `"hex": "00ff", "HEX": "01"`, `step 1: a key, field or alias has "hex" twice`},
		{`"00ff"`, `"0"`, "step 1: encoding/hex"},
	} {
		_, err := script.Read("cases.json", strings.NewReader(strings.Replace(everything, c.old, c.changed, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s, got %v; want %s", c.changed, err, c.want)
		}
	}
}

const series = `{"format": 2, "key_groups": 300, "parallelism": 200, "batch": 9, "cache": 5000,
 "states": {"m": {"kind": "map", "size": 16}, "t": {"kind": "timers"}},
 "steps": [{"at": 0, "key": "k", "keys": {"count": 2, "from": 7, "stride": -5, "spread": true},
            "state": "m", "op": "fill", "field": "f", "count": 2, "from": 3, "stride": 10, "value": 1},
           {"at": 10, "key": "k", "keys": {"count": 2, "spread": true}, "state": "t", "op": "set-timer", "value": 50},
           {"at": 20, "key": "a", "state": "m", "op": "remove", "field": "", "count": 2, "from": 1, "scatter": true},
           {"at": 20, "key": "a", "op": "lag"}]}`

func TestStepsWithSeries(t *testing.T) {
	c := read(t, series)[0]
	var got []string
	for record := range c.Records(0, 3) {
		err := record.Execute(c, func(call script.Call) (script.Answer, error) {
			line := fmt.Sprintf("%d %s %s %+q %v", c.At(record), c.Key(record), call.Op, call.Field, call.Values)
			got = append(got, line)
			return script.Answer{}, nil
		}, nil)
		if err != nil || c.RecordAt(c.Position(record.Step)+int64(record.N)) != record {
			t.Fatal(record, err)
		}
	}
	want := []string{
		`0 k0000007 put "f0000003" [1]`, `0 k0000007 put "f0000013" [2]`,
		`5 k0000002 put "f0000003" [2]`, `5 k0000002 put "f0000013" [3]`,
		`10 k0000000 set-timer "" [50]`, `15 k0000001 set-timer "" [55]`,
		`20 a remove "V\x92\x16\x1d\x10\v\x05\xe5" []`, `20 a remove "\xdb\xd28\x97:+\x14\x8a" []`,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestMalformedSizes(t *testing.T) {
	for _, c := range []struct{ old, changed, want string }{
		{`"key_groups": 300`, `"key_groups": 199`, "with 199 key groups, parallelism must be 0 to 199"},
		{`"key_groups": 300`, `"key_groups": 40000`, "key_groups must be 0 to 32768"},
		{`"batch": 9`, `"batch": -1`, "batch must be"},
		{`5000`, `"huge"`, `"cache" must be "tiny", "off" or a number`},
		{`5000`, `-1`, `"cache" must be`},
		{`"size": 16`, `"size": 7`, "size must be 8 to 16777216"},
		{`"size": 16`, `"size": 16777216, "pad": 1`, "pad must be 0 to 0"},
		{`"count": 2, "from": 7`, `"from": 7`, "step 1: the count of keys must be 1 to"},
		{`"count": 2, "from": 7`, `"count": 3, "from": 7`, "step 1: the last number"},
		{`"count": 2, "spread"`, `"count": 2, "count": 2, "spread"`, `step 2: member "count" is given twice`},
		{`"count": 2, "from": 3, "stride": 10`, `"count": 9000000`, "the sum of all counts and times"},
		{`"count": 2, "from": 1`, `"from": 1`, `step 3: op "remove" takes no "from"`},
		{`"op": "remove"`, `"op": "get", "want": 1`, `step 3: op "get" takes no "want"`},
		{`"op": "lag"`, `"op": "restore", "keys": {"count": 2}`, `step 4: op "restore" takes no "keys"`},
	} {
		_, err := script.Read("cases.json", strings.NewReader(strings.Replace(series, c.old, c.changed, 1)))
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("with %s, got %v; want %s", c.changed, err, c.want)
		}
	}
}

func TestNamesThatUsersChooseMayDifferOnlyInCase(t *testing.T) {
	c := read(t, `{"states": {"m": {"kind": "map"}, "M": {"kind": "map"}},
		"steps": [{"at": 0, "key": "a", "state": "M", "op": "entries", "want": {"x": 1, "X": 2}}]}`)[0]
	if len(c.States) != 2 || c.Steps[0].Want != `{"X":2,"x":1}` {
		t.Errorf("read %+v", c)
	}
}

func TestLimitsOnWhatACaseExpandsTo(t *testing.T) {
	const states = `{"states": {"m": {"kind": "map", "pad": 1048576}, "l": {"kind": "list", "pad": 1048576},
		"v": {"kind": "value", "pad": 1048576}, "small": {"kind": "map"}, "short": {"kind": "list"}}, "steps": [`
	step := func(members string) string { return `{"at": 0, "key": "a", ` + members + `}` }
	loop := func(body string) string {
		return step(`"state": "small", "op": "fill", "count": 2000`) + "," +
			step(`"state": "small", "op": "entries", "body": [{`+body+`}]`)
	}
	fill := step(`"state": "m", "op": "fill", "count": 600`)
	const held, written, legal = "past the limit of 1 GiB", "past the limit of 16 GiB", "<nil>"
	for _, c := range []struct{ steps, want string }{
		{step(`"state": "m", "op": "fill", "count": 100000`), held},
		{step(`"state": "l", "op": "add", "value": 1, "times": 2000`), held},
		{step(`"state": "l", "op": "fill", "count": 50, "times": 50`), held},
		{step(`"state": "short", "op": "add-all", "values": [0, 0, 0, 0, 0, 0, 0, 0], "times": 9000000`), held},
		{step(`"state": "small", "op": "fill", "count": 100000, "field": "` + strings.Repeat("f", 16000) + `"`), held},
		{fill + "," + strings.Replace(fill, `"a"`, `"b"`, 1), held},
		{loop(`"state": "l", "op": "add", "value": 1`), held},
		{loop(`"state": "m", "op": "put", "current": true, "value": 1`), held},
		{step(`"state": "v", "op": "set", "value": 1, "times": 100000`), written},
		{step(`"keys": {"count": 2000}, "state": "v", "op": "set", "value": 1`), held},
		{step(`"keys": {"count": 9}, "state": "small", "op": "fill", "count": 200`) + "," +
			step(`"keys": {"count": 8}, "state": "small", "op": "entries",
				"body": [{"state": "l", "op": "add", "value": 1}]`), held},

		{fill + "," + fill, legal},
		{step(`"state": "small", "op": "fill", "count": 10000000`), legal},
		{step(`"state": "v", "op": "set", "value": 1, "times": 10000`), legal},
		{loop(`"state": "l", "op": "add", "value": 1, "after": 7`), legal},
		{loop(`"state": "m", "op": "put", "field": "x", "value": 1`), legal},
	} {
		_, err := script.Read("cases.json", strings.NewReader(states+c.steps+"]}"))
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("with %.200s, got %v; want %s", c.steps, err, c.want)
		}
	}
}

func TestCheckSizeHasTheLimitsOfAFile(t *testing.T) {
	const large, small, list = 0, 1, 2
	states := []script.State{
		large: {Kind: probe.MapKind, Pad: 1 << 20},
		small: {Kind: probe.MapKind},
		list:  {Kind: probe.ListKind, Pad: 1 << 20},
	}
	fill := func(key string, state, count int) script.Step {
		return script.Step{Key: key, Op: script.Fill, State: state, Count: count}
	}
	loop := script.Step{Key: "a", Op: script.Entries, State: small, Body: []script.Step{{Op: script.Add, State: list}}}
	for name, test := range map[string]struct {
		steps []script.Step
		fits  bool
	}{
		"two keys":               {[]script.Step{fill("a", large, 600), fill("b", large, 600)}, false},
		"one key twice":          {[]script.Step{fill("a", large, 600), fill("a", large, 600)}, true},
		"a loop over a full map": {[]script.Step{fill("a", small, 2000), loop}, false},
		"another key's map":      {[]script.Step{fill("b", small, 2000), loop}, true},
	} {
		c := script.Case{States: states, Steps: test.steps}
		if err := c.CheckSize(); (err == nil) != test.fits {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// Whatever is read can be written, and then reads the same.
func FuzzRead(f *testing.F) {
	f.Add(everything)
	f.Add(series)
	f.Add(`{"states":{"s":{"kind":"aggregating"}},"steps":[{"at":0,"key":"a","state":"s","op":"get","want":1}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		cases, err := script.Read("cases.json", strings.NewReader(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "cases.json:") {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		for _, c := range cases {
			var written bytes.Buffer
			if err := script.Write(&written, c); err != nil {
				t.Fatal(err)
			}
			if again := read(t, written.String()); !reflect.DeepEqual(again[0], c) {
				t.Fatalf("%+v\nwas written as\n%s\nand read as\n%+v", c, &written, again[0])
			}
		}
	})
}
