package flink

import (
	"context"
	"io/fs"
	"path"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/flink/internal/job"
	"github.com/keystress/keystress/harness/flink/internal/jvm"
	"github.com/keystress/keystress/harness/internal/suite"
	"github.com/keystress/keystress/reports"
)

// A Job is a user's own Flink job, with how to check it. Its fields are the flags of
// "keystress verify --jar"; only Jar is needed.
type Job job.Options

// A Search says which cases are run: its Seed, Shard, Cases, Budget and Only are the
// flags of those names. The zero value is a search of the usual length.
type Search = suite.Search

// Verify searches for broken promises in each of the job's operators. With an error it
// returns a result only if the search had begun.
func (j Job) Verify(ctx context.Context, search Search) (*reports.Result, error) {
	return job.Verify(ctx, job.Options(j), search)
}

// Run puts the job under load, as "keystress run --jar" does. The configuration has the
// load and the Backend, which is [Heap] or [RocksDB], and no Workload.
func (j Job) Run(ctx context.Context, config harness.Config) (*reports.Result, error) {
	config.FlinkJob = &j.FlinkJob
	return harness.Run(ctx, config)
}

// Replay runs findings that Verify has saved. Fields of j that are set replace those in the files.
func (j Job) Replay(ctx context.Context, files ...string) (*reports.Result, error) {
	return job.Replay(ctx, job.Options(j), files)
}

// BuildJar compiles the Java files in a tree against the Flink in FLINK_HOME. The jar must not exist yet.
func BuildJar(ctx context.Context, tree fs.FS, jar string) error {
	installation, err := jvm.FindHost(ctx)
	if err != nil {
		return err
	}
	var files []string
	err = fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".java" {
			files = append(files, name)
		}
		return err
	})
	if err != nil {
		return err
	}
	return installation.Compile(ctx, tree, files, jar)
}

// IsFinding reports whether a file is one for [Job.Replay].
func IsFinding(path string) bool { return job.IsSaved(path) }
