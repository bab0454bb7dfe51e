package jvm

import (
	"context"
	"io"
	"slices"
)

// A Host is a JVM that runs keystress.host.Host. It ends when In is closed.
type Host struct {
	In   io.Writer
	Out  io.Reader
	java *jvm
}

// openPackages opens those that Flink's own scripts do, so that Kryo works as on a cluster.
func openPackages() (options []string) {
	for _, name := range []string{
		"java.net", "java.io", "java.nio", "sun.nio.ch", "java.lang.reflect", "java.text", "java.time",
		"java.util.concurrent", "java.util.concurrent.atomic", "java.util.concurrent.locks",
	} {
		options = append(options, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
	}
	return options
}

// StartHost starts a JVM in this process's folder, where a job's arguments may name
// files. It runs until ctx is done or it is stopped, and its own files go into dir.
func (i *Installation) StartHost(ctx context.Context, dir string, options []string) (*Host, error) {
	// Most calls are few and short, so the optimizing compiler would not repay its time.
	// It would also leave out the stack of an exception that is thrown often.
	args := []string{"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmn128m"}
	args = slices.Concat(args, openPackages(), options)
	java, err := i.start(ctx, dir, "", append(args, "-cp", classPath(i.Adapter, i.libraries), "keystress.host.Host"))
	if err != nil {
		return nil, err
	}
	return &Host{In: java.in, Out: java.out, java: java}, nil
}

// Wait waits for the JVM to end, and says why if it has failed.
func (h *Host) Wait() error { return h.java.wait() }

// Stop kills the JVM, and waits until it is gone.
func (h *Host) Stop() { h.java.stop() }
