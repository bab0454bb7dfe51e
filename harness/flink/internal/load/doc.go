// Package load runs a Flink job under load, a user's or a stock workload's alike.
//
// The job's sources are replaced by ones that fetch their records from this process, its
// sinks by ones that add up a digest, and its keyed operators are wrapped. Every subtask of
// those connects back, and reports as the job runs. So nothing differs between a JVM on this
// machine and a cluster but who has started it. The Java halves are in keystress/load.
package load
