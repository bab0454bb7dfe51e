package cli

import "github.com/keystress/keystress/harness"

// externalFlags are those that only a backend with its own runtime takes.
type externalFlags struct {
	FlinkCluster string `group:"Flink" placeholder:"URL" help:"Run on the Flink cluster with this REST API, such as http://localhost:8081."`
	FlinkEvents  string `group:"Flink" placeholder:"HOST:PORT" help:"Where on this machine the cluster gets its events (default: any port, at the address that reaches it)."`
}

func (f externalFlags) apply(c *harness.Config) { c.ExternalOptions = harness.ExternalOptions(f) }
