package jvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http/httptrace"
	"strings"

	"github.com/keystress/keystress/internal/redact"
)

// An Address says where a running Flink session cluster is.
type Address struct {
	// URL is that of its REST API. Its user information is sent as basic
	// authentication, and its query with each request. No error holds either.
	URL string
	// Events is the host and port of this machine where a job's subtasks connect.
	// By default it is any port, at the address from which the cluster is
	// reached: so loopback, for a cluster on this machine.
	Events string
}

// Validate says what is wrong with the addresses. It does not quote them, since a
// malformed one may hold a password anywhere.
func (a Address) Validate() error {
	_, err := a.api()
	return err
}

func (a Address) api() (api, error) {
	u, err := redact.ParseURL(a.URL)
	if err != nil {
		return api{}, fmt.Errorf("the Flink cluster's address is not a URL such as http://localhost:8081: %w", err)
	}
	if a.Events != "" && !isConnectable(a.Events) {
		return api{}, errors.New("the address for the events is not a host and port that TaskManagers can connect to")
	}
	return newAPI(u), nil
}

func isConnectable(address string) bool {
	host, port, err := net.SplitHostPort(address)
	if err != nil || host == "" || net.ParseIP(host).IsUnspecified() || strings.ContainsAny(host, "@/?#") {
		return false
	}
	_, err = net.LookupPort("tcp", port)
	return err == nil
}

// A Cluster takes jobs through its REST API.
type Cluster struct {
	// Events is where to listen for a job's subtasks.
	Events string
	// CheckpointInterval is that of the cluster's own configuration, in Flink's spelling, or empty.
	CheckpointInterval string

	api api
	// installation has made the jobs' graphs, which need its adapter.
	installation *Installation
}

// Connect refuses a cluster on which a job of this Flink would fail. The caller closes the one that it returns.
func (i *Installation) Connect(ctx context.Context, address Address, parallelism int) (*Cluster, error) {
	a, err := address.api()
	if err != nil {
		return nil, err
	}
	c := &Cluster{api: a, installation: i, Events: address.Events}
	err = c.examine(ctx, parallelism)
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close leaves the cluster as it is.
func (c *Cluster) Close() { c.api.client.CloseIdleConnections() }

func (c *Cluster) examine(ctx context.Context, parallelism int) error {
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		host, _, _ := net.SplitHostPort(got.Conn.LocalAddr().String()) // a TCP address has both
		c.Events = cmp.Or(c.Events, net.JoinHostPort(host, "0"))
	}})
	overview, err := get[struct {
		Version string `json:"flink-version"`
		Slots   int    `json:"slots-total"`
		Free    int    `json:"slots-available"`
	}](traced, c.api, "/overview")
	if err != nil {
		return err
	}
	options, err := get[[]struct{ Key, Value string }](ctx, c.api, "/jobmanager/config")
	config := map[string]string{}
	for _, option := range options {
		config[option.Key] = option.Value
	}
	c.CheckpointInterval = config["execution.checkpointing.interval"]
	switch {
	case minorRelease(overview.Version) != minorRelease(c.installation.Version):
		found := c.api.credentials.Replace(overview.Version)
		return fmt.Errorf("the cluster runs Flink %.40q, and FLINK_HOME has %s", found, c.installation.Version)
	case err != nil:
		return err
	case overview.Slots > 0 && overview.Free < parallelism: // one with none may start TaskManagers on demand
		return fmt.Errorf("the cluster has %d free slots, too few for a parallelism of %d", overview.Free, parallelism)
	case config["execution.checkpointing.dir"] == "" && config["state.checkpoints.dir"] == "":
		return errors.New("the cluster has nowhere to keep checkpoints; " +
			"set execution.checkpointing.dir in its configuration")
	}
	return nil
}

// minorRelease returns the 2.2 of 2.2.1.
func minorRelease(version string) string {
	parts := strings.Split(version, ".")
	return strings.Join(parts[:min(len(parts), 2)], ".")
}
