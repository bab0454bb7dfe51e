package trace

import (
	"strings"
	"testing"
)

func TestSeveralSeparatorsSplitTheRows(t *testing.T) {
	const asks = "" // for --separator
	for _, c := range []struct{ name, text, value, time, key string }{
		{name: "t.csv", text: "u1,Browser/5.0 (A;B;C)", key: "u1"},
		{name: "t.csv", text: `5" disk;7" disk`, key: `5" disk`},
		{name: "t.txt", text: "a,b,c\td", key: "a,b,c"},
		{name: "t.txt", text: "a,\tb", key: "a"},
		{name: "t.csv", text: "a,b;5", value: "2", key: "a,b"},
		{name: "t.csv", text: "a,5;x;y,7", value: "3", key: "a"},
		{name: "t.csv", text: "a,5 b;2024-01-02", time: "2", key: "a,5 b"},
		{name: "t.csv", text: "Lee, Ann;x", key: "Lee, Ann"},
		{name: "t.csv", text: "u1;1,5", key: "u1"},
		{name: "t.csv", text: "u1;7;a,b", key: "u1"},
		{name: "t.txt", text: "a|b,7,c", key: "a|b"},
		{name: "t.csv", text: "u1,a|b", key: "u1"},
		{name: "t.csv", text: "u1,a,b;c", key: "u1"},
		{name: "t.csv", text: "Lee, Ann;1;x\nKim, Bo;2;", key: "Lee, Ann"},

		{name: "t.csv", text: "a,b;x", key: asks},
		{name: "t.csv", text: "u1,5;6;7", key: asks},
		{name: "t.csv", text: "a,b,c;7", key: asks},
		{name: "t.csv", text: "a|b,c", key: asks},
		{name: "t.csv", text: "a;b, 7", key: asks},
		{name: "t.txt", text: "u1,a,b;c", key: asks},
		{name: "t.csv", text: "u1, a, b;c", key: asks},
		{name: "t.csv", text: "u1; a,b", key: asks},
		{name: "t.csv", text: "Lee, Ann;1;2\nKim, Bo;3;4\nPo, Li;5", key: asks},
	} {
		opts := Options{Name: c.name, Key: cols("1"), Value: c.value, Time: c.time}
		events, err := readAll(t, open(t, strings.NewReader(c.text), opts))
		asked := err != nil && strings.HasSuffix(err.Error(), "give --separator")
		if c.key == asks && !asked || c.key != asks && (err != nil || events[0].Key != c.key) {
			t.Errorf("%q in %s: got %q, %v; want the key %q", c.text, c.name, show(events), err, c.key)
		}
	}
}
