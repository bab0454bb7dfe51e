package valkey

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// socketVariable passes the server on to the processes that run the cases. Each of them
// runs the test from its start, and would otherwise start a server too.
const socketVariable = "KEYSTRESS_EXAMPLE_VALKEY_SOCKET"

// startValkey returns the Unix socket of a server that lasts as long as the test.
func startValkey(t *testing.T) string {
	t.Helper()
	if socket := os.Getenv(socketVariable); socket != "" {
		return socket
	}
	program, err := exec.LookPath("valkey-server")
	if err != nil && os.Getenv("KEYSTRESS_REQUIRE_VALKEY") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "valkey") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	server := exec.CommandContext(t.Context(), program,
		"--port", "0", "--unixsocket", socket, "--save", "", "--dir", dir)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test's context has killed it
	awaitSocket(t, socket)
	t.Setenv(socketVariable, socket)
	return socket
}

func awaitSocket(t *testing.T, socket string) {
	t.Helper()
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("unix", socket)
		if err == nil {
			_ = conn.Close()
			return
		}
		if time.Since(began) > 30*time.Second {
			t.Fatalf("valkey-server did not start: %v", err)
		}
	}
}
