package load

import (
	"context"
	"net"

	"github.com/keystress/keystress/loadgen"
)

// A lane is the connection of one subtask of a source. It has a goroutine of its own that
// spells out its records, which is most of the work of making them.
type lane[K loadgen.Key] struct {
	conn  net.Conn
	queue chan parcel[K]
	spare chan []Record[K]

	// The feeder owns the rest. Next is the position up to which it has queued records.
	next    int64
	pending []Record[K]
	// started is set once it has queued a frame, and ended once it has queued the last.
	started, ended bool
}

// A parcel is records to send as a frame or, if it has one, a frame that is ready.
type parcel[K loadgen.Key] struct {
	frameHeader
	records []Record[K]
	frame   []byte
}

// Little may wait in a lane. A source that ran far ahead of another would swell the
// state of the job's windows and joins.
const (
	queuedParcels = 4
	socketBytes   = 128 << 10
)

func newLane[K loadgen.Key](conn net.Conn, position int64) *lane[K] {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetWriteBuffer(socketBytes) // a larger one only costs precision
	}
	return &lane[K]{
		conn: conn, next: position,
		queue: make(chan parcel[K], queuedParcels), spare: make(chan []Record[K], queuedParcels+2),
	}
}

// send writes what is queued until ctx is done. Once the subtask has gone, the queue fills
// up and holds the feeder back, until Flink has restored the job.
func (l *lane[K]) send(ctx context.Context, appendRecord func([]byte, *Record[K]) []byte) {
	var buffer []byte
	for {
		var p parcel[K]
		select {
		case <-ctx.Done():
			return
		case p = <-l.queue:
		}
		frame := p.frame
		if frame == nil {
			buffer = appendFrame(buffer[:0], p.frameHeader, func(i int) int64 { return p.records[i].Time },
				func(dst []byte, i int) []byte { return appendRecord(dst, &p.records[i]) })
			frame = buffer
			l.spare <- p.records[:0]
		}
		if _, err := l.conn.Write(frame); err != nil {
			return
		}
	}
}

func (l *lane[K]) put(ctx context.Context, p parcel[K]) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case l.queue <- p:
		l.started = true
		l.next = max(l.next, p.next)
		return nil
	}
}

// flush queues the pending records, which are all of the lane's before some position.
func (l *lane[K]) flush(ctx context.Context, next int64, dueMicros func(int64) int64) error {
	records := l.pending
	select {
	case l.pending = <-l.spare:
	default:
		l.pending = nil
	}
	header := frameHeader{next, dueMicros(records[0].Position), dueMicros(records[len(records)-1].Position), len(records)}
	return l.put(ctx, parcel[K]{frameHeader: header, records: records})
}

// putRules queues all the records of a source of rules. Position 1 is after them.
func (l *lane[K]) putRules(ctx context.Context, time int64, texts []string) error {
	header := frameHeader{next: 1, count: len(texts)}
	frame := appendFrame(nil, header, func(int) int64 { return time },
		func(dst []byte, i int) []byte { return append(dst, texts[i]...) })
	return l.put(ctx, parcel[K]{frameHeader: header, frame: frame})
}

func (l *lane[K]) putSignal(ctx context.Context, signal int) error {
	return l.put(ctx, parcel[K]{frame: appendFrame(nil, frameHeader{next: l.next, count: signal}, nil, nil)})
}
