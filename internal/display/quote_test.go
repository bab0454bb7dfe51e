package display_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keystress/keystress/internal/display"
)

func TestDifferentKeysLookDifferent(t *testing.T) {
	long := strings.Repeat("x", 500)
	keys := []string{
		"", " ", "a", "a ", " a", "a b", "a  b", "a\u00a0b", "a\u200bb", "a\ufe0f", `"a"`, "é", "e\u0301",
		"\x1b", `\x1b`, "\xff", "\ufffd",
		long, long + "x", "1" + long, long + "1", long + "1" + long, long + "2" + long,
	}
	for name, show := range map[string]func(string) string{"Quote": display.Quote[string], "Bare": display.Bare} {
		seen := map[string]string{}
		for _, key := range keys {
			shown := show(key)
			if other, ok := seen[shown]; ok {
				t.Errorf("%s shows both %q and %q as %s", name, other, key, shown)
			}
			seen[shown] = key
			if len(shown) > 100 || len(key) > 100 && !strings.Contains(shown, "…") {
				t.Errorf("%s shows %d bytes as %s", name, len(key), shown)
			}
			if strings.ContainsAny(shown, "\u00a0\u200b\ufe0f\u0301\x1b") || strings.TrimSpace(shown) != shown {
				t.Errorf("%s leaves something invisible in %q", name, shown)
			}
		}
	}
}

func TestContrastShowsTheDifference(t *testing.T) {
	long := strings.Repeat("é", 500)
	a, b := display.Contrast(long+"one"+long, long+"two"+long, 200)
	if !strings.Contains(a, "éone") || !strings.Contains(b, "étwo") || !strings.HasPrefix(a, "…é") {
		t.Errorf("got %s and %s", a, b)
	}
}

func ExampleQuote() {
	fmt.Println(display.Quote("tenant-7/" + strings.Repeat("0", 100) + "/cart"))
	// Output: "tenant-7/00000000000000000"…"000000000000000000000/cart" (114 bytes, #a2687e8d)
}

func ExampleValue() {
	type payment struct {
		User  string
		tags  []string
		after time.Duration
		Next  *payment
		Extra map[string]any
	}
	p := &payment{User: "ann", tags: []string{"a b", "c"}, after: time.Second}
	p.Extra = map[string]any{"y": nil, "x": 1.5}
	p.Next = p
	fmt.Println(display.Value(p))
	// Output: {User: "ann", tags: ["a b", "c"], after: 1s, Next: (cycle), Extra: {"x": 1.5, "y": nil}}
}
