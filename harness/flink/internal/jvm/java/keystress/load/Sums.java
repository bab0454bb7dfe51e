package keystress.load;

import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;

/** A subtask's figures. They are checkpointed, so that a record that is handled again after a failure counts once. */
final class Sums {
    long records;
    long digest;
    long clock = Long.MIN_VALUE;
    /** When the subtask last had work, by System.nanoTime. */
    long busyAt = System.nanoTime();

    private final ListState<long[]> saved;

    Sums(OperatorStateStore store) throws Exception {
        saved = store.getListState(
                new ListStateDescriptor<>("keystress-sums", PrimitiveArrayTypeInfo.LONG_PRIMITIVE_ARRAY_TYPE_INFO));
        for (long[] restored : saved.get()) {
            records = restored[0];
            digest = restored[1];
            clock = restored[2];
        }
    }

    void save() throws Exception {
        saved.update(List.of(new long[] {records, digest, clock}));
    }

    Report report() {
        Report report = new Report();
        report.records = records;
        report.digest = digest;
        report.idleMicros = (System.nanoTime() - busyAt) / 1000;
        return report;
    }
}
