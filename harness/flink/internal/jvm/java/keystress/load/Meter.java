package keystress.load;

import java.io.Closeable;
import java.io.IOException;
import java.io.Serializable;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.StreamTaskStateInitializer;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.apache.flink.util.IOUtils;

/** Moves the clock of one subtask of a keyed operator, and reports its records and its state. */
public final class Meter implements Closeable {
    /**
     * What to measure.
     *
     * @param start the time of the first event, or null if the operator keeps the wall clock
     * @param watermark null if the operator goes by Flink's; each subtask has a copy of the settings
     * @param stampsOutputs whether to give a time to what processing-time timers emit, for the clocks that follow
     * @param weighsHeap whether to collect the garbage at the end, for which all the subtasks must share a JVM
     */
    public record Settings(
            Link link, int node, Long start, LocalWatermark watermark, boolean stampsOutputs, boolean weighsHeap)
            implements Serializable {}

    /** Reading the time costs as much as a cheap record does. */
    private static final int RECORDS_PER_LOOK = 16;
    /** So many items give a census an error of about 1%. */
    private static final long CENSUS_ITEMS = 10_000;
    private static final long LAST_CENSUS_ITEMS = 10_000_000;
    /** The next census comes once the subtask has worked so many times as long as the last one took. */
    private static final int WORK_PER_CENSUS = 100;
    /** It comes sooner if the records have grown by this factor, so that a slow machine shows the same curve. */
    private static final double GROWTH_PER_CENSUS = 1.25;
    private static final int RECORDS_OF_FIRST_CENSUS = 256;
    private static final Map<Link, CyclicBarrier> WEIGHINGS = new ConcurrentHashMap<>();

    private final Settings settings;
    private final AbstractStreamOperator<?> operator;
    /** Null if the operator keeps the wall clock. */
    private final EventClock clock;
    private final LocalWatermark.Step watermarkStep = this::stepWatermark;

    private Sums sums;
    private Census census;
    private Reporter reporter;
    private long reportAt;
    private long censusAt;
    private double censusAtRecords = RECORDS_OF_FIRST_CENSUS;

    Meter(Settings settings, AbstractStreamOperator<?> operator, EventClock clock) {
        this.settings = settings;
        this.operator = operator;
        this.clock = clock;
    }

    void initializeState(StreamTaskStateInitializer initializer, ProcessingTimeService wallClock) throws Exception {
        FieldUtils.writeField(operator, "processingTimeService", clock == null ? wallClock : clock, true);
        if (clock != null) {
            FieldUtils.writeField(initializer, "ttlTimeProvider", clock, true);
        }
        operator.initializeState(initializer);
        sums = new Sums(operator.getOperatorStateBackend());
        moveClock(sums.clock);
    }

    void open() throws Exception {
        operator.open();
        census = Census.of(operator);
        reporter = new Reporter(
                settings.link, settings.node, operator.getRuntimeContext().getTaskInfo().getIndexOfThisSubtask());
        reportAt = System.nanoTime() + Reporter.INTERVAL_NANOS;
        censusAt = reportAt;
    }

    private void advanceTo(long time) throws Exception {
        if (settings.watermark != null) {
            settings.watermark.follow(time, watermarkStep);
        }
        moveClock(time);
    }

    private void stepWatermark(long time, long watermark) throws Exception {
        moveClock(time);
        operator.processWatermark(new Watermark(watermark));
    }

    /** Follows Flink's watermark where no record has come so far, and reports whether the subtask has its own. */
    boolean takesOver(Watermark mark) throws Exception {
        if (settings.watermark != null) {
            settings.watermark.follow(mark.getTimestamp() + settings.watermark.lag, watermarkStep);
        } else if (isTime(mark.getTimestamp())) {
            moveClock(mark.getTimestamp());
        }
        return settings.watermark != null;
    }

    /** What a count window emits is stamped with the end of time. */
    private static boolean isTime(long timestamp) {
        return timestamp < Long.MAX_VALUE - 1;
    }

    private void moveClock(long time) throws Exception {
        if (clock != null) {
            clock.advanceTo(time);
        }
    }

    private long now() {
        return clock == null ? System.currentTimeMillis() : clock.currentTimestamp();
    }

    void before(StreamRecord<?> record) throws Exception {
        if (isTime(record.getTimestamp())) {
            advanceTo(record.getTimestamp());
        }
    }

    void after() throws Exception {
        if (sums.records++ % RECORDS_PER_LOOK == 0) {
            sums.busyAt = System.nanoTime();
            if (sums.records >= censusAtRecords) {
                reporter.send(report(CENSUS_ITEMS));
            } else if (sums.busyAt - reportAt >= 0) {
                reporter.send(report(sums.busyAt - censusAt >= 0 ? CENSUS_ITEMS : 0));
            }
        }
    }

    /** Returns a report with a census of some items, or none for 0. */
    private Report report(long censusItems) throws Exception {
        Report.Census taken = null;
        if (censusItems > 0) {
            long start = System.nanoTime();
            taken = census.take(now(), censusItems);
            censusAtRecords = Math.max(sums.records * GROWTH_PER_CENSUS, RECORDS_OF_FIRST_CENSUS);
            censusAt = start + WORK_PER_CENSUS * (System.nanoTime() - start);
        }
        Report report = sums.report();
        report.census = taken;
        reportAt = System.nanoTime() + Reporter.INTERVAL_NANOS;
        return report;
    }

    /** Takes the part of a checkpoint for which the subtask stands still. */
    <T> T checkpoint(Callable<T> snapshot) throws Exception {
        long start = System.nanoTime();
        sums.clock = now();
        sums.save();
        T result = snapshot.call();
        Report report = report(0);
        report.pauseMicros = (System.nanoTime() - start) / 1000;
        reporter.send(report);
        return result;
    }

    /** Moves on to the time of the input's last event, and takes the last census. */
    void endInput() throws Exception {
        long lastTime = reporter.sendAndAwait(report(0));
        // The job's own timestamps may be on another scale than the input's.
        if (clock != null && (now() > settings.start || sums.records == 0 || settings.start == Long.MIN_VALUE)) {
            advanceTo(lastTime);
        }
        long liveHeap = settings.weighsHeap ? weighHeap() : 0;
        Report report = report(LAST_CENSUS_ITEMS);
        report.liveHeapBytes = liveHeap;
        reporter.send(report);
    }

    void finish() throws Exception {
        Report report = report(0);
        report.last = true;
        reporter.sendAndAwait(report);
    }

    /** Waits for the operator's other subtasks, so that none has dropped its state yet. */
    private long weighHeap() throws Exception {
        int subtasks = operator.getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks();
        WEIGHINGS.computeIfAbsent(settings.link, unused -> new CyclicBarrier(subtasks, System::gc)).await();
        return Reporter.heapAfterCollection();
    }

    @Override
    public void close() throws IOException {
        IOUtils.closeQuietly(reporter);
    }
}
