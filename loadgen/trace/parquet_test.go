package trace

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
)

type click struct {
	Time   int64  `parquet:"time"`
	User   string `parquet:"user,dict"`
	Route  string `parquet:"route,zstd"`
	Clicks int32  `parquet:"clicks"`
}

var clicks = []click{{20, "ann", "/home", 5}, {10, "zoë", "/cart", -3}}

func parquetOf[T any](tb testing.TB, rows []T, options ...parquet.WriterOption) string {
	tb.Helper()
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, options...); err != nil {
		tb.Fatal(err)
	}
	return file.String()
}

func TestParquetTypes(t *testing.T) {
	type after struct {
		ID *string `parquet:"id"`
	}
	type row struct {
		After    after            `parquet:"after"`
		Micros   time.Time        `parquet:"micros,timestamp(microsecond)"`
		Nanos    time.Time        `parquet:"nanos,timestamp(nanosecond)"`
		Day      int32            `parquet:"day,date"`
		Legacy   deprecated.Int96 `parquet:"legacy"`
		Price    int64            `parquet:"price,decimal(3:10)"`
		Wide     [4]byte          `parquet:"wide,decimal(2:9)"`
		Float    float32          `parquet:"float"`
		Unsigned uint64           `parquet:"unsigned"`
		UUID     [16]byte         `parquet:"uuid,uuid"`
		Tags     []string         `parquet:"tags,list"`
	}
	at := time.UnixMilli(86_400_007)
	first := row{
		After: after{new("a")}, Micros: at, Nanos: at, Day: 1, Legacy: deprecated.Int96{7e6, 0, 2440589},
		Price: 1234, Wide: [4]byte{0xff, 0xff, 0xff, 0xfb}, Float: 19.99, Unsigned: 1 << 63, UUID: [16]byte{15: 1},
	}
	file := parquetOf(t, []row{first})
	for want, opts := range map[string]Options{
		"86400007 a 1970-01-02 1234": {Key: cols("after.id"), Field: cols("day"), Value: "price", Time: "micros"},
		"86400007 1.234 19.99 -5":    {Key: cols("price"), Field: cols("float"), Value: "wide", Time: "nanos"},
		"86400007 -0.05 -0.05 1999":  {Key: cols("wide"), Value: "float", Time: "legacy", TimeUnit: "s"},
		"86400000 9223372036854775808 00000000-0000-0000-0000-000000000001 1": {
			Key: cols("unsigned"), Field: cols("uuid"), Time: "day",
		},
	} {
		wantEvents(t, open(t, strings.NewReader(file), opts), want)
	}
	for want, c := range map[string]struct{ file, key string }{
		`input: row 2: column "after.id" is null; --skip-bad-rows`: {parquetOf(t, []row{first, {}}), "after.id"},
		"is in a list or a map":                {file, "tags.list.element"},
		"input: the Parquet file is cut short": {file[:len(file)-1], "day"},
	} {
		_, err := readAll(t, open(t, strings.NewReader(c.file), Options{Key: cols(c.key)}))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestParquetWhoseFooterCountsNoRows(t *testing.T) {
	const trailer = 8 // the footer's size, and the magic bytes
	data := []byte(parquetOf(t, clicks))
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	file.Metadata().NumRows = 0
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), file.Metadata())
	if err != nil {
		t.Fatal(err)
	}
	data = append(data[:len(data)-trailer], footer...)
	data = binary.LittleEndian.AppendUint32(data, uint32(len(footer)))
	wantEvents(t, open(t, strings.NewReader(string(data)+"PAR1"), byName), cleanEvents)
}

// A meteredFile counts the bytes that are read at random.
type meteredFile struct {
	*strings.Reader
	read int
}

func (f *meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	f.read += len(p)
	return f.Reader.ReadAt(p, offset)
}

func TestParquetReadsOnlyTheColumnsUsed(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	rows := make([]click, 5000)
	for i := range rows {
		noise := make([]byte, 400)
		_, _ = random.Read(noise) // it never fails
		rows[i] = click{User: fmt.Sprint(i), Route: string(noise), Clicks: int32(i)}
	}
	file := &meteredFile{Reader: strings.NewReader(parquetOf(t, rows, parquet.MaxRowsPerRowGroup(1500)))}
	events, err := readAll(t, open(t, file, Options{Key: cols("user"), Value: "clicks"}))
	if len(events) != len(rows) || err != nil || int64(file.read) > file.Size()/5 {
		t.Fatalf("%d events, %v, from %d of %d bytes", len(events), err, file.read, file.Size())
	}
	for i, e := range events {
		if e.Key != rows[i].User || e.Value != int64(i) {
			t.Fatalf("event %d is %+v", i, e)
		}
	}
}
