package flink

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Cluster is a running Flink session cluster.
type Cluster struct {
	// URL is that of its REST API.
	URL string
	// EventsAddress is the host and port of this machine where the job's source
	// gets its events. By default it is any port, at the address from which the
	// cluster is reached: so loopback, for a cluster on this machine.
	EventsAddress string
}

// A ClusterRun is the totals of a job on a cluster, and its checkpoints.
type ClusterRun struct {
	Totals
	Checkpoints, Restores int64
}

const (
	pollInterval = 200 * time.Millisecond
	// patience is how long a cluster may fail to answer, or take to cancel a job.
	patience = time.Minute
)

// Submit runs a job on a cluster to its end. If it fails or ctx is done, the job
// is cancelled. Either way its jar is taken off the cluster.
func (i *Installation) Submit(ctx context.Context, job Job, cluster Cluster) (run ClusterRun, err error) {
	a, err := cluster.api()
	if err != nil {
		return run, err
	}
	defer a.client.CloseIdleConnections()
	host, err := a.examine(ctx, job.Parallelism)
	if err != nil {
		return run, err
	}
	// The machines' clocks need not agree, so the job is timed from here.
	started := sync.OnceValue(time.Now)
	events, ctx, err := serveEvents(ctx, cmp.Or(cluster.EventsAddress, net.JoinHostPort(host, "0")), func(ctx context.Context, w io.Writer, from int64) error {
		started()
		return job.Events(ctx, w, from)
	})
	if err != nil {
		return run, err
	}
	defer events.stop()

	// A request that is cut short could leave behind a jar or a job unknown to us.
	steady := context.WithoutCancel(ctx)
	jar, err := a.upload(steady, i.adapter)
	if err != nil {
		return run, err
	}
	defer func() { err = errors.Join(err, a.tell(steady, http.MethodDelete, jar, body{})) }()
	submitted := remoteJob{a, newJobID()}
	if err := a.runJar(steady, jar, submitted.id, job.args(events)); err != nil {
		_ = submitted.cancel(steady) // most likely there is no such job
		return run, err
	}
	if err := submitted.follow(ctx); err != nil {
		return run, errors.Join(err, submitted.cancel(steady))
	}
	elapsed := time.Since(started())
	run, err = submitted.results(ctx, job.Parallelism)
	run.Elapsed = elapsed
	return run, err
}

// api checks both addresses.
func (c Cluster) api() (api, error) {
	if u, err := url.Parse(c.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return api{}, fmt.Errorf("%q is not the URL of a Flink cluster, such as http://localhost:8081", c.URL)
	}
	if host, _, err := net.SplitHostPort(c.EventsAddress); c.EventsAddress != "" && (err != nil || host == "" || net.ParseIP(host).IsUnspecified()) {
		return api{}, fmt.Errorf("%q is not a host and port that TaskManagers can connect to", c.EventsAddress)
	}
	client := &http.Client{Timeout: requestTimeout, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment}}
	return api{client, strings.TrimRight(c.URL, "/")}, nil
}

// examine refuses a cluster that the job would fail on, and returns the address
// of this machine from which it is reached.
func (a api) examine(ctx context.Context, parallelism int) (host string, err error) {
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		host, _, _ = net.SplitHostPort(got.Conn.LocalAddr().String()) // a TCP address has both
	}})
	overview, err := get[struct {
		Version string `json:"flink-version"`
		Slots   int    `json:"slots-total"`
		Free    int    `json:"slots-available"`
	}](traced, a, "/overview")
	if err != nil {
		return "", err
	}
	type option struct{ Key string }
	config, err := get[[]option](ctx, a, "/jobmanager/config")
	switch {
	case !strings.HasPrefix(overview.Version, version+"."):
		return "", fmt.Errorf("the cluster runs Flink %.40q, and this needs %s", overview.Version, version)
	case err != nil:
		return "", err
	case overview.Slots > 0 && overview.Free < parallelism: // one with none may start TaskManagers on demand
		return "", fmt.Errorf("the cluster has %d free slots, too few for a parallelism of %d", overview.Free, parallelism)
	case !slices.Contains(config, option{"execution.checkpointing.dir"}) && !slices.Contains(config, option{"state.checkpoints.dir"}):
		return "", errors.New("the cluster has nowhere to keep checkpoints; set execution.checkpointing.dir in its configuration")
	}
	return host, nil
}

type remoteJob struct {
	api
	id string
}

func newJobID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

func (j remoteJob) route(rest string) string { return "/jobs/" + j.id + rest }

// await returns the state that the job ends in.
func (j remoteJob) await(ctx context.Context) (string, error) {
	for answered := time.Now(); ; {
		job, err := get[struct{ Status string }](ctx, j.api, j.route("/status"))
		switch {
		case slices.Contains([]string{"FINISHED", "FAILED", "CANCELED"}, job.Status):
			return job.Status, nil
		case err == nil:
			answered = time.Now()
		case time.Since(answered) > patience:
			return "", err
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

func (j remoteJob) follow(ctx context.Context) error {
	switch state, err := j.await(ctx); state {
	case "FAILED":
		return fmt.Errorf("the Flink job %s has failed: %s", j.id, j.cause(ctx))
	case "CANCELED":
		return fmt.Errorf("the Flink job %s was cancelled on the cluster", j.id)
	default:
		return err
	}
}

func (j remoteJob) cause(ctx context.Context) string {
	exceptions, err := get[struct {
		ExceptionHistory struct{ Entries []struct{ Stacktrace string } }
	}](ctx, j.api, j.route("/exceptions"))
	if latestFirst := exceptions.ExceptionHistory.Entries; err == nil && len(latestFirst) > 0 {
		return rootCause(latestFirst[0].Stacktrace)
	}
	return "the cluster does not say why"
}

// cancel returns once the job has ended, as it may have already.
func (j remoteJob) cancel(ctx context.Context) error {
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	// Flink refuses to cancel a job that has ended, so only its state can tell.
	refusal := j.tell(ctx, http.MethodPatch, j.route("?mode=cancel"), body{})
	_, err := get[struct{}](ctx, j.api, j.route("/status"))
	if err == nil {
		_, err = j.await(ctx)
	}
	if err != nil {
		return fmt.Errorf("the Flink job %s may still be running: %w", j.id, cmp.Or(refusal, err))
	}
	return nil
}

func (j remoteJob) results(ctx context.Context, parallelism int) (run ClusterRun, err error) {
	accumulators, err := get[struct {
		All []struct{ Name, Value string } `json:"user-task-accumulators"`
	}](ctx, j.api, j.route("/accumulators"))
	if err != nil {
		return run, err
	}
	f := figures{}
	for _, a := range accumulators.All {
		if f[a.Name], err = strconv.ParseInt(a.Value, 10, 64); err != nil {
			return run, fmt.Errorf("the Flink job's accumulator %q: %w", a.Name, err)
		}
	}
	if run.Totals, err = f.totals(parallelism); err != nil {
		return run, err
	}
	checkpoints, err := get[struct {
		Counts struct{ Completed, Restored int64 }
	}](ctx, j.api, j.route("/checkpoints"))
	run.Checkpoints, run.Restores = checkpoints.Counts.Completed, checkpoints.Counts.Restored
	return run, err
}
