package display

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxQuoted is the most characters that [Quote] shows whole.
const maxQuoted = 80

// Quote returns a key or a name in quotes, so that different ones look different.
// Of a long one it shows both ends, the length and a checksum of the whole.
func Quote[T string | []byte](text T) string {
	whole := string(text)
	head, tail, cut := ends(whole, maxQuoted)
	if !cut {
		return quote(whole)
	}
	return quote(head) + "…" + quote(tail) + identity(whole)
}

// Bare is [Quote], but leaves the quotes off a text that is plain to read without them.
func Bare(text string) string {
	quoted := Quote(text)
	if text != "" && quoted == `"`+text+`"` && strings.Join(strings.Fields(text), " ") == text {
		return text
	}
	return quoted
}

// Shorten makes a text [Printable], and cuts the middle out of one that has more than
// most characters. What is left ends with the length and a checksum of the whole.
func Shorten(text string, most int) string {
	head, tail, cut := ends(text, most)
	if !cut {
		return Printable(text)
	}
	return Printable(head+"…"+tail) + identity(text)
}

// Contrast is [Shorten] for two texts that are to be compared. If either is too long,
// both start just before their first difference.
func Contrast(a, b string, most int) (string, string) {
	const lead = 40
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	if max(len(a), len(b)) <= most || common <= lead {
		return Shorten(a, most), Shorten(b, most)
	}
	start := common - lead
	for start > 0 && !utf8.RuneStart(a[start]) {
		start--
	}
	return "…" + Shorten(a[start:], most), "…" + Shorten(b[start:], most)
}

// ends returns the first and last characters of a text that has more than most. They
// leave room for the checksum, so that what is cut does not come out longer.
func ends(text string, most int) (head, tail string, cut bool) {
	if len(text) <= most || utf8.RuneCountInString(text) <= most {
		return "", "", false
	}
	from, to := 0, len(text)
	for range most / 3 {
		_, size := utf8.DecodeRuneInString(text[from:])
		from += size
		_, size = utf8.DecodeLastRuneInString(text[:to])
		to -= size
	}
	return text[:from], text[to:], true
}

func identity(text string) string {
	return fmt.Sprintf(" (%d bytes, #%08x)", len(text), crc32.ChecksumIEEE([]byte(text)))
}

// quote also escapes what Go takes for printable, but is invisible or makes one letter
// look like another: "e\u0301" is not "é".
func quote(text string) string {
	var out strings.Builder
	for _, r := range strconv.Quote(text) {
		isAccent := 0x300 <= r && r <= 0x36f
		if isAccent || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
