package sample

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Whether state is bounded depends on which values keep coming anew, as order ids do,
// and which are a fixed set, as users are. A few records cannot prove either, so
// this file goes by a field's name first, and by its values where that says nothing.

var (
	oneOffNames = strings.Fields(`event evt order ord transaction txn tx request req session sess message msg trace
		span ride trip payment pay shipment uuid guid ticket job task parcel click impression invoice booking
		reservation transfer delivery rental cart checkout call visit correlation idempotency auction bid trade claim
		refund notification query upload build run batch incident case tracking package`)
	lastingNames = strings.Fields(`user u usr uid customer cust client account acct acc member player device dev
		sensor meter machine host server node ip address addr product item sku store shop merchant seller vendor city
		country region zone category page url path route card driver taxi vehicle car truck team symbol ticker
		tenant campaign ad channel topic service app rule room station warehouse key name group code`)
	idSuffixes = strings.Fields("id ids no nr num number ref key")
	timeNames  = strings.Fields("ts time timestamp at date datetime when millis epoch tstamp")

	wordInName = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	lastDigits = regexp.MustCompile(`(\d{1,15})\D*$`)
	hexTail    = regexp.MustCompile(`^[0-9a-fA-F-]{8,}([0-9a-fA-F]{8})$`)
	idLike     = regexp.MustCompile(`^[\w:#/-]*\d[\w-]*$`)
)

// wordsOf splits a path such as order.customerId into order, customer and id.
func wordsOf(path string) []string {
	if strings.HasPrefix(path, columnPrefix) {
		return nil
	}
	words := wordInName.FindAllString(path, -1)
	for i, w := range words {
		words[i] = strings.ToLower(w)
	}
	return words
}

func isTimeName(path string) bool {
	words := wordsOf(path)
	return len(words) > 0 && slices.Contains(timeNames, words[len(words)-1])
}

// nounOf returns what a path names, such as "order" for orderId, and whether it says that it is an id.
func nounOf(path string) (noun string, isID bool) {
	words := wordsOf(path)
	for len(words) > 0 && slices.Contains(idSuffixes, words[len(words)-1]) {
		isID = true
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return "", isID
	}
	noun = words[len(words)-1]
	if stem := strings.TrimSuffix(noun, "id"); slices.Contains(oneOffNames, stem) {
		return stem, true
	}
	return noun, isID
}

// isEndless guesses whether a column's values keep coming anew.
func (c *column) isEndless() bool {
	noun, isID := nounOf(c.path)
	prefix, _ := nounOf(c.values[0])
	distinct := len(c.distinct())
	allIDs := !slices.ContainsFunc(c.values, func(v string) bool { return !idLike.MatchString(v) })
	isNumber := timeNumber.MatchString(c.values[0])
	switch {
	case slices.Contains(lastingNames, noun):
		return false
	case slices.Contains(oneOffNames, noun) && (isID || c.isKey || allIDs && !isNumber):
		return true
	case !allIDs || slices.Contains(lastingNames, prefix):
		return false
	case slices.Contains(oneOffNames, prefix):
		return true
	case c.isKey:
		return distinct >= 6 && c.keepsChanging()
	case isNumber && !isID:
		return strings.HasPrefix(c.path, columnPrefix) && distinct >= 6 && c.rises()
	}
	return distinct >= 3 && 5*distinct >= 3*len(c.values)
}

// keepsChanging reports whether most values in the second half are not in the first.
func (c *column) keepsChanging() bool {
	early, late := c.values[:len(c.values)/2], unique(c.values[len(c.values)/2:])
	fresh := slices.DeleteFunc(slices.Clone(late), func(v string) bool { return slices.Contains(early, v) })
	return 3*len(fresh) >= 2*len(late)
}

// rises reports whether the values are whole numbers that hardly ever fall.
func (c *column) rises() bool {
	falls, last := 0, int64(math.MinInt64)
	for _, v := range c.values {
		n, err := strconv.ParseInt(v, 10, 64)
		if err != nil {
			return false
		}
		if n < last {
			falls++
		}
		last = n
	}
	return 8*falls < len(c.values)
}

// An idRange makes new ids from those of the sample. It treats a value alike in every
// field and source, so that what was joined by it stays so.
type idRange struct{ least, most int64 }

func (r *idRange) include(value string) {
	if match := lastDigits.FindStringSubmatch(value); match != nil && !isHex(value) {
		n, _ := strconv.ParseInt(match[1], 10, 64) // it has at most 15 digits
		r.least, r.most = min(r.least, n), max(r.most, n)
	}
}

func isHex(value string) bool {
	return hexTail.MatchString(value) && strings.ContainsAny(value, "abcdefABCDEF")
}

// renew returns what a value becomes in a later lap through the sample.
func (r *idRange) renew(value string, lap int64) string {
	if lap == 0 || value == "" {
		return value
	}
	pattern, n := patternOf(value)
	switch {
	case pattern.isHex:
		return pattern.text(int64(uint32(n) + uint32(lap)*0x9E3779B1))
	case pattern.head == value:
		return pattern.text(lap)
	}
	stride := max(r.most-r.least+1, 1)
	// An id that fits an int may be read as one, so it wraps round if that leaves enough of them.
	const enoughLaps = 30_000
	limit := int64(math.MaxInt64)
	if (math.MaxInt32-r.most)/stride >= enoughLaps {
		limit = math.MaxInt32
	}
	lap = 1 + (lap-1)%((limit-r.most)/stride)
	return pattern.text(n + lap*stride)
}

// An idPattern is an id with a gap for its last number.
type idPattern struct {
	head, tail string
	// width is the least number of digits.
	width int
	isHex bool
}

// patternOf returns an id's pattern and its number. One without digits gets the gap at its end.
func patternOf(id string) (idPattern, int64) {
	const hexDigits = 8
	if isHex(id) {
		n, _ := strconv.ParseInt(id[len(id)-hexDigits:], 16, 64) // it matched
		return idPattern{head: id[:len(id)-hexDigits], width: hexDigits, isHex: true}, n
	}
	span := lastDigits.FindStringSubmatchIndex(id)
	if span == nil {
		return idPattern{head: id}, 0
	}
	p := idPattern{head: id[:span[2]], tail: id[span[3]:]}
	// A plain number may be one of JSON, which allows no zeros before it.
	if id[span[2]] == '0' || !timeNumber.MatchString(id) {
		p.width = span[3] - span[2]
	}
	n, _ := strconv.ParseInt(id[span[2]:span[3]], 10, 64) // it has at most 15 digits
	return p, n
}

func (p idPattern) append(dst []byte, n int64) []byte {
	base := 10
	if p.isHex {
		base = 16
	}
	var scratch [20]byte
	digits := strconv.AppendInt(scratch[:0], n, base)
	dst = append(dst, p.head...)
	for range p.width - len(digits) {
		dst = append(dst, '0')
	}
	return append(append(dst, digits...), p.tail...)
}

func (p idPattern) text(n int64) string { return string(p.append(nil, n)) }
