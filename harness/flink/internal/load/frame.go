package load

import "encoding/binary"

// A frame is the next records of one subtask of a source, for Unpacker.java. It is big-endian,
// and comes after its length. An empty one ends the input.
//
//	position of the next event        8 bytes
//	when the first record was due     8, in microseconds, or 0
//	when the last was                 8
//	number of records                 4, or else a signal
//	each record's time, length, bytes 8, 4, and that length
type frameHeader struct {
	next, firstDue, lastDue int64
	count                   int
}

// The signals.
const (
	// idle lets the watermark go on without the subtask, until its next record.
	idle = 0
	// allSent asks the subtask to report its records, since no more will come.
	allSent = -1
)

var lastFrame = make([]byte, lengthBytes)

const lengthBytes = 4

// appendFrame calls record for each one's time and bytes.
func appendFrame(dst []byte, h frameHeader, time func(int) int64, record func([]byte, int) []byte) []byte {
	frame := len(dst)
	dst = append(dst, lastFrame...)
	for _, n := range []int64{h.next, h.firstDue, h.lastDue} {
		dst = binary.BigEndian.AppendUint64(dst, uint64(n))
	}
	dst = binary.BigEndian.AppendUint32(dst, uint32(h.count))
	for i := range max(h.count, 0) {
		dst = binary.BigEndian.AppendUint64(dst, uint64(time(i)))
		start := len(dst)
		dst = setLength(record(binary.BigEndian.AppendUint32(dst, 0), i), start)
	}
	return setLength(dst, frame)
}

// setLength fills in the length at some offset with that of all that follows it.
func setLength(data []byte, at int) []byte {
	binary.BigEndian.PutUint32(data[at:], uint32(len(data)-at-lengthBytes))
	return data
}
