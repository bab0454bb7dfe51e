package promise

import "maps"

// The promises of an operator.
const (
	Deterministic      Promise = "deterministic"
	KeysIndependent    Promise = "keys-independent"
	SurvivesRestore    Promise = "survives-restore"
	CleanupIndependent Promise = "cleanup-independent"
	BackendIndependent Promise = "backend-independent"
)

func init() {
	maps.Copy(statements, map[Promise]string{
		Deterministic:      "The same records give the same outputs each time, with no error.",
		KeysIndependent:    "A key's outputs are the same alone, among other keys and at any parallelism.",
		SurvivesRestore:    "Outputs are the same if the job is restored from a checkpoint on the way.",
		CleanupIndependent: "Outputs are the same whenever expired state is swept.",
		BackendIndependent: "Outputs are the same on every backend.",
	})
}
