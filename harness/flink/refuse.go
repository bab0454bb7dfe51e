package flink

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/keystress/keystress/harness"
	"github.com/keystress/keystress/harness/internal/settings"
	"github.com/keystress/keystress/harness/workload"
)

// refuse says what in a configuration a run on Flink cannot honour.
func refuse(c harness.Config) error {
	flag := settings.NotOnFlink(c)
	if flag == "" && c.Print != nil {
		flag = "print"
	}
	switch {
	case flag != "":
		return fmt.Errorf("--%s needs keystress's own runtime, which backend %q does not use", flag, c.Backend.Name)
	case c.FlinkJob == nil && (!slices.Contains(stockWorkloads, c.Workload.Name) || !isStock(c.Workload)):
		return fmt.Errorf("workload %q does not run on Flink, which has only the stock workloads %q",
			c.Workload.Name, stockWorkloads)
	case c.FlinkCluster != "" && c.Resources.Memory != 0:
		return errors.New("--memory cannot be set for a cluster, whose own configuration decides it")
	case c.FlinkCluster == "" && c.FlinkEvents != "":
		return errors.New("--flink-events needs --flink-cluster")
	case c.FlinkCluster != "":
		return addressOf(c).Validate()
	}
	return nil
}

// isStock tells a stock workload from a user's that has taken its name.
func isStock(w workload.Workload) bool {
	return slices.ContainsFunc(workload.Stock(), func(stock workload.Workload) bool {
		return stock.Name == w.Name && sameFunction(stock.Ints, w.Ints) && sameFunction(stock.Strings, w.Strings)
	})
}

func sameFunction[F any](a, b F) bool {
	return reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer()
}
