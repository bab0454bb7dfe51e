package keystress.load;

import java.io.Serializable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Stands in for a sink. It adds up the hashes of the outputs, and times the latency markers. */
public final class DigestSink extends ReportingOperator<Object> {
    /** Gives equal outputs the same number in every JVM. */
    public interface Hasher extends Serializable {
        long hash(Object output);
    }

    private final Hasher hasher;
    private final boolean profiles;

    private transient List<Long> latencies;
    private transient long reportedAt;

    /** A sink opens first and finishes last in its task, so the profile is left to it. */
    public DigestSink(Link link, int node, Hasher hasher, boolean profiles) {
        super(link, node);
        this.hasher = hasher;
        this.profiles = profiles;
    }

    @Override
    public void open() throws Exception {
        latencies = new ArrayList<>();
        reportedAt = System.nanoTime();
        if (profiles) {
            Profiler.start();
        }
        super.open();
    }

    @Override
    public void processElement(StreamRecord<Object> record) {
        sums.digest += hasher.hash(record.getValue());
        sums.records++;
    }

    @Override
    public void processLatencyMarker(LatencyMarker marker) throws Exception {
        latencies.add(Reporter.wallMicros() - marker.getMarkedTime());
        sums.busyAt = System.nanoTime();
        if (sums.busyAt - reportedAt >= Reporter.INTERVAL_NANOS) {
            reporter.send(report());
        }
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpoint) throws Exception {
        reporter.send(report());
    }

    private Report report() {
        Report report = sums.report();
        report.latencyMicros = latencies;
        latencies = new ArrayList<>();
        reportedAt = System.nanoTime();
        return report;
    }

    @Override
    Report lastReport() throws Exception {
        var stacks = profiles ? Profiler.stop(Instant.now().minusNanos(System.nanoTime() - sums.busyAt)) : null;
        Report report = report();
        report.stacks = stacks;
        return report;
    }

    @Override
    public void close() throws Exception {
        if (profiles) {
            Profiler.discard();
        }
        super.close();
    }
}
