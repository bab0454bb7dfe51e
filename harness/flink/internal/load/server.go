package load

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync"
)

// A subtask is one parallel part of an operator.
type subtask struct{ node, index int }

// A hello is what a subtask sends after the token. See Link.java.
type hello struct {
	Kind        byte
	Node, Index int32
	// Position is that of the first event that a source wants.
	Position int64
}

const sourceKind = 'S'

func (h hello) subtask() subtask { return subtask{int(h.Node), int(h.Index)} }

// A server takes the connections of a job's subtasks.
type server struct {
	listener net.Listener
	// token keeps a user's records from anyone else who can reach the port.
	token string
}

// listen takes a host and a port, which may be 0.
func listen(ctx context.Context, address string) (*server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve the events: %w", err)
	}
	return &server{listener: listener, token: rand.Text()}, nil
}

// serve hands each connection to a function, and closes it afterwards or when ctx is done.
// It returns once that is, or the listener has failed, and all the calls have returned.
func (s *server) serve(ctx context.Context, handle func(context.Context, hello, net.Conn)) error {
	var active sync.WaitGroup
	defer active.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(ctx, func() { s.listener.Close() })
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			return fmt.Errorf("serve the events: %w", err)
		}
		active.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			if h, ok := s.greet(conn); ok {
				handle(ctx, h, conn)
			}
		})
	}
}

func (s *server) greet(conn net.Conn) (h hello, ok bool) {
	token := make([]byte, len(s.token))
	if _, err := io.ReadFull(conn, token); err != nil || subtle.ConstantTimeCompare(token, []byte(s.token)) == 0 {
		return h, false
	}
	err := binary.Read(conn, binary.BigEndian, &h)
	return h, err == nil
}
