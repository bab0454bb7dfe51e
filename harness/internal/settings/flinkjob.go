package settings

import (
	"slices"
	"strings"
)

// A FlinkJob is a user's own job. Each field is the flag of that name, and only Jar is needed.
type FlinkJob struct {
	Jar, Class string
	// Args are the job's own. They stay out of results and saved cases.
	Args []string
	// ClassPath has jars, and folders of jars or of classes.
	ClassPath []string
	// Inputs are samples of its records, each FILE or NAME=FILE.
	Inputs []string
	// IDs, if not nil, names all the fields whose values keep coming anew.
	IDs                    []string
	Operator               string
	RunAsync, AllowNetwork bool
	JVMArgs                []string
}

// DefaultFlinkBackend is that of a job for which none is named. It is Flink's own default.
const DefaultFlinkBackend = "flink-heap"

const notForJarFormat = "--%s is not for --jar, whose own code and sample decide that"

// notForJar returns the first of c's flags that does not apply to a Flink job, or "".
func notForJar(c Config) string {
	if c.Trace != nil {
		return "input"
	}
	return c.flagsWhere(func(s setting) bool { return s.notForJar }).first()
}

// Flags leaves out the arguments of the job and of the JVM, which may hold secrets.
func (j FlinkJob) Flags() (flags Flags) {
	AddFlag(&flags, "jar", j.Jar)
	AddFlag(&flags, "class", j.Class)
	for _, path := range j.ClassPath {
		AddFlag(&flags, "classpath", path)
	}
	for _, input := range j.Inputs {
		AddFlag(&flags, "input", input)
	}
	if j.IDs != nil && len(j.IDs) == 0 {
		AddFlag(&flags, "ids", "none")
	}
	AddFlag(&flags, "ids", strings.Join(j.IDs, ","))
	AddFlag(&flags, "operator", j.Operator)
	return append(flags, j.Permissions()...)
}

// Permissions are never taken from a saved case: a file must not decide what is contacted.
func (j FlinkJob) Permissions() (flags Flags) {
	AddFlag(&flags, "run-async", j.RunAsync)
	AddFlag(&flags, "allow-network", j.AllowNetwork)
	return flags
}

// SecretArgs returns the end of a command line, with what [FlinkJob.Flags] leaves out.
func (j FlinkJob) SecretArgs() (args []string) {
	for _, arg := range j.JVMArgs {
		args = append(args, "--jvm-arg="+arg)
	}
	return slices.Concat(args, []string{"--"}, j.Args)
}

// WithArgs completes a command for a job that has arguments.
func (j FlinkJob) WithArgs(command string) string {
	if len(j.Args) == 0 {
		return command
	}
	return command + ` -- "$@"  # the job's arguments`
}
