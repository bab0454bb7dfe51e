package trace

import "strings"

// Display returns a key or field of several columns as its parts joined by a
// plain "@", without the escapes that keep ("a@b", "c") apart from ("a", "b@c").
// A key of one column is never escaped, and should be shown as it is.
func Display(composite string) string { return unescaper.Replace(composite) }

var (
	escaper   = strings.NewReplacer(`\`, `\\`, `@`, `\@`)
	unescaper = strings.NewReplacer(`\\`, `\`, `\@`, `@`)
)

// joiner makes one string of several cells, many strings to an allocation.
type joiner struct{ chunk strings.Builder }

func (j *joiner) join(cells []string, columns []int) string {
	if len(columns) == 1 {
		return cells[columns[0]]
	}
	if j.chunk.Cap()-j.chunk.Len() < chunkSize/64 {
		j.chunk.Reset()
		j.chunk.Grow(chunkSize)
	}
	start := j.chunk.Len()
	for i, column := range columns {
		if i > 0 {
			j.chunk.WriteByte('@')
		}
		j.chunk.WriteString(escaper.Replace(cells[column]))
	}
	return j.chunk.String()[start:]
}
